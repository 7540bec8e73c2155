from base64 import b64encode

import pytest
from aiohttp import web

from scrimmage import Agent, RunError, get_model
from scrimmage.util.secrets import redacted, without_secrets
from tests.support.server import failure

KEY = "Zq81LmNw0Xv7Rt5Yb3Hc9Kd2Fg6Js4Pa"


async def told(server, **options):
    options = {"base_url": server.url, "retries": 0} | options
    try:
        return str((await Agent("a", model=get_model("openai:m", **options)).run("go")).events)
    except RunError as error:
        return f"{error} {error.result.events}"


@pytest.mark.parametrize(("status", "cut"), [(200, 80), (500, 600), (500, 2000), (502, 4000)])
async def test_no_part_of_a_key_is_left_where_an_error_is_cut(serve, status, cut):
    for before_the_cut in (6, 11, 20):
        page = f"<p{' ' * (cut - before_the_cut - 3)}>{KEY} refused"
        words = "x " * ((cut - before_the_cut - 10) // 2) + KEY
        server = serve([failure(status, words) if status == 500 else web.Response(status=status, text=page)])
        assert KEY[:5] not in await told(server, api_key=KEY)


@pytest.mark.parametrize("argument", ["api_key", "headers", "extra_headers", "query", "user", "password"])
async def test_a_key_is_hidden_whichever_argument_carried_it(serve, argument):
    async def echo(request):
        return failure(401, f"Refused: {request.raw_path} {dict(request.headers)}"[-400:])

    server = serve([echo])
    options = {
        "api_key": {"api_key": KEY},
        "query": {"base_url": f"{server.url}?key={KEY}"},
        "user": {"base_url": server.url.replace("//", f"//{KEY}@")},
        "password": {"base_url": server.url.replace("//", f"//al:{KEY}@")},
    }.get(argument, {argument: {"X-Key": KEY}})
    text = await told(server, **options) + get_model("openai:m", **options).identity()
    assert "[hidden]" in text
    assert not any(form[:12] in text for form in (KEY, *(b64encode(f.encode()).decode() for f in (f"al:{KEY}", KEY))))


async def test_a_key_that_a_gateway_writes_into_a_reply_is_hidden(serve):
    text = await told(serve([f"Error: the key {KEY} has no access."]), api_key=KEY)
    assert "the key [hidden] has no access" in text
    assert KEY not in text


def test_settings_are_recorded_without_keys_and_otherwise_whole():
    plain = {"max_tokens": 5, "stop": ["END"], "prompt_cache_key": "mine", "extra_body": {"top_k": 3}}
    secret = {"aws_secret_access_key": KEY, "extra_headers": {"X": KEY}, "api_base": f"https://al:{KEY}@a.test/v1"}
    assert redacted(plain) == plain
    assert KEY not in str(redacted(secret))
    assert KEY not in get_model("openai:m", extra_body={"auth": {"api_key": KEY}}).identity()


def test_a_placeholder_key_mangles_no_words():
    assert without_secrets("none of the tools", ["none", None]) == "none of the tools"
