import json
from pathlib import Path

import pytest

from scrimmage.suites.task_file.tasks import read_tasks
from tests.support.logs import SAMPLES, assistant, used, user, write

HELLO = assistant("Hello")


def chats(count):
    return [{"id": f"c{n}", "messages": [user(f"Question {n}"), HELLO]} for n in range(count)]


@pytest.fixture
def convert(cli):
    def run(log, *flags, to="tasks.jsonl"):
        done = cli("task", write("log.jsonl", *log) if isinstance(log, list) else log, "--all", "--to", to, *flags)
        done.tasks = read_tasks(Path(to)) if Path(to).exists() else None
        return done

    return run


@pytest.mark.parametrize("to", ["tasks.jsonl", "tasks.csv", "tasks.yaml"])
def test_a_trace_becomes_a_task_in_each_kind_of_file(convert, to, caplog):
    done = convert(SAMPLES / "langsmith_langchain.jsonl", "--keep", "plan", to=to)
    (task,) = done.tasks
    assert (task.id, task.messages) == ("t1", ("Where is parcel 8?", "Send it to my office."))
    assert task.calls == (("get_parcel", {"number": 8}), ("redirect", {"number": 8, "to": "office"}))
    assert task.data == {"plan": "gold", "split": task.split} | ({"images": ""} if "csv" in to else {})
    assert task.recorded[1:3] == [
        {"tool": "get_parcel", "arguments": {"number": 8}, "result": "at the depot"},
        {"assistant": "It is at the depot."},
    ]
    assert "agreement with production, not correctness" in done.err and caplog.messages == []
    assert done.err.endswith(f"Next: scrimmage compare {to} --agents agents.py --tools recorded\n")


def test_every_conversation_is_a_task_or_is_counted(convert):
    deep = json.loads("[" * 60 + "]" * 60)
    log = [
        [user("Hi"), HELLO, user("Bye")],
        [user("Anyone?")],
        [HELLO],
        [user("Hi"), *used("f", {"a": deep}, ""), HELLO],
    ]
    done = convert([*log, [user("Hi"), used("find", {}, "")[0], HELLO]])
    assert [(task.id, task.input) for task in done.tasks] == [("log:1", "Hi"), ("log:5", "Hi")]
    for words in (
        "2 tasks",
        "5 conversations",
        "2 without a request and a reply",
        "1 with values nested",
        "logged (1)",
    ):
        assert words in done.err


def test_duplicates_go_only_when_asked_and_never_straddle_the_split(convert):
    log = [[user(text), HELLO] for n in range(50) for text in (f"Order {n}?", f" order  {n}? ")]
    tasks = convert(log, "--held-out", "0.5").tasks
    assert [task.split for task in tasks[::2]] == [task.split for task in tasks[1::2]]
    assert {task.split for task in tasks} == {"train", "test"}
    assert [task.id for task in convert(log, "--unique", to="few.jsonl").tasks] == [task.id for task in tasks[::2]]


def test_a_fifth_is_held_out_and_stays_so_as_the_log_grows(convert):
    few, many = convert(chats(100), to="a.jsonl").tasks, convert(chats(1000), to="b.jsonl").tasks
    assert 160 < sum(task.split == "test" for task in many) < 240
    assert [task.split for task in few] == [task.split for task in many[:100]]
    assert {task.split for task in convert(chats(20), "--held-out", "0").tasks} == {""}


def test_a_sample_is_drawn_from_the_whole_log_by_the_seed(convert):
    runs = [convert(chats(200), "--sample", 20, "--seed", seed, to=f"{n}.jsonl") for n, seed in enumerate("001")]
    first, again, other = ([int(task.id[1:]) for task in done.tasks] for done in runs)
    assert first == again == sorted(first) != other and len(first) == 20 and first[0] < 50 < 150 < first[-1]
    assert "Skipped 180 outside the sample" in runs[0].err


