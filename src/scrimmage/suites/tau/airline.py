"""The airline tools. Their oddities are tau-bench's, and scores depend on them."""

import json
import math
from collections.abc import Iterable

from scrimmage.core.errors import AgentError, ToolError
from scrimmage.suites.tau.common_tools import CommonTools
from scrimmage.suites.tau.database import Record

_NOW = "2024-05-15T15:00:00"
_BAG_FEE = 50
_INSURANCE_FEE = 30
_RESERVATION_IDS = ("HATHAT", "HATHAU", "HATHAV")
_CERTIFICATE_IDS = ("certificate_3221322", "certificate_3221323", "certificate_3221324")
AIRPORTS = {
    "SFO": "San Francisco", "JFK": "New York", "LAX": "Los Angeles", "ORD": "Chicago", "DFW": "Dallas",
    "DEN": "Denver", "SEA": "Seattle", "ATL": "Atlanta", "MIA": "Miami", "BOS": "Boston",
    "PHX": "Phoenix", "IAH": "Houston", "LAS": "Las Vegas", "MCO": "Orlando", "EWR": "Newark",
    "CLT": "Charlotte", "MSP": "Minneapolis", "DTW": "Detroit", "PHL": "Philadelphia", "LGA": "LaGuardia",
}  # fmt: skip


class UpstreamCrash(AgentError):
    """A call that has no observation, because it crashes tau-bench. The episode ends and scores 0."""

    def __init__(self, message: str) -> None:
        super().__init__("upstream_crash", message)


