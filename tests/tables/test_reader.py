import json
import subprocess
import sys
import zipfile
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from scrimmage.harness.task import Task
from scrimmage.suites.task_file.tasks import read_tasks
from scrimmage.tables import limits
from scrimmage.util.errors import InputError

TASKS = [Task(0, 'Café, "5 €"\nplease', expected="no", data={}), Task(1, "Bye", expected="007", data={})]
CSV = 'input,expected\n"Café, ""5 €""\nplease",no\nBye,007\n'
RECORDS = [{"input": task.input, "expected": task.expected} for task in TASKS]
YAML = '- input: |\n    Café, "5 €"\n    please\n  expected: no\n- {input: Bye, expected: 007}  # last\n'


def separated(mark):
    return f'input{mark}expected\n"Café, ""5 €""\nplease"{mark}no\nBye{mark}007'


SAME = {
    "plain.csv": CSV,
    "semicolons.csv": separated(";"),
    "tabs.TSV": separated("\t"),
    "spaced.csv": separated(", "),
    "declared.csv": "sep=^\n" + separated("^"),
    "windows.csv": CSV.replace("\n", "\r\n").encode("cp1252"),
    "mac.csv": CSV.replace("\n", "\r"),
    **{f"{name}.csv": CSV.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")},
    "title.csv": "Instructions\nCases; May, 2026\n\n" + CSV,
    "headings.csv": CSV.replace("input,expected", " INPUT ,Expected Answer:"),
    "blanks.csv": CSV.replace("Bye,007", "\n,\n  \nBye,007,,"),
    "short.csv": CSV.replace("expected", "expected,tags"),
    "joined.csv": CSV.replace("Bye", "\ufeffinput,expected\nBye"),
    "indexed.csv": "," + CSV.replace('"Café', '0,"Café').replace("Bye", "1,Bye"),
    "fenced.csv": f"```csv\n{CSV}```\n",
    "list.json": json.dumps(RECORDS),
    "wrapped.json": json.dumps({"version": 1, "cases": RECORDS}),
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)),
    "list.yaml": YAML,
    "wrapped.yml": "tasks:\n" + YAML,
    "documents.yaml": "".join(f"---\n{json.dumps(record)}\n" for record in RECORDS) + "---\n",
    "book.xlsx": [["Title"], [], [None, "Input", "Expected"], *([None, *record.values()] for record in RECORDS)],
}


@pytest.mark.parametrize("name", SAME)
def test_every_way_of_saving_gives_the_same_tasks(saved, name):
    assert read_tasks(saved(SAME[name], name)) == TASKS


@pytest.mark.parametrize(("encoding", "shown"), [("cp1252", "'Café,'"), ("mac_roman", "'CafŽ,'")])
def test_a_guessed_encoding_is_announced_with_a_word_to_check(saved, caplog, encoding, shown):
    read_tasks(saved(CSV.encode(encoding)))
    assert "Windows-1252" in caplog.text and shown in caplog.text


