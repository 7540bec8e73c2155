"""The three desks: their tools, their policies, and the records they work on."""

from typing import Any

from scrimmage.agents.agent import Agent
from scrimmage.core.conversation import Context
from scrimmage.core.errors import ToolError

Record = dict[str, Any]
Records = dict[str, dict[str, Record]]
Desk = Context[Records]


def _find(desk: Desk, table: str, key: str, status: str | None = None) -> Record:
    record = desk.state[table].get(key.strip().lstrip("#").upper())
    if record is None:
        raise ToolError(f"there is no {table[:-1]} {key}")
    if status and record["status"] != status:
        raise ToolError(f"{table[:-1]} {key} is {record['status']}, not {status}")
    return record


def _update(record: Record, **changes: object) -> Record:
    record.update(changes)
    return dict(record)


async def get_order(desk: Desk, order_id: str) -> Record:
    """Look up an order."""
    return _find(desk, "orders", order_id)


async def cancel_order(desk: Desk, order_id: str) -> Record:
    """Cancel a pending order."""
    return _update(_find(desk, "orders", order_id, "pending"), status="cancelled")


async def return_order(desk: Desk, order_id: str) -> Record:
    """Return a delivered order."""
    return _update(_find(desk, "orders", order_id, "delivered"), status="returned")


async def change_delivery_address(desk: Desk, order_id: str, address: str) -> Record:
    """Change where a pending order is delivered."""
    return _update(_find(desk, "orders", order_id, "pending"), address=address.strip(" .").title())


async def get_card(desk: Desk, card_id: str) -> Record:
    """Look up a bank card."""
    return _find(desk, "cards", card_id)


async def freeze_card(desk: Desk, card_id: str) -> Record:
    """Freeze a bank card."""
    return _update(_find(desk, "cards", card_id, "active"), status="frozen")


async def unfreeze_card(desk: Desk, card_id: str) -> Record:
    """Unfreeze a frozen bank card."""
    return _update(_find(desk, "cards", card_id, "frozen"), status="active")


async def set_card_limit(desk: Desk, card_id: str, limit: int) -> Record:
    """Set a bank card's daily limit, in dollars."""
    return _update(_find(desk, "cards", card_id, "active"), limit=limit)


async def get_booking(desk: Desk, booking_id: str) -> Record:
    """Look up a hotel booking."""
    return _find(desk, "bookings", booking_id)


async def cancel_booking(desk: Desk, booking_id: str) -> Record:
    """Cancel a hotel booking."""
    return _update(_find(desk, "bookings", booking_id, "confirmed"), status="cancelled")


async def change_booking_date(desk: Desk, booking_id: str, date: str) -> Record:
    """Move a hotel booking to another date, as YYYY-MM-DD."""
    return _update(_find(desk, "bookings", booking_id, "confirmed"), date=date.strip())


async def add_breakfast(desk: Desk, booking_id: str) -> Record:
    """Add breakfast to a hotel booking."""
    return _update(_find(desk, "bookings", booking_id, "confirmed"), breakfast=True)


_MANNER = "Do what the customer asks by calling your tools, and change nothing else. Answer in one short sentence."

AGENTS = (
    Agent(
        "orders",
        "Shop orders: look up, cancel, return, change the delivery address.",
        f"You handle shop orders. A delivered order cannot be cancelled, only returned. {_MANNER}",
        [get_order, cancel_order, return_order, change_delivery_address],
    ),
    Agent(
        "cards",
        "Bank cards: look up, freeze, unfreeze, set the daily limit.",
        f"You handle bank cards. Freeze a lost card. Never set a daily limit above 5000. {_MANNER}",
        [get_card, freeze_card, unfreeze_card, set_card_limit],
    ),
    Agent(
        "hotel",
        "Hotel bookings: look up, cancel, change the date, add breakfast.",
        f"You handle hotel bookings. Move a booking by changing its date, never by cancelling it. {_MANNER}",
        [get_booking, cancel_booking, change_booking_date, add_breakfast],
    ),
)
