"""The simulated user's tools. Scores are comparable only while the wording is tau2-bench's.

A refusal is an ordinary result, even when it starts with `Error.`, so it does not count towards the limit on errors.
"""

from typing import Literal

from pydantic import ConfigDict, TypeAdapter, with_config
from typing_extensions import TypedDict

from scrimmage.suites.tau.database import Record, copied
from scrimmage.suites.tau2.records import built
from scrimmage.suites.tau2.telecom.phone import TECHNOLOGIES, Phone, grade

_PERMISSIONS = ["sms", "storage", "phone", "network"]
_SIGNALS = {
    "none": "📵 No Signal",
    "poor": "📶¹ Poor",
    "fair": "📶² Fair",
    "good": "📶³ Good",
    "excellent": "📶⁴ Excellent",
}
_SPEEDS = {
    "Very Poor": "very slow. Basic web browsing might be difficult.",
    "Poor": "slow. Web browsing may be sluggish, streaming difficult.",
    "Fair": "okay for web browsing and some standard definition streaming.",
    "Good": "good for most activities, including HD streaming.",
    "Excellent": "very fast.",
}
_SIM_CARDS = {
    "active": "Your SIM card is active and working.",
    "missing": "No SIM card detected in the phone.",
    "locked_pin": "The SIM card is locked with a PIN code.",
}


@with_config(ConfigDict(extra="forbid"))
class _ApnSettings(TypedDict, total=False):
    apn_name: Literal["internet", "broken"]
    reset_at_reboot: bool
    mms_apn: str | None
    mmsc_url: str | None
    mms_proxy: str | None
    mms_port: int | None


_APN = TypeAdapter(_ApnSettings)


