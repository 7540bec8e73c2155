import base64
from pathlib import Path

import pydantic
import pytest
from aiohttp import web
from openai.types import Image, ImagesResponse
from openai.types.image_generate_params import ImageGenerateParamsNonStreaming

from scrimmage import ToolError
from scrimmage.toolkit import image_generator
from scrimmage.util.errors import InputError

KEY = "sk-s3cret0123456789"
PNG = b"\x89PNG\r\n\x1a\npixels"
INLINE = {"b64_json": base64.b64encode(PNG).decode()}


def reply(**image):
    return ImagesResponse(created=1, data=[Image(**image)]).model_dump()


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(("model", "extra"), [("gpt-image-1", {}), ("dall-e-3", {"response_format": "b64_json"})])
async def test_the_request_fits_the_sdk_and_the_picture_is_saved(network, tmp_path, model, extra):
    url = await network.answer(reply(**INLINE))
    path = Path(await image_generator(f"openai:{model}", base_url=f"{url}/v1/", api_key=KEY, size="1024x1024")("a bat"))
    assert (path.parent, path.suffix, path.read_bytes()) == (tmp_path / "images", ".png", PNG)
    [request] = network.requests
    assert (request.path, request.headers["Authorization"]) == ("/v1/images/generations", f"Bearer {KEY}")
    body = await request.json()
    assert body == {"model": model, "prompt": "a bat", "size": "1024x1024", **extra}
    assert pydantic.TypeAdapter(ImageGenerateParamsNonStreaming).validate_python(body, strict=True) == body


async def test_a_link_to_the_same_server_is_fetched_without_the_key(network):
    async def handler(request):
        return web.Response(body=PNG) if request.method == "GET" else web.json_response(reply(url="/1.png"))

    path = await image_generator("flux", base_url=await network.serve(handler), api_key=KEY)("a bat")
    assert Path(path).read_bytes() == PNG
    assert "Authorization" not in network.requests[1].headers


async def test_a_link_to_another_private_server_is_refused(network):
    url = await network.answer(reply(url=await network.answer(PNG)))
    with pytest.raises(ToolError, match="private or local"):
        await image_generator("flux", base_url=url)("a bat")
    assert len(network.connections) == 1


async def test_the_usual_key_goes_only_to_the_usual_server(network, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", await network.answer(reply(**INLINE)))
    await image_generator("flux")("a bat")
    await image_generator("flux", base_url=await network.answer(reply(**INLINE)))("a bat")
    assert [request.headers.get("Authorization") for request in network.requests] == [f"Bearer {KEY}", None]


@pytest.mark.parametrize(
    ("status", "body", "message"),
    [
        (401, {"error": {"message": f"Wrong key {KEY}, or sk-s3cre*******6789."}}, r"Wrong key \[key\], or \[key\]\.$"),
        (400, {"error": {"message": "Refused by the safety system."}}, "safety system"),
        (200, {"data": []}, "no picture"),
        (200, reply(b64_json="a"), "damaged"),
        (200, reply(b64_json="aGVsbG8="), "other than a PNG"),
    ],
)
async def test_failures_are_told_to_the_model(network, tmp_path, status, body, message):
    with pytest.raises(ToolError, match=message):
        await image_generator("flux", base_url=await network.answer(body, status=status), api_key=KEY)("a bat")
    assert not list(tmp_path.iterdir())


async def test_mistakes_are_refused_at_construction(network):
    with pytest.raises(InputError, match="Set OPENAI_API_KEY"):
        image_generator("gpt-image-1")
    with pytest.raises(InputError, match="one whole picture"):
        image_generator("gpt-image-1", api_key=KEY, n=4)
