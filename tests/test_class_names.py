"""No two classes share a name."""

import re
from collections import Counter
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "src/scrimmage"


def test_no_two_classes_share_a_name():
    sources = (path.read_text("utf-8") for path in SOURCE.rglob("*.py"))
    names = Counter(name for text in sources for name in re.findall(r"^class (\w+)", text, re.MULTILINE))
    # The sandbox's worker cannot import ours, and the model must read the same name on both sides.
    assert [name for name, count in names.items() if count > 1] == ["ToolError"]
