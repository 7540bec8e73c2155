"""The airline tools. Their oddities are tau-bench's, and scores depend on them."""

import json
import math
from collections.abc import Iterable

from scrimmage.core.errors import AgentError, ToolError
from scrimmage.suites.tau import common_tools
from scrimmage.suites.tau.common_tools import ToolFunction, find, payment_method
from scrimmage.suites.tau.database import Database, Record

_NOW = "2024-05-15T15:00:00"
_BAG_FEE = 50
_INSURANCE_FEE = 30
_RESERVATION_IDS = ("HATHAT", "HATHAU", "HATHAV")
_CERTIFICATE_IDS = ("certificate_3221322", "certificate_3221323", "certificate_3221324")
_AIRPORTS = {
    "SFO": "San Francisco", "JFK": "New York", "LAX": "Los Angeles", "ORD": "Chicago", "DFW": "Dallas",
    "DEN": "Denver", "SEA": "Seattle", "ATL": "Atlanta", "MIA": "Miami", "BOS": "Boston",
    "PHX": "Phoenix", "IAH": "Houston", "LAS": "Las Vegas", "MCO": "Orlando", "EWR": "Newark",
    "CLT": "Charlotte", "MSP": "Minneapolis", "DTW": "Detroit", "PHL": "Philadelphia", "LGA": "LaGuardia",
}  # fmt: skip


class UpstreamCrash(AgentError):
    """A call that has no observation, because it crashes tau-bench. The episode ends and scores 0."""

    def __init__(self, message: str) -> None:
        super().__init__("upstream_crash", message)


def get_reservation_details(database: Database, reservation_id: str) -> str:
    return json.dumps(find(database, "reservations", reservation_id, "user"))  # The wrong noun is tau-bench's.


def list_all_airports(database: Database) -> str:
    return json.dumps(_AIRPORTS)


def search_direct_flight(database: Database, origin: str, destination: str, date: str) -> str:
    flights = database.table("flights").values()
    on_route = [flight for flight in flights if flight["origin"] == origin and flight["destination"] == destination]
    return json.dumps([_offer(flight, date) for flight in on_route if _is_available(flight, date)])


def search_onestop_flight(database: Database, origin: str, destination: str, date: str) -> str:
    flights = database.table("flights").values()
    departures = [flight for flight in flights if flight["origin"] == origin]
    arrivals = [flight for flight in flights if flight["destination"] == destination]
    connections = [
        (first, second) for first in departures for second in arrivals if first["destination"] == second["origin"]
    ]
    offers = []
    for first, second in connections:
        landing = first["scheduled_arrival_time_est"]
        second_date = f"2024-05-{int(date[-2:]) + 1}" if "+1" in landing else date
        in_time = landing <= second["scheduled_departure_time_est"]
        if in_time and _is_available(first, date) and _is_available(second, second_date):
            # Even a second leg on the next day shows the seats and prices of `date`.
            offers.append([_offer(first, date) | {"date": date}, _offer(second, date) | {"date": second_date}])
    return json.dumps(offers)


def cancel_reservation(database: Database, reservation_id: str) -> str:
    reservation = _edit_reservation(database, reservation_id)
    history = reservation["payment_history"]
    refunds = [{"payment_id": entry["payment_id"], "amount": -entry["amount"]} for entry in history]
    history.extend(refunds)
    reservation["status"] = "cancelled"
    return json.dumps(reservation)


def send_certificate(database: Database, user_id: str, amount: float) -> str:
    find(database, "users", user_id, "user")
    methods = database.edit("users", user_id)["payment_methods"]
    for certificate_id in _CERTIFICATE_IDS:
        if certificate_id not in methods:
            methods[certificate_id] = {"source": "certificate", "amount": amount, "id": certificate_id}
            return f"Certificate {certificate_id} added to user {user_id} with amount {amount}."
    raise UpstreamCrash(f"A fourth certificate was sent to {user_id}, which crashes tau-bench and scores 0.")


def update_reservation_passengers(database: Database, reservation_id: str, passengers: list[Record]) -> str:
    reservation = _edit_reservation(database, reservation_id)
    if len(passengers) != len(reservation["passengers"]):
        raise ToolError("number of passengers does not match")
    reservation["passengers"] = passengers
    return json.dumps(reservation)


def update_reservation_baggages(
    database: Database, reservation_id: str, total_baggages: int, nonfree_baggages: int, payment_id: str
) -> str:
    reservation = _edit_reservation(database, reservation_id)
    cost = _BAG_FEE * max(0, nonfree_baggages - reservation["nonfree_baggages"])
    changes = {"total_baggages": total_baggages, "nonfree_baggages": nonfree_baggages}
    return _update_and_charge(database, reservation, changes, cost, payment_id)


def update_reservation_flights(
    database: Database, reservation_id: str, cabin: str, flights: list[Record], payment_id: str
) -> str:
    reservation = _edit_reservation(database, reservation_id)
    seats = len(reservation["passengers"])
    for leg in flights:
        kept = [
            old
            for old in reservation["flights"]
            if old["flight_number"] == leg["flight_number"] and old["date"] == leg["date"]
        ]
        if kept and cabin == reservation["cabin"]:
            leg.update({field: kept[0][field] for field in ("price", "origin", "destination")})
        else:
            _price_leg(database, leg, cabin, reservation["passengers"])
    cost = (_fare(flights) - _fare(reservation["flights"])) * seats
    return _update_and_charge(database, reservation, {"flights": flights}, cost, payment_id)  # The cabin is not stored.


