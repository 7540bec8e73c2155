"""Each page's Python blocks run in order, as one program, in an empty folder."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/**/*.md")])
RUNNER = """
import ast, asyncio, inspect, pathlib
code = compile(pathlib.Path("page.py").read_text("utf-8"), "page.py", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
outcome = eval(code, globals())
if inspect.iscoroutine(outcome):
    asyncio.run(outcome)
"""


def blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_its_python_runs(page, tmp_path, monkeypatch, serve):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-unused")
    monkeypatch.setenv("OPENAI_BASE_URL", serve([]).url)
    (tmp_path / "page.py").write_text("\n".join(blocks(page)), "utf-8")
    done = subprocess.run([sys.executable, "-c", RUNNER], cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_its_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
