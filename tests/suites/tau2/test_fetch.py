"""Fetching from a made-up clone. `benchmarks/tau2_exports.py` checks the conversions against the real one."""

import json
from hashlib import sha256

import msgspec
import pytest

from scrimmage.suites.tau2 import fetch
from scrimmage.suites.tau2.upstream_source import read_tool_schemas
from scrimmage.util.errors import InputError

NEVER_RUN = "raise SystemExit('this file was run')\n"
TOOLS = '''
class Tools:
    def helper(self): ...

    @is_tool(ToolType.WRITE)
    def ship(self, speed: Speed, boxes: List[Box | dict], tries: int = 3):
        """Send boxes.
        Soon.

        Args:
            speed: How fast.
        """
'''
MODELS = '''
Speed = Literal["slow", "fast"]
class Colour(str, Enum):
    RED = "red"
class Box(BaseModelNoExtra):
    """A box."""
    colour: Colour = Field(Colour.RED, description="Outside.")
    label: Optional[str] = Field(description="On top.")
'''
TELECOM = "data/tau2/domains/telecom"
SOURCES = {
    "src/tau2/agent/llm_agent.py": NEVER_RUN
    + "AGENT_INSTRUCTION = ' Help. '.strip()\nSYSTEM_PROMPT = '{agent_instruction} {domain_policy}'.strip()\n",
    "src/tau2/evaluator/evaluator_nl_assertions.py": NEVER_RUN
    + "def ask():\n    system_prompt = 'Grade {it}.'\n    user_prompt = f'{a} or {b}'\n",
    **{f"src/tau2/domains/{domain}/tools.py": NEVER_RUN for domain in fetch.DOMAINS},
    "data/tau2/domains/airline/db.json": "{}",
    f"{TELECOM}/split_tasks.json": '{"base": ["c", "a"], "full": ["a", "b", "c"]}',
    f"{TELECOM}/tasks.json": '[{"id": "a"}, {"id": "b"}, {"id": "c"}]',
}
EARLIER_TASKS = '[{"id": "c"}, {"id": "a"}]'
PROMPTS = {
    "agent_system": "Help. {policy}",
    "judge_system": "Grade {it}.",
    "judge_user": "{conversation} or {assertions}",
}
DERIVED = {
    fetch.PROMPTS: json.dumps(PROMPTS, indent=1),
    f"{TELECOM}/tasks_base.json": json.dumps([{"id": "a"}, {"id": "c"}], indent=1),
    **{f"data/tau2/domains/{domain}/tools.json": "[]" for domain in fetch.DOMAINS},
}


def pinned(files):
    return [
        {"path": path, "size": len(text), "sha256": sha256(text.encode()).hexdigest()} for path, text in files.items()
    ]


@pytest.fixture
def clone(tmp_path, monkeypatch):
    (earlier,) = pinned({f"{TELECOM}/tasks.json": EARLIER_TASKS})
    listing = {
        "repository": "x/y",
        "commit": "abc",
        "files": pinned(SOURCES),
        "base_tasks": earlier,
        "derived": pinned(DERIVED),
    }
    monkeypatch.setattr(fetch, "manifest", lambda: msgspec.convert(listing, fetch.Tau2Manifest))
    monkeypatch.setenv("SCRIMMAGE_CACHE", str(tmp_path / "cache"))
    for path, text in SOURCES.items():
        (tmp_path / "clone" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "clone" / path).write_text(text)
    return tmp_path / "clone"


def stored_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != "MANIFEST.json")
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


@pytest.mark.parametrize("tasks", [SOURCES[f"{TELECOM}/tasks.json"], EARLIER_TASKS])
def test_either_task_file_gives_the_same_data_and_no_source_is_run_or_kept(clone, tasks):
    (clone / TELECOM / "tasks.json").write_text(tasks)
    kept = {path: text for path, text in SOURCES.items() if not path.endswith((".py", "/tasks.json"))}
    assert stored_in(fetch.DATA.fetch(clone)) == kept | DERIVED


def test_a_missing_file_stops_one_suite_and_a_changed_one_stops_the_fetch(cli, clone, tmp_path):
    (clone / "data/tau2/domains/airline/db.json").write_text("[]")
    with pytest.raises(InputError, match=r"db\.json .* wrong hash"):
        fetch.DATA.fetch(clone)
    assert cli("data", "fetch", "tau2-retail", "--from", clone).code == 0
    (clone / "data/tau2/domains/airline/db.json").unlink()
    done = cli("data", "fetch", "tau2-bench", "--from", clone)
    assert done.code == 0
    assert "tau2-airline was not fetched" in done.err
    assert sorted(path.name for path in tmp_path.glob("cache/data/tau2-bench/data/tau2/domains/*")) == [
        "retail",
        "telecom",
    ]


def test_schemas_come_from_signatures_and_docstrings():
    (tool,) = read_tool_schemas((NEVER_RUN + TOOLS).encode(), MODELS.encode())
    assert (tool["function"]["name"], tool["function"]["description"]) == ("ship", "Send boxes.\n\nSoon.")
    parameters = tool["function"]["parameters"]
    either = [{"$ref": "#/$defs/Box"}, {"additionalProperties": True, "type": "object"}]
    assert parameters["properties"] == {
        "speed": {"description": "How fast.", "enum": ["slow", "fast"], "title": "Speed", "type": "string"},
        "boxes": {"items": {"anyOf": either}, "title": "Boxes", "type": "array"},
        "tries": {"default": 3, "title": "Tries", "type": "integer"},
    }
    box = parameters["$defs"]["Box"]
    assert (parameters["required"], box["required"], box["additionalProperties"]) == (
        ["speed", "boxes"],
        ["label"],
        False,
    )
    assert box["properties"]["colour"] == {"$ref": "#/$defs/Colour", "default": "red", "description": "Outside."}


def test_the_packaged_manifest_matches_the_published_one(data_folder, vectors):
    published, ours = json.loads((data_folder / "tau2-bench/MANIFEST.json").read_bytes()), fetch.manifest()
    assert ours.commit == published["commit"]
    assert {(file.path, file.sha256) for file in ours.files + ours.derived} >= {
        (file["path"], file["sha256"]) for file in published["files"] + published["derived"]
    }