HEAD = "input,expected\n"
BOMB = "a0: &a0 [" + "x" * 1000 + "]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9))
CHAIN = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(60))
REFUSED = [
    ("", "csv", "has no tasks"),
    (HEAD, "csv", "has no tasks"),
    (CSV, "xls", "Save it as one of: .csv"),
    (CSV, "xlsx", "not an .xlsx workbook"),
    (b"PK\x03\x04", "csv", "is a workbook"),
    ("topic,answer\na,b", "csv", "row 1: found no input or instruction among ['topic', 'answer']"),
    ("input,expected,Expected\na,b,c", "csv", "both name the expected column"),
    ("input,expected,note,note\na,b,c,d", "csv", "2 columns are named 'note'"),
    (CSV + "Hello, you,hi", "csv", "row 4 (line 5): 'hi' is in column 3"),
    (HEAD + '"open,b\nc,d\n', "csv", "row 2: a quoted value is not closed"),
    ("'input','expected'\n'a','b'", "csv", "single quotes"),
    (HEAD + "a\0,b", "csv", "line 2: a zero byte"),
    ((HEAD + "注文はどこですか、,b").encode("shift_jis"), "csv", "its encoding is unknown"),
    ('[{"input": "a"},\n]', "json", "Remove the comma"),
    ('{"input": "a", "expected": "b"}\n{"input": ', "jsonl", "line 2"),
    ('[{"input": "a", "input": "b"}]', "json", "'input' appears twice"),
    ('[{"input": "\\ud83d", "expected": "b"}]', "json", "half of a Unicode character"),
    ('{"input": ["a", "b"], "expected": ["c", "d"]}', "json", "whole columns"),
    (json.dumps({"train": RECORDS, "test": RECORDS}), "json", "several lists"),
    ('["a"]', "json", "item 1: found 'a'"),
    ("[" * 60 + "]" * 60, "json", "50 levels"),
    ("[" * 100_000, "json", "50 levels"),
    ("9" * 5000, "json", "too large"),
    ("[" * 60 + "]" * 60, "yaml", "50 levels"),
    (CHAIN, "yaml", "50 levels"),
    (BOMB, "yaml", "with its aliases written out"),
    ("&a [*a]", "yaml", "no earlier anchor"),
    ("- input: Où est la commande #17?\n  expected: b", "yaml", "line 1: YAML drops '#17'"),
    ("- input: a\n  expected: b\n  input: c", "yaml", "line 3: the key 'input' appears twice"),
    ("- input: !!python/name:len a", "yaml", "not supported"),
    ("- input: Note: this", "yaml", "line 1: not YAML"),
    ("- input:\n  - Note: this", "yaml", "input must be text"),
]


@pytest.mark.parametrize(("content", "suffix", "message"), REFUSED, ids=[case[2] for case in REFUSED])
def test_refusals_name_the_place_and_the_cause(saved, refusal, content, suffix, message):
    assert message in refusal(read_tasks, saved(content, suffix))


def test_a_missing_file(tmp_path, refusal):
    assert "No such file" in refusal(read_tasks, tmp_path / "none.csv")


def test_a_long_cell(saved):
    assert len(read_tasks(saved(HEAD + "a" * 200_000 + ",b"))[0].input) == 200_000


def test_size_is_limited_on_disk_and_unpacked(saved, refusal, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    assert "over 0.1 MB" in refusal(read_tasks, saved(CSV * 3000))
    path = saved([["input"], ["a"]])
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding.xml", " " * 200_000)
    assert "unpacked" in refusal(read_tasks, path)


@pytest.mark.parametrize(
    "text", ["no", "Off", "007", "0x1F", "1_000", "12:30", "2024-03-05", "12.50", "1e3", "True", "+1"]
)
def test_yaml_keeps_what_was_typed(saved, text):
    assert read_tasks(saved(f"- input: a\n  expected: {text}", "yaml"))[0].expected == text


def test_yaml_merges_anchors(saved):
    text = (
        "shared: &s {rubric: Polite, agent: shop}\ntasks:\n- {agent: travel, <<: *s, input: a, n: [1, 2.5, true, no]}"
    )
    assert read_tasks(saved(text, "yaml")) == [
        Task(0, "a", rubric="Polite", agent="travel", data={"n": [1, 2.5, True, "no"]})
    ]


def test_a_csv_file_loads_no_other_format(saved):
    code = (
        "import sys, pathlib; from scrimmage.suites.task_file.tasks import read_tasks;"
        "read_tasks(pathlib.Path(sys.argv[1])); print({'openpyxl', 'yaml', 'pyarrow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, saved(CSV)], text=True).strip() == "set()"


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(sorted(SAME)),
    st.floats(0, 1),
    st.integers(0, 5),
    st.binary(max_size=3) | st.text("\"'[]{}:,&*!-\n#").map(str.encode),
)
def test_a_damaged_file_never_gives_a_traceback(saved, name, where, removed, added):
    path = saved(SAME[name], name)
    data = path.read_bytes()
    at = int(where * len(data))
    path.write_bytes(data[:at] + added + data[at + removed :])
    with suppress(InputError):
        assert read_tasks(path)
