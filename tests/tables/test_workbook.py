import zipfile
from datetime import date, datetime, time

import pytest

from scrimmage.suites.task_file.scores import read_score_rows
from scrimmage.suites.task_file.tasks import read_tasks

HEAD = ["input", "expected"]


def formatted(address, pattern):
    return lambda sheet: setattr(sheet[address], "number_format", pattern)


def patched(path, old, new):
    """For what Excel writes and openpyxl cannot."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert any(old in part for part in parts.values())
    with zipfile.ZipFile(path, "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part.replace(old, new))
    return path


@pytest.mark.parametrize(
    ("value", "pattern", "shown"),
    [
        (17.0, "General", "17"),
        (0.1 + 0.2, "General", "0.3"),
        (True, "General", "TRUE"),
        (7, "000", "007"),
        (12.5, "0.00", "12.50"),
        (2.5, "0", "3"),
        (-0.125, "0.0%", "-12.5%"),
        (1234.5, '"$"#,##0.00', "$1,234.50"),
        (-1234, "#,##0_);[Red](#,##0)", "(1,234)"),
        (5, "#,##0.00\\ [$€-407]", "5.00 €"),
        (date(2024, 3, 5), "yyyy\\-mm\\-dd;@", "2024-03-05"),
        (date(2024, 3, 5), "d/m/yy", "5/3/24"),
        (datetime(2024, 3, 5, 9, 7), "dd.mm.yyyy hh:mm", "05.03.2024 09:07"),
        (time(9, 7), "h:mm", "9:07"),
        ("a_x000D_\nb", "General", "a\nb"),
    ],
)
def test_cells_read_as_they_are_shown(saved, value, pattern, shown):
    assert read_tasks(saved([HEAD, ["a", value]], edit=formatted("B2", pattern)))[0].expected == shown


@pytest.mark.parametrize(
    ("value", "pattern", "message"),
    [
        (date(2024, 3, 5), "mm-dd-yy", "Format cell B2 as Text"),
        (date(2024, 3, 5), "d-mmm", "Format cell B2 as Text"),
        (0.5, "# ?/?", "Format cell B2 as Text"),
        (1234567890123456789, "General", "Format cell B2 as Text"),
        ("=1+1", "General", "row 2: expected is a formula with no saved result"),
        ("#REF!", "General", "shows the error #REF!"),
    ],
)
def test_cells_whose_look_is_unknown_are_refused(saved, refusal, value, pattern, message):
    assert message in refusal(read_tasks, saved([HEAD, ["a", value]], edit=formatted("B2", pattern)))


def test_a_formula_reads_as_its_saved_result(saved):
    path = patched(saved([HEAD, ["a", "=1+1"]]), b"</f><v />", b"</f><v>2</v>")
    assert read_tasks(path)[0].expected == "2"


def test_a_regional_date_in_another_column_is_kept(saved):
    path = saved([[*HEAD, "added"], ["a", "b", date(2024, 3, 5)]], edit=formatted("C2", "mm-dd-yy"))
    assert read_tasks(path)[0].data == {"added": "2024-03-05 00:00:00"}


def test_scores_are_exact_and_merged_cells_fill_their_rows(saved):
    def edit(sheet):
        sheet.merge_cells("A2:A3")
        sheet["C2"].number_format = "0%"

    rows = read_score_rows(saved([["team", "task", "score"], ["a", 1, 0.8333], [None, 2, "#N/A"]], edit=edit))
    assert [(row["team"], row["task"], row["score"]) for row in rows] == [("a", "1", 0.8333), ("a", "2", None)]


def test_a_vast_merged_range_is_refused(saved, refusal):
    path = saved([HEAD, ["a", "b"]], edit=lambda sheet: sheet.merge_cells("C3:D4"))
    assert "values" in refusal(read_tasks, patched(path, b"C3:D4", b"C3:XFD1048576"))


def test_a_far_formatted_cell_is_ignored(saved):
    assert len(read_tasks(saved([HEAD, ["a", "b"]], edit=formatted("XFD1048576", "0.0")))) == 1


def test_the_sheet_is_chosen_by_its_header_then_by_its_name(saved, refusal):
    def second(title, state="visible"):
        def edit(sheet):
            other = sheet.parent.create_sheet(title)
            other.sheet_state = state
            other.append(HEAD)
            other.append(["second", "b"])

        return edit

    first = [HEAD, ["first", "b"]]
    assert read_tasks(saved([["Notes"]], edit=second("Cases")))[0].input == "second"
    assert read_tasks(saved(first, edit=second("Tasks")))[0].input == "second"
    assert read_tasks(saved(first, edit=second("Old", "hidden")))[0].input == "first"
    assert "several sheets, ['Sheet', 'More']" in refusal(read_tasks, saved(first, edit=second("More")))
