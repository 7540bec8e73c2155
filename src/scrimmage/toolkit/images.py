"""Image generation through an OpenAI-compatible endpoint."""

import asyncio
import base64
import hashlib
import json
import os
from pathlib import Path
from typing import Any

from scrimmage.core.errors import ToolError
from scrimmage.core.messages import MAX_IMAGE_BYTES
from scrimmage.core.tools.tool import Tool
from scrimmage.toolkit.web.download import download, send, web_address
from scrimmage.toolkit.web.json_api import JsonApi
from scrimmage.toolkit.web.options import clean_key, require_positive, service_url
from scrimmage.util.errors import InputError

OPENAI_URL = "https://api.openai.com/v1"
_ENDINGS = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpg", b"GIF8": "gif", b"RIFF": "webp"}


def image_generator(
    model: str,
    *,
    base_url: str | None = None,
    api_key: str | None = None,
    folder: str | os.PathLike[str] = "images",
    timeout: float = 180,
    **settings: Any,
) -> Tool:
    """Make the tool `generate_image(prompt)`, which saves a picture and returns its path.

    Args:
        model: The image model's name on an OpenAI-compatible server.
        base_url: The server. By default `OPENAI_BASE_URL`, or else OpenAI.
        api_key: Its key. `OPENAI_API_KEY` is used only for those two default servers.
        folder: Where pictures are saved.
        timeout: Seconds for one picture.
        **settings: Sent with each request, such as `size` or `quality`.
    """
    require_positive(timeout=timeout)
    service = _service(base_url, api_key, timeout)
    headers = {"Authorization": f"Bearer {service.key}"} if service.key else {}
    request = _request(model.removeprefix("openai:"), settings)
    destination = Path(folder).expanduser().absolute()

    async def generate_image(prompt: str) -> str:
        """Make a picture from a description. Returns the path of the saved file.

        Args:
            prompt: What the picture should show, and in what style.
        """
        if not prompt.strip():
            raise ToolError("the prompt is empty.")
        reply = await service.call("POST", "images/generations", json=request | {"prompt": prompt}, headers=headers)
        return str(await asyncio.to_thread(_save, await _picture(reply, service), destination))

    return Tool(generate_image)


def _service(base_url: str | None, api_key: str | None, timeout: float) -> JsonApi:
    usual_url = os.environ.get("OPENAI_BASE_URL") or OPENAI_URL
    url = service_url(base_url or usual_url)
    is_openai = url.host == "api.openai.com"
    # OpenAI's key is not for any other server that the caller names.
    takes_usual_key = is_openai or (base_url or usual_url).rstrip("/") == usual_url.rstrip("/")
    key = clean_key(api_key or (os.environ.get("OPENAI_API_KEY") if takes_usual_key else None))
    if is_openai and not key:
        raise InputError("image_generator needs a key. Set OPENAI_API_KEY, or pass api_key=.")
    return JsonApi("The image service", url, timeout, 2 * MAX_IMAGE_BYTES, key)


def _request(model: str, settings: dict[str, Any]) -> dict[str, Any]:
    if settings.get("n", 1) != 1 or settings.get("stream"):
        raise InputError("image_generator makes one whole picture a call. Leave out n and stream.")
    try:
        json.dumps(settings)
    except (TypeError, ValueError) as error:
        raise InputError(f"The settings of image_generator must be JSON values: {error}.") from None
    # DALL-E sends a link unless told otherwise, and later models refuse to be told.
    return {"model": model} | ({"response_format": "b64_json"} if model.startswith("dall-e") else {}) | settings


async def _picture(reply: dict[str, Any], service: JsonApi) -> bytes:
    match reply:
        case {"data": [{"b64_json": str(encoded)}, *_]} if encoded:
            try:
                return base64.b64decode(encoded.rpartition(",")[2])
            except ValueError:
                raise ToolError("the image service sent a damaged picture.") from None
        case {"data": [{"url": str(link)}, *_]} if url := web_address(link, service.url):
            if url.origin() == service.url.origin():
                file = await send("GET", url, seconds=service.seconds, max_bytes=MAX_IMAGE_BYTES, allow_private=True)
            else:
                file = await download(url, seconds=service.seconds, max_bytes=MAX_IMAGE_BYTES, allow_private=False)
            if file.status != 200 or file.cut_short:
                cause = "it is too large" if file.cut_short else f"HTTP {file.status}"
                raise ToolError(f"the picture could not be downloaded from {url.host}: {cause}.")
            return file.body
    raise ToolError(f"the image service sent no picture. {service.complaint(reply)}".strip())


def _save(picture: bytes, folder: Path) -> Path:
    ending = next((ending for start, ending in _ENDINGS.items() if picture.startswith(start)), None)
    if ending is None:
        raise ToolError("the image service sent something other than a PNG, JPEG, GIF or WebP.")
    path = folder / f"{hashlib.sha256(picture).hexdigest()[:16]}.{ending}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(picture)
    except OSError as error:
        raise ToolError(f"the picture could not be saved in {folder}: {error.strerror}.") from None
    return path
