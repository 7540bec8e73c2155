"""Chat messages in a task's input: the user's words, and the images that go with them."""

import ast
import json
import re
import warnings

from scrimmage.tables.row import brief

_LOOKS_LIKE_CHAT = re.compile(r"""(\[\s*)?\{.*["'](role|from|type)["']\s*:.*""", re.DOTALL)
_USER = ("user", "human", "customer")
_OTHERS = ("assistant", "ai", "gpt", "model", "system", "developer", "tool", "function")


def as_chat(value: object, *, flat: bool) -> list[object] | None:
    """The messages that the value holds, or None if it is something else, such as JSON for the team to work on."""
    if flat and isinstance(value, str) and _LOOKS_LIKE_CHAT.fullmatch(value):
        value = _parsed(value)
    if isinstance(value, dict):
        value = value["messages"] if value.keys() == {"messages"} else [value]
    return value if isinstance(value, list) and any(map(_is_message, value)) else None


def read_chat(messages: list[object]) -> tuple[list[str], list[str], list[str]]:
    """The user's texts, the first one's images, and the roles of the messages left out. Raises ValueError."""
    texts: list[str] = []
    images: list[str] = []
    others: list[str] = []
    for message in messages:
        if (role := _role(message)) in _OTHERS:
            others.append(role)
        elif role in _USER and isinstance(message, dict):
            content = next((message[key] for key in ("content", "parts", "value", "text") if key in message), None)
            parts = [_part(part) for part in (content if isinstance(content, list) else [content])]
            pictures = [image for _, image in parts if image]
            if pictures and texts:
                raise ValueError("only the first message can have images. Move them there.")
            if not (text := "\n".join(text for text, _ in parts if text).strip()):
                raise ValueError(f"{brief(message)} has no text. Add what the user says.")
            texts, images = [*texts, text], images + pictures
        else:
            raise ValueError(
                f'{brief(message)} is no message with a known role. Write {{"role": "user", "content": "Hello"}}.'
            )
    if not texts:
        raise ValueError("no message is the user's. Add one.")
    return texts, images, others


def _is_message(item: object) -> bool:
    return _role(item) in (*_USER, *_OTHERS) or (isinstance(item, dict) and item.keys() >= {"role", "content"})


def _role(message: object) -> str:
    if not isinstance(message, dict) or message.keys().isdisjoint({"content", "parts", "value", "text", "tool_calls"}):
        return ""
    return str(message.get("role") or message.get("from") or message.get("type")).strip().lower()


def _part(part: object) -> tuple[str, str]:
    """Its text and its image, of which one is empty."""
    match part:
        case str(text) | {"text": str(text)}:
            return text, ""
        case {"image_url": str(image) | {"url": str(image)}} | {"image": str(image)} | {"source": {"url": str(image)}}:
            return "", image
        case {"type": "image", "source": {"media_type": str(kind), "data": str(data)}}:
            return "", f"data:{kind};base64,{data}"
    raise ValueError(f"{brief(part)} is neither text nor an image. Remove it.")


def _parsed(text: str) -> object:
    """JSON, or Python as pandas writes it."""
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.literal_eval(text)
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            if re.match(r"""\[\s*\{\s*["'](role|content)["']""", text):
                raise ValueError("the chat messages are not valid JSON. Check their quotes and brackets.") from None
            return None
