"""The helpdesk's tasks, drawn from a fixed seed so that an id always means the same task."""

import copy
import random
from dataclasses import dataclass
from typing import Any, NamedTuple

from scrimmage.harness.task import Task
from scrimmage.suites.helpdesk.desks import Record, Records

SEED = 1
TASKS = 72


class Story(NamedTuple):
    status: str
    """The record's, at the start."""
    lines: tuple[str, ...]
    steps: tuple[str, ...]
    """The tools that solve it."""


@dataclass(frozen=True)
class HelpdeskCase:
    records: Records
    expected: Records
    solution: tuple[tuple[str, dict[str, Any]], ...]


STORIES = {
    "orders": (
        Story("pending", ("Please cancel my order {id}.",), ("cancel_order",)),
        Story("delivered", ("I want to return my order {id}.",), ("return_order",)),
        Story("pending", ("What is the status of order {id}?", "Then cancel that order, please."), ("cancel_order",)),
        Story("pending", ("Change the delivery address of order {id} to {address}.",), ("change_delivery_address",)),
        Story(
            "pending", ("An order of mine must go to {address} instead.", "It is {id}."), ("change_delivery_address",)
        ),
        Story("delivered", ("Cancel order {id}. If it has already arrived, return it instead.",), ("return_order",)),
        Story(
            "pending",
            ("Where is order {id} going?", "Send it to {address} instead.", "On second thought, cancel it."),
            ("change_delivery_address", "cancel_order"),
        ),
        Story("delivered", ("I have a problem with an order.", "It is {id}.", "Return it, please."), ("return_order",)),
    ),
    "cards": (
        Story("active", ("I lost my bank card {id}. Please freeze it.",), ("freeze_card",)),
        Story("active", ("Set the daily limit of my card {id} to {limit} dollars.",), ("set_card_limit",)),
        Story("frozen", ("Is my bank card {id} frozen?", "Unfreeze that card, please."), ("unfreeze_card",)),
        Story("frozen", ("I found my card {id} again. Please unfreeze it.",), ("unfreeze_card",)),
        Story("active", ("My wallet was stolen, with my bank card in it.", "The card is {id}."), ("freeze_card",)),
        Story(
            "frozen",
            ("Unfreeze card {id} and set its daily limit to {limit} dollars.",),
            ("unfreeze_card", "set_card_limit"),
        ),
        Story(
            "active",
            ("What is the limit on card {id}?", "Make it {limit} dollars.", "And now freeze the card."),
            ("set_card_limit", "freeze_card"),
        ),
        Story("active", ("Freeze card {id}, but first raise its daily limit to 9000 dollars.",), ("freeze_card",)),
    ),
    "hotel": (
        Story("confirmed", ("Please add breakfast to my hotel booking {id}.",), ("add_breakfast",)),
        Story("confirmed", ("Move my hotel booking {id} to {date}.",), ("change_booking_date",)),
        Story("confirmed", ("When is my hotel booking {id}?", "Cancel that booking, please."), ("cancel_booking",)),
        Story("confirmed", ("I cannot travel after all. Cancel my hotel booking {id}.",), ("cancel_booking",)),
        Story(
            "confirmed", ("I need to move a hotel stay to {date}.", "The booking is {id}."), ("change_booking_date",)
        ),
        Story(
            "confirmed",
            ("Move booking {id} to {date} and add breakfast to it.",),
            ("change_booking_date", "add_breakfast"),
        ),
        Story(
            "confirmed",
            ("Does booking {id} include breakfast?", "Add it, please.", "Also move the stay to {date}."),
            ("add_breakfast", "change_booking_date"),
        ),
        Story(
            "confirmed", ("I have a question about my hotel.", "Booking {id}.", "Add breakfast."), ("add_breakfast",)
        ),
    ),
}
TABLES = {"orders": "orders", "cards": "cards", "hotel": "bookings"}
# What each tool is given besides the id, and what else it changes. Stated apart from the tools, as a check on them.
EFFECTS: dict[str, tuple[str | None, Record]] = {
    "cancel_order": (None, {"status": "cancelled"}),
    "return_order": (None, {"status": "returned"}),
    "change_delivery_address": ("address", {}),
    "freeze_card": (None, {"status": "frozen"}),
    "unfreeze_card": (None, {"status": "active"}),
    "set_card_limit": ("limit", {}),
    "cancel_booking": (None, {"status": "cancelled"}),
    "change_booking_date": ("date", {}),
    "add_breakfast": (None, {"breakfast": True}),
}


def make_tasks() -> list[Task]:
    """The desks take turns, so that any first few tasks cover all three."""
    draw, desks = random.Random(SEED), list(STORIES)
    tasks = []
    for number in range(TASKS):
        round_, place = divmod(number, len(desks))
        stories = STORIES[desks[place]]
        tasks.append(_task(number, desks[place], stories[round_ % len(stories)], draw))
    return tasks


def _task(number: int, desk: str, story: Story, draw: random.Random) -> Task:
    table, records = TABLES[desk], draw_records(draw)
    record_id = draw.choice(list(records[table]))
    records[table][record_id]["status"] = story.status
    wishes = draw_wishes(draw)
    expected, solution = copy.deepcopy(records), []
    for step in story.steps:
        wish, changes = EFFECTS[step]
        arguments = {wish: wishes[wish]} if wish else {}
        expected[table][record_id] |= arguments | changes
        solution.append((step, {f"{table[:-1]}_id": record_id, **arguments}))
    lines = tuple(line.format(id=record_id, **wishes) for line in story.lines)
    return Task(number, lines, agent=desk, tags=(desk,), data=HelpdeskCase(records, expected, tuple(solution)))


def draw_wishes(draw: random.Random) -> Record:
    return {
        "address": f"{draw.randint(2, 99)} {draw.choice(['Elm', 'Harbor', 'Mill', 'Station'])} Road",
        "limit": draw.randrange(1100, 5000, 100),
        "date": f"2027-06-{draw.randint(10, 28)}",
    }


def draw_records(draw: random.Random) -> Records:
    def ids(letter: str) -> list[str]:
        return [f"{letter}{number}" for number in draw.sample(range(100, 1000), 3)]

    return {
        "orders": {key: {"status": "pending", "address": f"{draw.randint(2, 99)} Oak Street"} for key in ids("W")},
        "cards": {key: {"status": "active", "limit": draw.randrange(200, 1000, 100)} for key in ids("C")},
        "bookings": {
            key: {"status": "confirmed", "date": f"2027-05-{draw.randint(10, 28)}", "breakfast": False}
            for key in ids("H")
        },
    }