class PhoneTools:
    def __init__(self, phone: Phone) -> None:
        self._phone, self._device = phone, phone.device

    def check_status_bar(self) -> str:
        device = self._device
        marks = ["✈️ Airplane Mode"] if device["airplane_mode"] else self._network_marks()
        marks += ["🔒 VPN Connected"] if device["vpn_connected"] else []
        return "Status Bar: " + " | ".join([*marks, f"🔋 {device['battery_level']}%"])

    def check_network_status(self) -> str:
        device = self._device
        facts = {
            "Airplane Mode": _on(device["airplane_mode"]),
            "SIM Card Status": self._phone.sim_status,
            "Cellular Connection": device["network_connection_status"],
            "Cellular Signal": device["network_signal_strength"],
            "Cellular Network Type": device["network_technology_connected"],
            "Mobile Data Enabled": _yes(device["data_enabled"]),
            "Data Roaming Enabled": _yes(device["roaming_enabled"]),
            "Wi-Fi Radio": _on(device["wifi_enabled"]),
            "Wi-Fi Connected": _yes(device["wifi_connected"]),
        }
        return "\n".join(f"{name}: {value}" for name, value in facts.items())

    def check_network_mode_preference(self) -> str:
        return f"Network Mode Preference: {self._device['network_mode_preference']}"

    def check_sim_status(self) -> str:
        return _SIM_CARDS[self._phone.sim_status]

    def check_data_restriction_status(self) -> str:
        return f"Data Saver mode is {'ON (limits data usage)' if self._device['data_saver_mode'] else 'OFF'}."

    def check_apn_settings(self) -> str:
        apn = self._phone.apn
        return (
            f"Current APN Name: {apn['apn_name']}\nMMSC URL (for picture messages): {apn['mmsc_url'] or 'Not Set'}\n"
            "(These are technical settings, usually best left unchanged.)"
        )

    def check_wifi_status(self) -> str:
        return f"Wi-Fi is {'ON but not connected to any network' if self._device['wifi_enabled'] else 'turned OFF'}."

    def check_wifi_calling_status(self) -> str:
        return f"Wi-Fi Calling is currently turned {_on(self._device['wifi_calling_enabled'])}."

    def check_vpn_status(self) -> str:
        if not (details := self._device["vpn_details"]):
            return "VPN is turned OFF."
        level = details["server_performance"]
        leaked_enum = f"<PerformanceLevel.{level.upper()}: {level!r}>"
        return f"VPN is ON and connected. Details: {str(details).replace(repr(level), leaked_enum)}"

    def check_installed_apps(self) -> str:
        return f"The following apps are installed on the phone: {', '.join(self._device['app_statuses'])}"

    def check_app_status(self, app_name: str) -> str:
        if app_name not in self._device["app_statuses"]:
            return f"App '{app_name}' not found on this phone."
        listed = "".join(f"\n   - {permission}" for permission in self._granted(app_name))
        return f"Status for App: {app_name}\n - Permissions Granted:{listed}"

    def check_app_permissions(self, app_name: str) -> str:
        if app_name not in self._device["app_statuses"]:
            return f"App '{app_name}' not found on this phone."
        return f"App '{app_name}' has permission for: {', '.join(self._granted(app_name))}."

    def check_payment_request(self) -> str:
        if not (request := self._phone.surroundings["payment_request"]):
            return "No payment request has been made."
        return f"You have a payment request for bill {request['bill_id']} of {request['amount_due']} USD."

    def run_speed_test(self) -> str:
        if (speed := self._phone.speed()) is None:
            return "Speed test failed: No Connection."
        return f"Speed Test Result: {speed:.2f} Mbps ({grade(speed)}). Connection is {_SPEEDS[grade(speed)]}"

    def can_send_mms(self) -> str:
        return f"Your messaging app {'can' if self._phone.mms_works() else 'cannot'} send MMS messages."

    def toggle_airplane_mode(self) -> str:
        return self._toggle("airplane_mode", "Airplane Mode", searches=True)

    def toggle_data(self) -> str:
        return self._toggle("data_enabled", "Mobile Data", searches=True)

    def toggle_roaming(self) -> str:
        return self._toggle("roaming_enabled", "Data Roaming", searches=True)

    def toggle_data_saver_mode(self) -> str:
        return self._toggle("data_saver_mode", "Data Saver Mode", searches=False)

    def toggle_wifi_calling(self) -> str:
        return self._toggle("wifi_calling_enabled", "Wi-Fi Calling", searches=False)

    def toggle_wifi(self) -> str:
        if self._device["airplane_mode"]:
            return self._with_bar("Cannot change Wi-Fi settings while Airplane Mode is ON.")
        return self._toggle("wifi_enabled", "Wi-Fi", searches=False)

    def set_network_mode_preference(self, mode: str) -> str:
        if not (isinstance(mode, str) and mode in TECHNOLOGIES):
            choice = f"Please use one of: {', '.join(TECHNOLOGIES)}"
            return self._with_bar(f"Failed to set network mode: '{mode}' is not a valid option. {choice}")
        self._phone.change(network_mode_preference=mode)
        return self._with_bar(f"Preferred Network Mode set to: {mode}")

    def reseat_sim_card(self) -> str:
        self._phone.change(sim_card_missing=False)
        return self._with_bar("SIM card re-seated successfully.")

    def set_apn_settings(self, apn_settings: Record) -> str:
        self._phone.change(active_apn_settings=self._phone.default_apn | built(_APN, "APN settings", apn_settings))
        return self._with_bar(f"APN settings set to: {self._phone.apn['apn_name']}")

    def reset_apn_settings(self) -> str:
        self._phone.apn["reset_at_reboot"] = True
        self._phone.search()
        return self._with_bar("APN settings will reset at reboot.")

    def reboot_device(self) -> str:
        text = "Restarting network services..."
        if self._phone.apn["reset_at_reboot"]:
            self._device["active_apn_settings"] = copied(self._phone.default_apn)
            text = f"Resetting APN settings...\n{text}"
        self._phone.search()
        return self._with_bar(text)

    def connect_vpn(self) -> str:
        if self._device["vpn_connected"]:
            return "VPN already connected."
        self._phone.connect_vpn()
        return self._with_bar("VPN connected successfully.")

    def disconnect_vpn(self) -> str:
        if not self._device["vpn_connected"]:
            return self._with_bar("No active VPN connection to disconnect.")
        self._phone.disconnect_vpn()
        return self._with_bar("VPN disconnected successfully.")

    def grant_app_permission(self, app_name: str, permission: str) -> str:
        permission = permission.lower()
        if app_name not in self._device["app_statuses"]:
            return self._with_bar(f"Error. App '{app_name}' not found. Cannot grant permission.")
        if permission not in _PERMISSIONS:
            choice = f"available permissions: {_PERMISSIONS}"
            return self._with_bar(f"Error. Permission '{permission}' not tracked for app '{app_name}', {choice}")
        self._device["app_statuses"][app_name]["permissions"][permission] = True
        return self._with_bar(f"Success. Permission '{permission}' granted to app '{app_name}'.")

    def make_payment(self) -> str:
        if not (request := self._phone.surroundings["payment_request"]):
            return "You do not have a payment request."
        request["paid"] = True
        return f"Payment of {request['amount_due']} USD has been made for bill {request['bill_id']}."

    def _toggle(self, setting: str, label: str, *, searches: bool) -> str:
        change = self._phone.change if searches else self._device.update
        change(**{setting: not self._device[setting]})
        return self._with_bar(f"{label} is now {_on(self._device[setting])}.")

    def _with_bar(self, text: str) -> str:
        return f"{text}\n{self.check_status_bar()}"

    def _network_marks(self) -> list[str]:
        device = self._device
        signal, technology = _SIGNALS[device["network_signal_strength"]], device["network_technology_connected"]
        if technology == "none":
            return [signal, "📵 Data Disabled"]
        if not device["data_enabled"]:
            return [signal, technology, "📵 Data Disabled"]
        return [signal, technology, "📱 Data Enabled", *(["🔽 Data Saver"] if device["data_saver_mode"] else [])]

    def _granted(self, app_name: str) -> list[str]:
        return [name for name in _PERMISSIONS if self._device["app_statuses"][app_name]["permissions"][name]]


def _on(flag: bool) -> str:
    return "ON" if flag else "OFF"


def _yes(flag: bool) -> str:
    return "Yes" if flag else "No"
