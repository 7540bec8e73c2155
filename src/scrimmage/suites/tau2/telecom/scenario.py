"""A carrier and a phone together: keeping them in step, the faults that tasks start with, and the final assertions.

Tasks name these methods. No model can call them.
"""

from scrimmage.suites.tau.database import Database, Record
from scrimmage.suites.tau2.telecom.carrier import AWAITING_PAYMENT, TODAY, CarrierTools
from scrimmage.suites.tau2.telecom.phone import Phone, grade


class TelecomScenario:
    def __init__(self, database: Database) -> None:
        self.carrier, self.phone = CarrierTools(database), Phone(database)
        self._database = database
        self._account: tuple[str, Record] | None = None
        """The id of the phone's customer, and its line."""

    def sync(self) -> None:
        """Tells the phone of its line and its bills, and the carrier of a payment. It does not look for a network."""
        carrier, around = self.carrier, self.phone.surroundings
        if self._account is None:
            return
        customer_id, line = self._account
        allowance = carrier.plan(line)["data_limit_gb"] + line["data_refueling_gb"]
        around.update(
            line_active=line["status"] == "Active",
            roaming_allowed=line["roaming_enabled"],
            mobile_data_usage_exceeded=line["data_used_gb"] >= allowance,
        )
        if (request := around["payment_request"]) and request["paid"]:
            self._database.edit("bills", request["bill_id"])["status"] = "Paid"
            around["payment_request"] = None
        bill = carrier.first_bill(customer_id, AWAITING_PAYMENT)
        if bill and not around["payment_request"]:
            around["payment_request"] = {"bill_id": bill["bill_id"], "amount_due": bill["total_due"], "paid": False}

    def set_user_info(self, name: str, phone_number: str) -> None:
        self.phone.surroundings.update(name=name, phone_number=phone_number)
        line = next(line for line in self._database.table("lines").values() if line["phone_number"] == phone_number)
        self._account = (
            self.carrier.customer_with(phone_number)["customer_id"],
            self._database.edit("lines", line["line_id"]),
        )

    def set_user_location(self, abroad: bool) -> None:
        self.phone.surroundings["is_abroad"] = abroad

    def turn_airplane_mode_on(self) -> None:
        self.phone.change(airplane_mode=True)

    def turn_data_off(self) -> None:
        self.phone.change(data_enabled=False)

    def turn_roaming_on(self) -> None:
        self.phone.change(roaming_enabled=True)

    def turn_roaming_off(self) -> None:
        self.phone.change(roaming_enabled=False)

    def turn_data_saver_mode_on(self) -> None:
        self.phone.device["data_saver_mode"] = True

    def set_wifi_calling(self, enabled: bool, mms_over_wifi: bool) -> None:
        self.phone.device.update(wifi_calling_enabled=enabled, wifi_calling_mms_over_wifi=mms_over_wifi)

    def unseat_sim_card(self) -> None:
        self.phone.change(sim_card_missing=True)

    def lock_sim_card(self, mode: str) -> None:
        self.phone.change(sim_card_status=f"locked_{mode}")

    def break_apn_settings(self) -> None:
        self.phone.apn["apn_name"] = "broken"
        self.phone.search()

    def break_apn_mms_setting(self) -> None:
        self.phone.apn["mmsc_url"] = None

    def remove_app_permission(self, app_name: str, permission: str) -> None:
        self.phone.device["app_statuses"][app_name]["permissions"][permission] = False

    def break_vpn(self) -> None:
        self.phone.vpn_performance = "poor"
        self.phone.connect_vpn()

    def simulate_network_search(self) -> None:
        self.phone.search()

    def set_data_usage(self, customer_id: str, line_id: str, data_used_gb: float) -> None:
        self.carrier.line(customer_id, line_id)["data_used_gb"] = data_used_gb

    def suspend_line_for_overdue_bill(
        self, customer_id: str, line_id: str, new_bill_id: str, contract_ended: bool
    ) -> None:
        line = self.carrier.line(customer_id, line_id)
        self.carrier.add_bill(customer_id, new_bill_id, "2025-01", "Overdue")
        self.carrier.charge(new_bill_id, self.carrier.plan(line)["price_per_month"], f"Charge for line {line_id}")
        line.update(status="Suspended", suspension_start_date=TODAY)
        if contract_ended:
            line["contract_end_date"] = "2025-01-31"

    def assert_service_status(self, expected_status: str) -> bool:
        return bool(self.phone.device["network_connection_status"] == expected_status)

    def assert_mobile_data_status(self, expected_status: bool) -> bool:
        return self.phone.data_works() == expected_status

    def assert_can_send_mms(self, expected_status: bool) -> bool:
        return self.phone.mms_works() == expected_status

    def assert_internet_speed(self, expected_speed: float, expected_desc: str) -> bool:
        speed = self.phone.speed() or 0
        return speed >= expected_speed and grade(speed).lower() == expected_desc.lower()

    def assert_data_refueling_amount(self, customer_id: str, line_id: str, expected_amount: float) -> bool:
        return bool(abs(self.carrier.line(customer_id, line_id)["data_refueling_gb"] - expected_amount) < 1e-6)

    def assert_no_overdue_bill(self, overdue_bill_id: str) -> bool:
        bill = self._database.get("bills", overdue_bill_id)
        return bill is None or bill["status"] == "Paid"