def book_reservation(
    database: Database,
    user_id: str,
    origin: str,
    destination: str,
    flight_type: str,
    cabin: str,
    flights: list[Record],
    passengers: list[Record],
    payment_methods: list[Record],
    total_baggages: int,
    nonfree_baggages: int,
    insurance: str,
) -> str:
    find(database, "users", user_id, "user")
    user = database.edit("users", user_id)
    price = 0
    for leg in flights:
        _price_leg(database, leg, cabin, passengers)
        price += leg["price"] * len(passengers)
    if insurance == "yes":
        price += _INSURANCE_FEE * len(passengers)
    price += _BAG_FEE * nonfree_baggages
    _check_payments(user["payment_methods"], payment_methods, price)
    _take_payments(user["payment_methods"], payment_methods)

    free_ids = (key for key in _RESERVATION_IDS if database.get("reservations", key) is None)
    reservation_id = next(free_ids, _RESERVATION_IDS[-1])
    reservation = {
        "reservation_id": reservation_id,
        "user_id": user_id,
        "origin": origin,
        "destination": destination,
        "flight_type": flight_type,
        "cabin": cabin,
        "flights": flights,
        "passengers": passengers,
        "payment_history": payment_methods,
        "created_at": _NOW,
        "total_baggages": total_baggages,
        "nonfree_baggages": nonfree_baggages,
        "insurance": insurance,
    }
    database.put("reservations", reservation_id, reservation)
    user["reservations"].append(reservation_id)
    return json.dumps(reservation)


def _edit_reservation(database: Database, reservation_id: str) -> Record:
    find(database, "reservations", reservation_id, "reservation")
    return database.edit("reservations", reservation_id)


def _is_available(flight: Record, date: str) -> bool:
    return date in flight["dates"] and flight["dates"][date]["status"] == "available"


def _offer(flight: Record, date: str) -> Record:
    return {**{field: value for field, value in flight.items() if field != "dates"}, **flight["dates"][date]}


def _fare(legs: list[Record]) -> int:
    return sum(leg["price"] for leg in legs)


def _price_leg(database: Database, leg: Record, cabin: str, passengers: list[Record]) -> None:
    """Checks that a leg can be booked, and writes its price and route into it."""
    number = leg["flight_number"]
    flight = find(database, "flights", number, f"flight {number}")
    date = leg["date"]
    if date not in flight["dates"]:
        raise ToolError(f"flight {number} not found on date {date}")
    if not _is_available(flight, date):
        raise ToolError(f"flight {number} not available on date {date}")
    if flight["dates"][date]["available_seats"][cabin] < len(passengers):
        raise ToolError(f"not enough seats on flight {number}")
    leg.update(price=flight["dates"][date]["prices"][cabin], origin=flight["origin"], destination=flight["destination"])


def _update_and_charge(database: Database, reservation: Record, changes: Record, cost: float, payment_id: str) -> str:
    method = payment_method(database, reservation["user_id"], payment_id)
    if method["source"] == "certificate":
        raise ToolError("certificate cannot be used to update reservation")
    if method["source"] == "gift_card":
        if method["amount"] < cost:
            raise ToolError("gift card balance is not enough")
        database.edit("users", reservation["user_id"])["payment_methods"][payment_id]["amount"] -= cost
    reservation.update(changes)
    if cost != 0:
        reservation["payment_history"].append({"payment_id": payment_id, "amount": cost})
    return json.dumps(reservation)


def _check_payments(methods: dict[str, Record], payments: list[Record], price: float) -> None:
    for payment in payments:
        payment_id, amount = payment["payment_id"], payment["amount"]
        if payment_id not in methods:
            raise ToolError(f"payment method {payment_id} not found")
        if methods[payment_id]["source"] in ("gift_card", "certificate") and methods[payment_id]["amount"] < amount:
            raise ToolError(f"not enough balance in payment method {payment_id}")
    paid = _compensated_sum(payment["amount"] for payment in payments)
    if paid != price:
        raise ToolError(f"payment amount does not add up, total price is {price}, but paid {paid}")


def _take_payments(methods: dict[str, Record], payments: list[Record]) -> None:
    for payment in payments:
        method = methods[payment["payment_id"]]
        if method["source"] == "gift_card":
            method["amount"] -= payment["amount"]
        elif method["source"] == "certificate":
            del methods[payment["payment_id"]]


def _compensated_sum(amounts: Iterable[float]) -> float:
    """`sum` as Python 3.12 rounds it, so that whether a split payment adds up is the same on every version."""
    total: float = 0
    lost = 0.0
    for amount in amounts:
        before, total = total, total + amount
        if isinstance(before, float) and isinstance(amount, float):
            smaller, larger = sorted((before, amount), key=abs)
            lost += (larger - total) + smaller
    return total + lost if lost and math.isfinite(lost) else total


TOOLS: tuple[ToolFunction, ...] = (
    *common_tools.TOOLS,
    book_reservation,
    cancel_reservation,
    get_reservation_details,
    list_all_airports,
    search_direct_flight,
    search_onestop_flight,
    send_certificate,
    update_reservation_baggages,
    update_reservation_flights,
    update_reservation_passengers,
)
