import asyncio
import json
from pathlib import Path

import pytest

from scrimmage.core.limits import Limits
from scrimmage.serve.conversation_store import ConversationStore
from scrimmage.serve.history import HistoryTurn
from scrimmage.serve.service import Question, Service
from scrimmage.serve.setup import Setup
from scrimmage.suites.task_file.tasks import read_tasks

SAID = ['=add, "this"\nplease', "add tea"]


@pytest.fixture
def traffic(shop, cli):
    async def converse():
        async with ConversationStore(Path("served"), Setup(shop.team)) as shelf:
            desk = Service(Setup(shop.team), shelf, Limits(), 9)
            for name, text in [*(("ann", text) for text in SAID), ("anna", "Hello")]:
                await desk.answer(Question("", [HistoryTurn(True, text)], name))

    asyncio.run(converse())


@pytest.mark.parametrize("file", ["tasks.csv", "tasks.jsonl", "tasks.yaml"])
def test_conversations_become_tasks(cli, traffic, file):
    assert cli("task", "served", "ann-", "--to", file).code == 0
    assert cli("task", "served", "anna", "--to", file, "--rubric", "=Greets", "--expected", "Hi").code == 0
    first, second = read_tasks(Path(file))
    assert (list(first.messages), first.calls) == (SAID, (("add", {"item": "tea"}),))
    assert (second.input, second.rubric, second.expected) == ("Hello", "=Greets", "Hi")
    assert "already" in cli("task", "served", "ann-", "--to", file).err


def test_a_row_follows_the_files_own_columns_or_is_refused(cli, traffic):
    Path("mine.csv").write_text("Notes;Expected tools;Input\nx;add;add egg")
    assert cli("task", "served", "ann-", "--to", "mine.csv").code == 0
    assert [len(task.messages) for task in read_tasks(Path("mine.csv"))] == [1, 2]
    for name, text in (("few.csv", "input,expected\na,b\n"), ("keyed.yaml", "tasks:\n  - {input: a, expected: b}\n")):
        Path(name).write_text(text)
        assert (cli("task", "served", "ann-", "--to", name).code, Path(name).read_text()) == (2, text)


def test_listing_printing_and_refusing(cli, traffic):
    assert [line.split("\t")[1:3] for line in cli("task", "served").out.splitlines()] == [["ok", "2"], ["ok", "1"]]
    assert json.loads(cli("task", "served", "ann-", "--id", "tea").out)["id"] == "tea"
    for wanted, words in (("ann", "2 conversations"), ("bob", "No conversation"), ("anna", "--rubric")):
        assert words in cli("task", "served", wanted).err


def test_the_other_commands_open_the_folder(cli, traffic):
    (cell,) = cli("report", "served", "--json").json["cells"]
    assert (cell["attempted"], cell["errors"], cell["score"], cell["model_calls"]) == (2, 0, None, 6)
    assert len(cli("export", "served", "--format", "jsonl").out.splitlines()) == 2


def test_encodings_are_never_mixed_in_one_file(cli, traffic):
    before = "input,expected\ncafé,b\n".encode("cp1252")
    Path("old.csv").write_bytes(before)
    assert "Save it as UTF-8" in cli("task", "served", "anna", "--to", "old.csv", "--expected", "thé").err
    assert Path("old.csv").read_bytes() == before