def test_a_second_run_adds_only_what_is_new(convert):
    convert(chats(2))
    done = convert([*chats(3), *[{"id": "c0", "messages": [user(text), HELLO]} for text in "ab"]])
    assert [task.id for task in done.tasks] == [
        "c0",
        "c1",
        "c2",
        "c0-2",
        "c0-3",
    ] and "2 already in the file" in done.err
    assert len(convert("log.jsonl").tasks) == 5


def test_metadata_never_becomes_a_check(convert):
    log = [{"messages": [user("Hi"), HELLO], "agent": "v2", "metadata": {"expected": "x", "user": {"plan": "gold"}}}]
    (task,) = convert(log, "--keep", "agent,expected", "--keep", "user.plan", "--held-out", "0").tasks
    assert (task.data, task.agent, task.phrases) == (
        {"log_agent": "v2", "log_expected": "x", "user.plan": "gold"},
        "",
        (),
    )


def test_the_first_messages_image_is_kept_unless_details_are_replaced(convert):
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "iVBORw=="}}
    log = [[user([image, {"type": "text", "text": "What is it?"}]), HELLO]]
    assert [each.url for each in convert(log).tasks[0].images] == ["data:image/png;base64,iVBORw=="]
    done = convert(log, "--redact", to="safe.jsonl")
    assert done.tasks[0].images == () and "cannot be redacted (1)" in done.err


def test_a_model_writes_instructions_for_several_turns_and_sees_no_details(convert, openai_server):
    server = openai_server([json.dumps({"instruction": "You want a refund."})])
    long = [user("I am ann@shop.test"), HELLO, user("A refund"), assistant("Done")]
    short, rewritten = convert([[user("Hi"), HELLO], long], "--redact", "--model", "openai:m").tasks
    assert (short.input, rewritten.messages, rewritten.instruction) == ("Hi", (), "You want a refund.")
    assert "person1@example.com" in str(server.bodies) and "ann@" not in str(server.bodies)


def test_a_task_keeps_its_messages_when_the_model_gives_no_instruction(convert, openai_server):
    openai_server(["No.", "No."])
    done = convert([[user("a"), HELLO, user("b"), HELLO]], "--model", "openai:m")
    assert (done.code, done.tasks[0].messages) == (1, ("a", "b")) and "keep their messages" in done.err


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--keep", "plna"], "No conversation has 'plna'"),
        (["--held-out", "20"], "from 0 to 1"),
        (["--sample", "0"], "1 or more"),
        (["--redact-pattern", "("], "no regular expression"),
        (["c0"], "Leave out --all"),
        (["--to", "log.jsonl"], "the log itself"),
        (["--to", "tasks.xlsx"], ".jsonl"),
        (["--to", "nowhere/tasks.csv"], "Cannot write"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(convert, flags, words):
    done = convert(chats(1), *flags)
    assert done.code == 2 and words in done.err and [path.name for path in Path().iterdir()] == ["log.jsonl"]


def test_a_log_is_listed_and_printed(cli):
    write("log.jsonl", *chats(2))
    assert cli("task", "log.jsonl").out == "c0\tok\t1\tQuestion 0\nc1\tok\t1\tQuestion 1\n"
    assert json.loads(cli("task", "log.jsonl", "c1", "--expected", "Hello").out)["input"] == ["Question 1"]
    assert [json.loads(line)["id"] for line in cli("task", "log.jsonl", "--all").out.splitlines()] == ["c0", "c1"]


@pytest.mark.parametrize("domain", ["retail", "airline"])
def test_tau_benchs_runs_as_a_plain_chat_log(convert, oracle_folder, domain):
    runs = json.loads((oracle_folder / f"{domain}-recorded.json").read_text())
    tasks = convert([{"messages": run["traj"]} for run in runs]).tasks
    assert [task.messages[0] for task in tasks] == [run["traj"][1]["content"].strip() for run in runs]
    for task, run in zip(tasks, runs, strict=True):
        worked = {m["name"] for m in run["traj"] if m["role"] == "tool" and not m["content"].startswith("Error")}
        assert {call.name for call in task.calls} == worked - {"think"}
        assert not {"summary", "expression"} & {name for call in task.calls for name in call.arguments}
        assert "###STOP###" not in "".join(task.messages)
