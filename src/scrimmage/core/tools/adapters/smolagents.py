"""A smolagents tool."""

from typing import Any

from scrimmage.core.conversation import TurnContext
from scrimmage.core.tools.adapters.base import ForeignTool
from scrimmage.core.tools.tool import call_function


class SmolagentsTool(ForeignTool):
    def __init__(self, original: Any) -> None:
        properties = {
            name: {key: value for key, value in field.items() if key != "nullable" and _is_json(key, value)}
            for name, field in original.inputs.items()
        }
        required = [name for name, field in original.inputs.items() if not field.get("nullable")]
        super().__init__(original.name, original.description, {"properties": properties, "required": required})
        self._original, self.function = original, original.forward

    async def invoke(self, arguments: dict[str, Any], turn: TurnContext) -> Any:
        return await call_function(self._original, **arguments)


def _is_json(key: str, value: object) -> bool:
    return key != "type" or value not in ("any", "image", "audio")
