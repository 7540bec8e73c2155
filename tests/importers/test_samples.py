"""One conversation, as each real SDK logged it."""

import json

import pytest

from scrimmage.importers.files import stream_logs
from tests.support.logs import SAMPLES, transcripts

FILES = sorted(path.name for path in SAMPLES.glob("*.json*"))


def conversation(agent):
    return [
        "user: Where is parcel 8?",
        f"{agent} calls get_parcel {{'number': 8}}",
        "get_parcel gave at the depot",
        f"{agent}: It is at the depot.",
        "user: Send it to my office.",
        f"{agent} calls redirect {{'number': 8, 'to': 'office'}}",
        "redirect gave redirected",
        f"{agent}: It will go to your office.",
    ]


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_conversation(name, caplog):
    assert transcripts(SAMPLES / name) == [conversation("parcels" if "pydantic" in name else "assistant")]
    assert caplog.messages == []


@pytest.mark.parametrize("name", [name for name in FILES if name.endswith(".jsonl")])
def test_the_order_of_lines_and_their_files_do_not_matter(name, tmp_path):
    for number, line in enumerate(reversed((SAMPLES / name).read_text().splitlines())):
        (tmp_path / f"{number}.jsonl").write_text(line)
    assert transcripts(tmp_path) == transcripts(SAMPLES / name)


@pytest.mark.parametrize("name", ["langsmith_langchain.jsonl", "langfuse_openai.json", "langfuse_otlp.jsonl"])
def test_a_traces_metadata_is_kept(name):
    ((_, metadata),) = stream_logs(SAMPLES / name)
    assert metadata["plan"] == "gold"


@pytest.mark.parametrize("name", ["langsmith_langchain.jsonl", "langsmith_openai.jsonl"])
def test_an_export_without_model_calls_is_read_from_its_roots_and_tools(name, tmp_path):
    lines = [line for line in (SAMPLES / name).read_text().splitlines() if json.loads(line)["run_type"] != "llm"]
    (tmp_path / name).write_text("\n".join(lines))
    assert transcripts(tmp_path) == [conversation("assistant")]


def test_a_forecast_is_the_same_from_every_format(cli, tmp_path):
    (tmp_path / "agents.py").write_text(
        "from scrimmage import Agent\n"
        "def get_parcel(number: int): ...\n"
        "def redirect(number: int, to: str): ...\n"
        "agents = [Agent('parcels', 'Parcels', 'Track.', [get_parcel, redirect])]\n"
    )
    names = ("anthropic.jsonl", "gemini_requests.jsonl", "otel_openai.jsonl", "langfuse_openai.json")
    found = [cli("forecast", SAMPLES / n, "--agents", "agents.py", "--teams", "single", "--json").json for n in names]
    assert found[0]["cells"][0]["model_calls"] == 4
    assert all(each["cells"] == found[0]["cells"] for each in found)
