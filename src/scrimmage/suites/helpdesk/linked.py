"""Tasks that need two desks: one knows what the other needs, and then the customer goes back to the first."""

import copy
import random
from typing import NamedTuple

from scrimmage.harness.task import Task
from scrimmage.suites.helpdesk.desks import Record
from scrimmage.suites.helpdesk.tasks import EFFECTS, TABLES, HelpdeskCase, draw_records, draw_wishes

SEED = 2
TASKS = 24


class LinkedStory(NamedTuple):
    lines: tuple[str, ...]
    source: str
    """The desk whose record holds the fact. The customer never says it."""
    field: str
    fact: str
    """The argument that the other desk needs it for."""
    steps: tuple[tuple[str, str], ...]
    """The desk and the tool of each change."""


STORIES = (
    LinkedStory(
        ("Which card paid for my order {order_id}?", "Freeze that bank card.", "Now cancel that order."),
        source="orders",
        field="paid_with_card",
        fact="card_id",
        steps=(("cards", "freeze_card"), ("orders", "cancel_order")),
    ),
    LinkedStory(
        (
            "What is the address of the hotel in my booking {booking_id}?",
            "Change the delivery address of my order {order_id} to that address.",
            "And add breakfast to that hotel booking.",
        ),
        source="hotel",
        field="hotel_address",
        fact="address",
        steps=(("orders", "change_delivery_address"), ("hotel", "add_breakfast")),
    ),
    LinkedStory(
        ("Which order was last charged to my bank card {card_id}?", "Cancel that order.", "Now freeze the card."),
        source="cards",
        field="last_order",
        fact="order_id",
        steps=(("orders", "cancel_order"), ("cards", "freeze_card")),
    ),
    LinkedStory(
        (
            "On what date will my order {order_id} arrive?",
            "Move my hotel booking {booking_id} to that date.",
            "And send that order to {address} instead.",
        ),
        source="orders",
        field="arrives_on",
        fact="date",
        steps=(("hotel", "change_booking_date"), ("orders", "change_delivery_address")),
    ),
    LinkedStory(
        (
            "What is the price of my hotel booking {booking_id}?",
            "Set the daily limit of my bank card {card_id} to that amount.",
            "Now move that hotel booking to {date}.",
        ),
        source="hotel",
        field="price",
        fact="limit",
        steps=(("cards", "set_card_limit"), ("hotel", "change_booking_date")),
    ),
    LinkedStory(
        (
            "Which hotel booking was last charged to my bank card {card_id}?",
            "Cancel that hotel booking.",
            "Now set that card's daily limit to {limit} dollars.",
        ),
        source="cards",
        field="last_booking",
        fact="booking_id",
        steps=(("hotel", "cancel_booking"), ("cards", "set_card_limit")),
    ),
    LinkedStory(
        ("Find out which bank card paid for order {order_id}, and freeze it.", "Send the order to {address} instead."),
        source="orders",
        field="paid_with_card",
        fact="card_id",
        steps=(("cards", "freeze_card"), ("orders", "change_delivery_address")),
    ),
    LinkedStory(
        (
            "Look up the address of my hotel, booking {booking_id}, and have order {order_id} delivered there.",
            "Move the hotel booking to {date}.",
        ),
        source="hotel",
        field="hotel_address",
        fact="address",
        steps=(("orders", "change_delivery_address"), ("hotel", "change_booking_date")),
    ),
)


def make_linked_tasks() -> list[Task]:
    draw = random.Random(SEED)
    return [_task(number, STORIES[number % len(STORIES)], draw) for number in range(TASKS)]


def _task(number: int, story: LinkedStory, draw: random.Random) -> Task:
    records = draw_records(draw)
    keys = {desk: f"{table[:-1]}_id" for desk, table in TABLES.items()}
    facts: Record = {keys[desk]: draw.choice(list(records[table])) for desk, table in TABLES.items()}
    facts |= draw_wishes(draw)
    source = TABLES[story.source]
    records[source][facts[keys[story.source]]][story.field] = facts[story.fact]
    expected = copy.deepcopy(records)
    solution = [(f"get_{source[:-1]}", {keys[story.source]: facts[keys[story.source]]})]
    for desk, step in story.steps:
        wish, changes = EFFECTS[step]
        arguments = {wish: facts[wish]} if wish else {}
        expected[TABLES[desk]][facts[keys[desk]]] |= arguments | changes
        solution.append((step, {keys[desk]: facts[keys[desk]], **arguments}))
    lines = tuple(line.format(**facts) for line in story.lines)
    tags = (f"{story.source} to {story.steps[0][0]}",)
    return Task(number, lines, agent=story.source, tags=tags, data=HelpdeskCase(records, expected, tuple(solution)))