class AirlineTools(CommonTools):
    STORES_CABIN = False
    """Whether a change of flights keeps the new cabin."""
    SHOWS_NEXT_DAYS_PRICES = False
    """Whether a second leg on the next day shows that day's seats and prices, and not those of the day before."""

    def get_reservation_details(self, reservation_id: str) -> str:
        return json.dumps(self._find("reservations", reservation_id, "user"))  # The wrong noun is tau-bench's.

    def list_all_airports(self) -> str:
        return json.dumps(AIRPORTS)

    def search_direct_flight(self, origin: str, destination: str, date: str) -> str:
        flights = self.database.table("flights").values()
        on_route = [flight for flight in flights if flight["origin"] == origin and flight["destination"] == destination]
        return json.dumps([self._offer(flight, date) for flight in on_route if is_available(flight, date)])

    def search_onestop_flight(self, origin: str, destination: str, date: str) -> str:
        departures = self._first_legs(origin, date)
        arrivals = [
            flight for flight in self.database.table("flights").values() if flight["destination"] == destination
        ]
        connections = [
            (first, second) for first in departures for second in arrivals if first["destination"] == second["origin"]
        ]
        offers = []
        for first, second in connections:
            landing = first["scheduled_arrival_time_est"]
            second_date = f"2024-05-{int(date[-2:]) + 1}" if "+1" in landing else date
            in_time = landing <= second["scheduled_departure_time_est"]
            if in_time and is_available(first, date) and is_available(second, second_date):
                onward = self._offer(second, second_date if self.SHOWS_NEXT_DAYS_PRICES else date)
                offers.append([self._offer(first, date) | {"date": date}, onward | {"date": second_date}])
        return json.dumps(offers)

    def cancel_reservation(self, reservation_id: str) -> str:
        reservation = self._edit_reservation(reservation_id)
        history = reservation["payment_history"]
        refunds = [{"payment_id": entry["payment_id"], "amount": -entry["amount"]} for entry in history]
        history.extend(refunds)
        reservation["status"] = "cancelled"
        return json.dumps(reservation)

    def send_certificate(self, user_id: str, amount: float) -> str:
        self._find("users", user_id, "user")
        methods = self.database.edit("users", user_id)["payment_methods"]
        for certificate_id in _CERTIFICATE_IDS:
            if certificate_id not in methods:
                methods[certificate_id] = self._certificate(certificate_id, amount)
                return f"Certificate {certificate_id} added to user {user_id} with amount {amount}."
        raise self._fourth_certificate(user_id)

    def update_reservation_passengers(self, reservation_id: str, passengers: list[Record]) -> str:
        reservation = self._edit_reservation(reservation_id)
        if len(passengers) != len(reservation["passengers"]):
            raise ToolError("number of passengers does not match")
        reservation["passengers"] = passengers
        return json.dumps(reservation)

    def update_reservation_baggages(
        self, reservation_id: str, total_baggages: int, nonfree_baggages: int, payment_id: str
    ) -> str:
        reservation = self._edit_reservation(reservation_id)
        cost = _BAG_FEE * max(0, nonfree_baggages - reservation["nonfree_baggages"])
        changes = {"total_baggages": total_baggages, "nonfree_baggages": nonfree_baggages}
        return self._update_and_charge(reservation, changes, cost, payment_id)

    def update_reservation_flights(
        self, reservation_id: str, cabin: str, flights: list[Record], payment_id: str
    ) -> str:
        reservation = self._edit_reservation(reservation_id)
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
                self._price_leg(leg, cabin, reservation["passengers"])
        cost = (_fare(flights) - _fare(reservation["flights"])) * seats
        changes = {"flights": flights} | ({"cabin": cabin} if self.STORES_CABIN else {})
        return self._update_and_charge(reservation, changes, cost, payment_id)

    def book_reservation(
        self,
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
        self._find("users", user_id, "user")
        user = self.database.edit("users", user_id)
        free_ids = (key for key in _RESERVATION_IDS if self.database.get("reservations", key) is None)
        reservation = self._new_reservation(
            {
                "reservation_id": next(free_ids, None),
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
        )
        price = 0
        for leg in flights:
            self._price_leg(leg, cabin, passengers)
            price += leg["price"] * len(passengers)
        if insurance == "yes":
            price += _INSURANCE_FEE * len(passengers)
        price += _BAG_FEE * nonfree_baggages
        _check_payments(user["payment_methods"], payment_methods, price)
        _take_payments(user["payment_methods"], payment_methods)
        self._store_booking(user, reservation)
        return json.dumps(reservation)

    def _new_reservation(self, fields: Record) -> Record:
        """From the fourth booking on, the last id is used again."""
        return fields | {"reservation_id": fields["reservation_id"] or _RESERVATION_IDS[-1]}

    def _store_booking(self, user: Record, reservation: Record) -> None:
        self.database.put("reservations", reservation["reservation_id"], reservation)
        user["reservations"].append(reservation["reservation_id"])

    def _certificate(self, certificate_id: str, amount: float) -> Record:
        return {"source": "certificate", "amount": amount, "id": certificate_id}

    def _fourth_certificate(self, user_id: str) -> Exception:
        return UpstreamCrash(f"A fourth certificate was sent to {user_id}, which crashes tau-bench and scores 0.")

    def _history_entry(self, payment_id: str, amount: float) -> Record:
        return {"payment_id": payment_id, "amount": amount}

    def _first_legs(self, origin: str, date: str) -> list[Record]:
        return [flight for flight in self.database.table("flights").values() if flight["origin"] == origin]

    def _edit_reservation(self, reservation_id: str) -> Record:
        self._find("reservations", reservation_id, "reservation")
        return self.database.edit("reservations", reservation_id)

    def _offer(self, flight: Record, date: str) -> Record:
        return {**{field: value for field, value in flight.items() if field != "dates"}, **flight["dates"][date]}

    def _scheduled_flight(self, leg: Record) -> Record:
        number = leg["flight_number"]
        flight = self._find("flights", number, f"flight {number}")
        if leg["date"] not in flight["dates"]:
            raise ToolError(f"flight {number} not found on date {leg['date']}")
        return flight

    def _price_leg(self, leg: Record, cabin: str, passengers: list[Record]) -> None:
        """Checks that a leg can be booked, and writes its price and route into it."""
        flight = self._scheduled_flight(leg)
        number, date = leg["flight_number"], leg["date"]
        if not is_available(flight, date):
            raise ToolError(f"flight {number} not available on date {date}")
        if flight["dates"][date]["available_seats"][cabin] < len(passengers):
            raise ToolError(f"not enough seats on flight {number}")
        leg.update(
            price=flight["dates"][date]["prices"][cabin], origin=flight["origin"], destination=flight["destination"]
        )

    def _update_and_charge(self, reservation: Record, changes: Record, cost: float, payment_id: str) -> str:
        method = self._payment_method(reservation["user_id"], payment_id)
        if method["source"] == "certificate":
            raise ToolError("certificate cannot be used to update reservation")
        if method["source"] == "gift_card":
            if method["amount"] < cost:
                raise ToolError("gift card balance is not enough")
            self.database.edit("users", reservation["user_id"])["payment_methods"][payment_id]["amount"] -= cost
        if cost != 0:
            reservation["payment_history"].append(self._history_entry(payment_id, cost))
        reservation.update(changes)
        return json.dumps(reservation)


def is_available(flight: Record, date: str) -> bool:
    return date in flight["dates"] and flight["dates"][date]["status"] == "available"


def _fare(legs: list[Record]) -> int:
    return sum(leg["price"] for leg in legs)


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
