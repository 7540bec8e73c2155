import os

from scrimmage import Agent, ScriptedModel, Task, compare
from scrimmage.report import drawing


def test_a_renderer_that_dies_costs_only_that_reports_charts(cli, tmp_path):
    drawing._process(os.getpid()).kill()
    model = ScriptedModel(lambda _: "done")
    result = compare([Task(1, "Well?", expected="done")], agents=[Agent("a")], model=model, out=tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert (result.cells[0].score, "<svg" in page, "has no charts" in page) == (1, False, True)
    assert "has no charts" in result.notes[-1]
    assert cli("report", tmp_path).code == 0
    assert "<svg" in (tmp_path / "report.html").read_text()
