import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrimmage.agents.code.blocks import find_code

CODE = [
    "if a:\n    b = 1",
    "note = '''Run:\n```sh\nmake\n```\n~~~\nObservation: done'''\nprint(note)",
    'print("```", \'~~~\')  # it\'s closed by ```\nprint("\\"")',
    'print(r"""\n````\n</code>\n""")',
]


@settings(derandomize=True, max_examples=300)
@given(
    st.sampled_from(CODE),
    st.sampled_from(["```", "````", "~~~", "~~~~~"]),
    st.sampled_from(
        ["python", " python", "\tPython ", "py", "python3", 'python title="a.py"', "{python}", "{.py}", ""]
    ),
    st.sampled_from([("", ""), ("  ", "  "), ("> ", "> "), ("> > ", "> > "), ("- ", "  "), ("1. ", "   ")]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_any_fence_that_markdown_allows(code, fence, info, margins, newline):
    first, rest = margins
    block = first + f"{fence}{info}\n{code}\n{fence}".replace("\n", f"\n{rest}")
    reply = f"Let's see.\n\n{block}\n\nThat's it.".replace("\n", newline)
    assert find_code(reply)[0].replace("\r", "") == code


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        ("Here: ```python\na = 1\n```", "a = 1"),
        ("Here: ``` python\na = 1\n```", "a = 1"),
        ("Here: ```python final_answer(1)```", "final_answer(1)"),
        ("I use ``` to open one.\n```python\na = 1\n```", "a = 1"),
        ("```ls``` lists.\n```python\na = 1\n```", "a = 1"),
        ("Plan\n~~~~\n```python\na = 1\n```", "a = 1"),
        ("````markdown\n```python\nno()\n```\n````\n```python\na = 1\n```", "a = 1"),
        ("  ```python\n  a = '''\nb'''\n  ```", "a = '''\nb'''"),
        ("```python\na = '''open\n```\nSo.", "a = '''open"),
        ("<code>print('</code>')</code>", "print('</code>')"),
    ],
)
def test_what_stands_around_a_block(reply, code):
    assert find_code(reply)[0] == code
