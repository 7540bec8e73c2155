import json
import os
import subprocess
import sys
import urllib.error
import urllib.request

import psutil
import pytest

from scrimmage import Agent, get_model
from scrimmage.core.events import TextDelta
from scrimmage.models.local import weights
from scrimmage.models.local.process import running_server
from tests.support.processes import assert_ends
from tests.support.scripts import results, shop


@pytest.mark.embedded
async def test_the_embedded_model_calls_a_tool_and_streams_its_answer():
    chat = shop.replace(model="local").chat()
    pieces = [event.text async for event in chat.stream("Where is order 17?") if isinstance(event, TextDelta)]
    assert json.loads(results(chat.events)[0].text)["order"] == "17"
    assert len(pieces) > 1
    assert "shipped" in "".join(pieces)
    assert chat.usage.input_tokens > 100


@pytest.mark.embedded
def test_its_port_is_closed_to_others():
    server = running_server("", 32768)
    assert server.url.startswith("http://127.0.0.1:")
    with pytest.raises(urllib.error.HTTPError, match="401"):
        urllib.request.urlopen(f"{server.url}/v1/chat/completions", b"{}")


@pytest.mark.embedded
def test_any_gguf_runs_by_path_and_its_server_dies_with_a_killed_parent():
    program = (
        "import sys; from scrimmage import Agent, get_model\n"
        "model = get_model('local:' + sys.argv[1], context=512, max_tokens=3)\n"
        "print(Agent('a', model=model).run_sync('Hello').status, flush=True); input()"
    )
    command = [sys.executable, "-c", program, weights.find_weights("")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"ok\n"
        (server,) = psutil.Process(parent.pid).children()
        parent.kill()
    assert_ends(server)


def test_a_file_in_a_repository_is_downloaded(monkeypatch, tmp_path):
    def download(repository, file, **options):
        path = tmp_path / f"{repository} {file}".replace("/", "_")
        path.write_bytes(b"GGUF")
        return os.fspath(path)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    assert weights.find_weights("owner/repo/sub/model.gguf").name == "owner_repo sub_model.gguf"


@pytest.mark.parametrize(
    ("content", "message"), [(None, "There is no file"), (b"text", "not a GGUF"), (b"GGUF broken", "could not run")]
)
async def test_bad_weights_are_explained(tmp_path, content, message):
    if content:
        (tmp_path / "model.gguf").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        await get_model(f"local:{tmp_path / 'model.gguf'}").check()


def test_naming_it_starts_nothing():
    assert Agent("a", model="local:missing.gguf").model.name == "local:missing.gguf"
