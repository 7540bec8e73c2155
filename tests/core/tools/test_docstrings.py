import functools

import pytest

from scrimmage import Context, Tool
from scrimmage.core.tools.docstrings import split_docstring

NOTES = {"day": "As DD.MM.", "beds": "Four at most."}


@pytest.mark.parametrize(
    "notes",
    [
        "Args:\n    day: As\n        DD.MM.\n    beds (int, optional): Four at most.",
        "Args:\nday: As DD.MM.\nbeds: Four at most.",
        "Args:\n    day: As DD.MM.\n\nKeyword Args:\n    beds: Four at most.",
        "Arguments:\n  day -- As DD.MM.\n  beds -- Four at most.",
        "Parameters:\n- day (str): As DD.MM.\n- beds: Four at most.",
        "## Parameters\n* `day`: As DD.MM.\n* **beds** - Four at most.",
        "Parameters\n----------\nday : str\n    As DD.MM.\n\n"
        "Other Parameters\n----------------\nbeds\n    Four at most.",
        ":param str day: As DD.MM.\n:keyword beds: Four at\n    most.\n:type beds: int",
        "@param day: As DD.MM.\n@param beds: Four at most.",
    ],
)
@pytest.mark.parametrize(
    ("before", "after"), [("Book.", ""), ("", ""), ("", "Ask first."), ("Book.", "Note:\n  Slow.")]
)
def test_notes_go_to_their_parameters_and_the_rest_stays(notes, before, after):
    description = "\n\n".join(filter(None, [before, after]))
    assert split_docstring("\n\n".join(filter(None, [before, notes, after])), NOTES) == (description, NOTES)


def test_what_fits_no_parameter_stays_in_the_description():
    text = "Args:\n    day (one of mon, tue): When.\n    dya: A slip.\n\nReturns:\n    day: The one booked."
    description, notes = split_docstring(text, ["day"])
    assert notes == {"day": "(one of mon, tue) When."}
    assert description == "dya: A slip.\n\nReturns:\n    day: The one booked."


def test_objects_partials_and_hidden_parameters():
    class Desk:
        """The front desk."""

        def __call__(self, day: str, context: Context):
            """Book.

            Args:
                day: When.
                context: Not for the model.
            """

    def book(day: str):
        """Book."""

    made = Tool(Desk())
    assert made.description == "The front desk.\n\nBook."
    assert made.parameters["properties"] == {"day": {"type": "string", "description": "When."}}
    monday = functools.partial(book, day="Monday")
    assert Tool(monday).description == "Book."
    monday.__doc__ = "Book for Monday."
    assert Tool(monday).description == "Book for Monday."
