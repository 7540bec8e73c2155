"""What all tools from other libraries share: a legal name, and a schema without references."""

import re
from collections.abc import Container
from typing import Any

from scrimmage.core.prompt import digest
from scrimmage.core.tools.signatures import Signature
from scrimmage.core.tools.tool import MAX_NAME_LENGTH, Tool
from scrimmage.util.json_schema import written_out


class ForeignTool(Tool):
    """One whose name and schema were written for another library. A subclass says how to `invoke` it."""

    def __init__(self, name: str, description: str, schema: dict[str, Any], taken: Container[str] = ()) -> None:
        legal = re.sub(r"[^A-Za-z0-9_-]", "_", name)
        if not (name.isascii() and 0 < len(legal) <= MAX_NAME_LENGTH) or legal in taken:
            legal = f"{legal[: MAX_NAME_LENGTH - 7].strip('_') or 'tool'}_{digest(name)[:6]}"
        kept = {
            key: value for key, value in written_out(schema).items() if key not in ("title", "description", "$schema")
        }
        parameters = {"type": "object", "properties": {}} | kept
        super().__init__(lambda: None, name=legal, description=description, parameters=parameters)

    def result_type(self) -> Any:
        return Signature(self.function, self.name).returns
