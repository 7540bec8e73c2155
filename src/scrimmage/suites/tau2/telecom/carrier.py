"""The carrier's records, and the agent's tools. Scores are comparable only while the wording is tau2-bench's."""

import json
from itertools import count

from scrimmage.core.errors import ToolError
from scrimmage.suites.tau.common_tools import CommonTools
from scrimmage.suites.tau.database import Database, Record
from scrimmage.suites.tau2.records import Convert, layout

TODAY = "2025-02-25"
AWAITING_PAYMENT = "Awaiting Payment"
_CYCLE_END = "2025-02-28"


def _moment(text: str) -> str:
    return text.replace("T", " ")


TABLES: dict[str, Convert] = {
    "plans": dict,
    "customers": layout(
        "customer_id full_name date_of_birth email phone_number address account_status payment_methods line_ids "
        "bill_ids created_at last_extension_date? goodwill_credit_used_this_year",
        created_at=_moment,
    ),
    "lines": layout(
        "line_id phone_number status plan_id device_id data_used_gb data_refueling_gb roaming_enabled "
        "contract_end_date last_plan_change_date last_sim_replacement_date? suspension_start_date?"
    ),
    "bills": layout("bill_id customer_id period_start period_end issue_date total_due due_date line_items status"),
    "devices": layout(
        "device_id device_type model imei is_esim_capable activated activation_date last_esim_transfer_date?",
        activation_date=_moment,
        last_esim_transfer_date=_moment,
    ),
}


