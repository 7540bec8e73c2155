"""tau2-bench's airline records, and where its airline tools differ from tau-bench's."""

import json
from typing import Any, Literal

from pydantic import TypeAdapter
from typing_extensions import TypedDict

from scrimmage.core.errors import ToolError
from scrimmage.suites.tau.airline import AIRPORTS, AirlineTools, is_available
from scrimmage.suites.tau.database import Record
from scrimmage.suites.tau2.records import ADDRESS, NAME, PAYMENT_METHODS, Convert, built, layout, list_of

_PEOPLE = list_of(layout("first_name last_name dob"))
_LEG = layout("flight_number origin? destination? date price?")
_OFFER = layout(
    "flight_number origin destination status scheduled_departure_time_est scheduled_arrival_time_est date? "
    "available_seats prices"
)
TABLES: dict[str, Convert] = {
    "flights": dict,
    "users": layout(
        "user_id name address email dob payment_methods saved_passengers membership reservations",
        name=NAME,
        address=ADDRESS,
        payment_methods=PAYMENT_METHODS,
        saved_passengers=_PEOPLE,
    ),
    "reservations": layout(
        "reservation_id user_id origin destination flight_type cabin flights passengers payment_history created_at "
        "total_baggages nonfree_baggages insurance status?",
        flights=list_of(_LEG),
        passengers=_PEOPLE,
        payment_history=list_of(layout("payment_id amount")),
    ),
}


class _Leg(TypedDict):
    flight_number: str
    date: str


class _Passenger(TypedDict):
    first_name: str
    last_name: str
    dob: str


class _Payment(TypedDict):
    payment_id: str
    amount: int


class _Booking(TypedDict):
    origin: str
    destination: str
    flight_type: Literal["round_trip", "one_way"]
    cabin: Literal["business", "economy", "basic_economy"]
    total_baggages: int
    nonfree_baggages: int
    insurance: Literal["yes", "no"]


_LISTS: dict[str, TypeAdapter[Any]] = {
    "flights": TypeAdapter(list[_Leg]),
    "passengers": TypeAdapter(list[_Passenger]),
    "payment_methods": TypeAdapter(list[_Payment]),
}
_BOOKING, _PAYMENT, _AMOUNT = TypeAdapter(_Booking), TypeAdapter(_Payment), TypeAdapter(float)


def with_lists_built(arguments: Record) -> Record:
    """Legs, passengers and payments are built before a tool makes any other check."""
    lists = {name: built(shape, name, arguments[name]) for name, shape in _LISTS.items() if name in arguments}
    if "flights" in lists:
        lists["flights"] = [_LEG(leg) for leg in lists["flights"]]
    return arguments | lists


class Tau2AirlineTools(AirlineTools):
    STORES_CABIN = True
    SHOWS_NEXT_DAYS_PRICES = True

    def get_flight_status(self, flight_number: str, date: str) -> str:
        return str(self._scheduled_flight({"flight_number": flight_number, "date": date})["dates"][date]["status"])

    def list_all_airports(self) -> str:
        return json.dumps([{"iata": code, "city": city} for code, city in AIRPORTS.items()])

    def _find(self, table: str, key: str, noun: str) -> Record:
        return super()._find(table, key, noun if table == "flights" else f"{table.removesuffix('s')} {key}")

    def _offer(self, flight: Record, date: str) -> Record:
        offer: Record = _OFFER(super()._offer(flight, date))
        return offer

    def _first_legs(self, origin: str, date: str) -> list[Record]:
        """So a date that is no date finds nothing, where tau-bench fails to add a day to it."""
        return [flight for flight in super()._first_legs(origin, date) if is_available(flight, date)]

    def _new_reservation(self, fields: Record) -> Record:
        if fields["reservation_id"] is None:
            raise ToolError("too many reservations")
        return {**fields, **built(_BOOKING, "reservation", fields), "status": None}

    def _store_booking(self, user: Record, reservation: Record) -> None:
        for leg in reservation["flights"]:
            day = self.database.edit("flights", leg["flight_number"])["dates"][leg["date"]]
            day["available_seats"][reservation["cabin"]] -= len(reservation["passengers"])
        super()._store_booking(user, reservation)

    def _certificate(self, certificate_id: str, amount: float) -> Record:
        return {"source": "certificate", "id": certificate_id, "amount": built(_AMOUNT, "amount", amount)}

    def _fourth_certificate(self, user_id: str) -> Exception:
        return ToolError("too many certificates")

    def _history_entry(self, payment_id: str, amount: float) -> Record:
        entry: Record = built(_PAYMENT, "payment", super()._history_entry(payment_id, amount))
        return entry
