import json

import pytest

from scrimmage import Agent, ScriptedModel, compare
from scrimmage.suites.task_file.tasks import read_task_file, read_tasks

PNG = b"\x89PNG\r\n\x1a\n" + bytes(8)


def quoted(cell):
    return '"' + cell.replace('"', '""') + '"'


@pytest.mark.parametrize(
    "header",
    ["question,answer", "Prompt,Target", "query,reference", "User input,Expected Result", "input,ground_truth"],
)
def test_usual_headings_are_read_and_stay_in_the_data(saved, header):
    [task], warnings = read_task_file(saved(f"{header}\nWhere?,Oslo"))
    assert (task.input, task.phrases, task.data[header.split(",")[1]], warnings) == ("Where?", ("Oslo",), "Oslo", [])


def test_a_plain_answer_is_a_check_only_where_there_is_no_other(saved):
    path = saved("input,expected,rubric,answer\na,,,Oslo\nb,Rome,,Oslo\nc,,Is kind,Oslo")
    tasks, [warning] = read_task_file(path)
    assert [task.phrases for task in tasks] == [("Oslo",), ("Rome",), ()]
    assert warning.startswith("In 2 of 3 tasks, 'answer' is not checked")
    assert read_tasks(path, scored=False)[0].phrases == ()


def test_an_expected_result_is_checked_beside_other_checks(saved):
    [task] = read_tasks(saved("input,expected tools,expected result\na,look,Oslo"))
    assert (task.phrases, task.calls) == (("Oslo",), (("look", {}),))


@pytest.mark.parametrize(
    "heading", ["must contain", "Expected behaviour", "assertions", "acceptance criteria", "label"]
)
def test_a_column_that_looks_like_a_check_is_named(saved, refusal, heading):
    assert f"{heading!r} is not checked" in read_task_file(saved(f"input,expected,{heading}\na,b,c"))[1][0]
    assert f"{heading!r} is not read as one" in refusal(read_tasks, saved(f"input,{heading}\na,c"))


def test_promptfoos_numbered_columns(saved):
    [task] = read_tasks(saved("question,__expected1,__expected2,__expected3\na,contains: b,c,llm-rubric: Is kind"))
    assert (task.phrases, task.rubric) == (("contains: b", "c"), "Is kind")


@pytest.mark.parametrize(
    "chat",
    [
        [{"role": "user", "content": "Hi"}, {"role": "user", "content": [{"type": "text", "text": "Where?"}]}],
        {"messages": [{"type": "human", "content": "Hi"}, {"type": "human", "content": "Where?"}]},
        [{"from": "human", "value": "Hi"}, {"role": "user", "parts": [{"text": "Where?"}]}],
    ],
)
def test_chat_messages_read_alike_in_every_format(saved, chat):
    files = [(f"messages,expected\n{quoted(write(chat))},b", "csv") for write in (json.dumps, repr)]
    for text, suffix in [*files, (json.dumps({"input": chat, "expected": "b"}), "jsonl")]:
        assert read_tasks(saved(text, suffix))[0].messages == ("Hi", "Where?")


def test_messages_that_are_not_sent_are_named(saved):
    chat = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}]
    [task], [warning] = read_task_file(saved(json.dumps({"input": chat, "ideal": "b"}), "jsonl"))
    assert (task.input, "the system messages in 'input' are not sent" in warning) == ("Hi", True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("question,prompt,answer\na,b,c", "could be the message"),
        ("input,answer\na," + quoted('["b", "c"]'), "says-any"),
        ("input,expected\na,regex: (", "row 2: in expected, regex"),
        ("input,expected\n" + quoted('[{"role": "user", "content": "a"') + ",b", "not valid JSON"),
        ("input,expected\n" + quoted('[{"role": "usr", "content": "a"}]') + ",b", "known role"),
        ("input,expected,image\na,b,gone.png", "row 2: Cannot read the image"),
    ],
)
def test_refusals(saved, refusal, text, message):
    assert message in refusal(read_tasks, saved(text))


def test_forbidden_calls_and_the_split(saved):
    [task] = read_tasks(saved("input,Forbidden tools,Split\na,cancel(order=1); refund,test"))
    assert (task.forbidden, task.split) == ((("cancel", {"order": 1}), ("refund", {})), "test")


def test_images_beside_the_file_go_with_the_first_message(saved, tmp_path, monkeypatch):
    monkeypatch.setattr("scrimmage.experiment.compare.write_report", lambda comparison: None)
    path = saved("input,expected,images\n" + quoted('["a", "b"]') + ",ok,my cat.png; https://a.example/b.png")
    (path.parent / "my cat.png").write_bytes(PNG)
    model = ScriptedModel(lambda _: "ok")
    compare(path, agents=[Agent("a")], teams="single", model=model, out=tmp_path / "out", progress=False)
    sent = [[image.url[:14] for image in m.images] for m in model.requests[-1].messages if m.role == "user"]
    assert sent == [["data:image/png", "https://a.exam"], []]