class CarrierTools(CommonTools):
    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._drafts = count(1)

    def get_customer_by_phone(self, phone_number: str) -> str:
        return json.dumps(self.customer_with(phone_number))

    def get_customer_by_id(self, customer_id: str) -> str:
        return json.dumps(self.record("customers", customer_id))

    def get_customer_by_name(self, full_name: str, dob: str) -> str:
        wanted, customers = (full_name.lower(), dob), self.database.table("customers").values()
        return json.dumps([each for each in customers if (each["full_name"].lower(), each["date_of_birth"]) == wanted])

    def get_details_by_id(self, id: str) -> str:
        for table in TABLES:
            if id.startswith(table[0].upper()):
                return json.dumps(self.record(table, id))
        raise ToolError(f"Unknown ID format or type: {id}")

    def get_bills_for_customer(self, customer_id: str, limit: int = 12) -> str:
        return json.dumps(sorted(self.bills(customer_id), key=lambda bill: bill["issue_date"], reverse=True)[:limit])

    def get_data_usage(self, customer_id: str, line_id: str) -> str:
        line = self.line(customer_id, line_id)
        usage = {
            "line_id": line_id,
            "data_used_gb": str(line["data_used_gb"]),
            "data_limit_gb": str(self.plan(line)["data_limit_gb"]),
            "data_refueling_gb": str(line["data_refueling_gb"]),
            "cycle_end_date": _CYCLE_END,
        }
        return json.dumps(usage)

    def suspend_line(self, customer_id: str, line_id: str, reason: str) -> str:
        line = self.line(customer_id, line_id)
        if line["status"] != "Active":
            raise ToolError("Line must be active to suspend")
        line.update(status="Suspended", suspension_start_date=TODAY)
        return json.dumps({"message": "Line suspended successfully. $5/month holding fee will apply.", "line": line})

    def resume_line(self, customer_id: str, line_id: str) -> str:
        line = self.line(customer_id, line_id)
        if line["status"] not in ("Suspended", "Pending Activation"):
            raise ToolError("Line must be suspended to resume")
        line.update(status="Active", suspension_start_date=None)
        return json.dumps({"message": "Line resumed successfully", "line": line})

    def enable_roaming(self, customer_id: str, line_id: str) -> str:
        return _set_roaming(self.line(customer_id, line_id), True)

    def disable_roaming(self, customer_id: str, line_id: str) -> str:
        return _set_roaming(self.line(customer_id, line_id), False)

    def send_payment_request(self, customer_id: str, bill_id: str) -> str:
        if self.first_bill(customer_id, AWAITING_PAYMENT):
            raise ToolError("A bill is already awaiting payment for this customer")
        if bill_id not in self.record("customers", customer_id)["bill_ids"]:
            raise ToolError(f"Bill {bill_id} not found for customer {customer_id}")
        self.database.edit("bills", bill_id)["status"] = AWAITING_PAYMENT
        return f"Payment request sent to the customer for bill {bill_id}"

    def refuel_data(self, customer_id: str, line_id: str, gb_amount: float) -> str:
        line = self.line(customer_id, line_id)
        if gb_amount <= 0:
            raise ToolError("Refuel amount must be positive")
        price = self.plan(line)["data_refueling_price_per_gb"]
        charge = gb_amount * price
        line["data_refueling_gb"] += gb_amount
        # Upstream draws the id at random, which no replay could match.
        draft = self.first_bill(customer_id, "Draft") or self.add_bill(
            customer_id, f"B{next(self._drafts):08}", "2025-03", "Draft"
        )
        self.charge(draft["bill_id"], charge, f"Data refueling: {gb_amount} GB at ${price}/GB")
        outcome = {
            "message": f"Successfully added {gb_amount} GB of data for line {line_id} for ${charge:.2f}",
            "new_data_refueling_gb": str(line["data_refueling_gb"]),
            "charge": str(charge),
        }
        return json.dumps(outcome)

    # The rest are no tools: a model can call only what the domain's schemas name.

    def record(self, table: str, key: str) -> Record:
        """To read. An id that is not text is one more that is not found."""
        if not (isinstance(key, str) and (record := self.database.get(table, key))):
            raise ToolError(f"{table.removesuffix('s')} with ID {key} not found")
        return record

    def customer_with(self, phone_number: str) -> Record:
        for customer in self.database.table("customers").values():
            lines = (self.record("lines", line_id) for line_id in customer["line_ids"])
            if any(each["phone_number"] == phone_number for each in (customer, *lines)):
                return customer
        raise ToolError(f"Customer with phone number {phone_number} not found")

    def line(self, customer_id: str, line_id: str) -> Record:
        """One of the customer's lines, to change."""
        if line_id not in self.record("customers", customer_id)["line_ids"]:
            raise ToolError(f"Line {line_id} not found for customer {customer_id}")
        return self.database.edit("lines", line_id)

    def plan(self, line: Record) -> Record:
        return self.record("plans", line["plan_id"])

    def bills(self, customer_id: str) -> list[Record]:
        return [self.record("bills", bill_id) for bill_id in self.record("customers", customer_id)["bill_ids"]]

    def first_bill(self, customer_id: str, status: str) -> Record | None:
        return next((bill for bill in self.bills(customer_id) if bill["status"] == status), None)

    def add_bill(self, customer_id: str, bill_id: str, month: str, status: str) -> Record:
        """An empty bill for a month of 31 days."""
        bill = {
            "bill_id": bill_id,
            "customer_id": customer_id,
            "period_start": f"{month}-01",
            "period_end": f"{month}-31",
            "issue_date": f"{month}-01",
            "total_due": 0.0,
            "due_date": f"{month}-15",
            "line_items": [],
            "status": status,
        }
        self.database.put("bills", bill_id, bill)
        self.database.edit("customers", customer_id)["bill_ids"].append(bill_id)
        return bill

    def charge(self, bill_id: str, amount: float, description: str) -> None:
        bill = self.database.edit("bills", bill_id)
        bill["total_due"] += amount
        bill["line_items"].append({"description": description, "amount": amount, "date": TODAY, "item_type": "Charge"})


def _set_roaming(line: Record, enabled: bool) -> str:
    word = "enabled" if enabled else "disabled"
    if line["roaming_enabled"] == enabled:
        return f"Roaming was already {word}"
    line["roaming_enabled"] = enabled
    return f"Roaming {word} successfully"
