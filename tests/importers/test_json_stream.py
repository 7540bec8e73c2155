import gzip
import json
import tracemalloc
from contextlib import suppress
from copy import deepcopy
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from scrimmage.importers import json_stream
from scrimmage.importers.files import stream_logs
from scrimmage.util.errors import InputError
from tests.support.logs import SAMPLES, assistant, transcripts, user

pytestmark = pytest.mark.usefixtures("cli")
CHAT = {"messages": [user("Café?"), assistant("Oui.")], "latency": float("nan")}
LINE = json.dumps(CHAT, ensure_ascii=False)
READ = ["user: Café?", "assistant: Oui."]
LAYOUTS = {
    "lines": lambda count: "\n".join([LINE] * count),
    "joined files": lambda count: "\r\n\ufeff".join([LINE] * count),
    "a list": lambda count: json.dumps([CHAT] * count, indent=1),
    "an export": lambda count: json.dumps({"total": 123456, "data": [CHAT] * count, "meta": {}}),
    "indented": lambda count: json.dumps(CHAT, indent=2) * count,
}


@pytest.fixture
def small_buffer(monkeypatch):
    monkeypatch.setattr(json_stream, "CHUNK", 37)
    monkeypatch.setattr(json_stream, "WHOLE", 500)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_long_file_is_read_in_little_memory(layout, small_buffer):
    Path("log.json").write_text(LAYOUTS[layout](1500), encoding="utf-8", newline="")
    tracemalloc.start()
    count = sum(len(record.events) == 2 for record, _ in stream_logs(Path("log.json")))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 1500 and peak < 500_000


def test_long_conversations_stay_whole_and_apart(small_buffer):
    messages = CHAT["messages"] * 50
    Path("log.jsonl").write_text("\n".join(map(json.dumps, [messages, {"messages": messages}, messages])))
    assert transcripts("log.jsonl") == [READ * 50] * 3


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_encodings_and_gzip(encoding, caplog):
    Path("a.jsonl").write_bytes(data := LINE.encode(encoding))
    Path("b.jsonl.gz").write_bytes(gzip.compress(data))
    assert transcripts(".") == [READ] * 2
    assert ("Windows-1252" in caplog.text) == (encoding == "cp1252")


def test_a_broken_line_costs_only_itself(caplog):
    Path("log.jsonl").write_text("\n".join([LINE[:14], LINE, "restarting", LINE, LINE[:30]]), encoding="utf-8")
    assert transcripts("log.jsonl") == [READ] * 2
    assert caplog.messages == ["Not read: text that is not JSON on line 1 of log.jsonl (3 in all)."]


def places(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield value, key
        yield from places(item)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(sorted(SAMPLES.glob("*.jsonl"))), st.randoms(use_true_random=False))
def test_a_value_of_the_wrong_type_is_never_a_crash(path, random):
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    found = list(places(lines))
    for holder, key in random.choices(found, k=min(25, len(found) // 20 + 1)):
        holder[key] = deepcopy(random.choice([None, 7, 1e999, True, "", "x", [], [[]], [7], {}, {"type": []}]))
    Path("log.jsonl").write_text("\n".join(map(json.dumps, lines)))
    with suppress(InputError):
        assert all(isinstance(line, str) for lines in transcripts("log.jsonl") for line in lines)
