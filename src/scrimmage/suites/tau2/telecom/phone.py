"""The user's phone: its settings, its surroundings, and the service that follows from them."""

from scrimmage.suites.tau.database import Database, Record, copied

TABLE = "phone"
TECHNOLOGIES = {"4g_5g_preferred": "5G", "4g_only": "4G", "3g_only": "3G", "2g_only": "2G"}
"""By network mode."""
_MEGABITS = {"2G": 0.25, "3G": 3, "4G": 55, "5G": 275}
_SIGNAL_FACTORS = {"poor": 0.2, "fair": 0.5, "good": 0.8, "excellent": 1}
_GRADES_BELOW = {1: "Very Poor", 5: "Poor", 25: "Fair", 100: "Good"}


def initial_records(device: Record) -> dict[str, Record]:
    """The data file's device with the fields that it leaves out, and surroundings in which all is well."""
    apn = device["active_apn_settings"] | {"reset_at_reboot": False, "mms_proxy": None, "mms_port": None}
    return {
        "device": device | {"active_apn_settings": apn, "wifi_ssid": None, "vpn_details": None},
        "surroundings": {
            **dict.fromkeys(("name", "phone_number", "payment_request")),
            **dict.fromkeys(("is_abroad", "roaming_allowed", "mobile_data_usage_exceeded"), False),
            "line_active": True,
            "signal_strength": {"2G": "poor", "3G": "fair", "4G": "good", "5G": "excellent"},
        },
    }


def grade(speed: float) -> str:
    return next((name for limit, name in _GRADES_BELOW.items() if speed < limit), "Excellent")


class Phone:
    def __init__(self, database: Database) -> None:
        self.device = database.edit(TABLE, "device")
        self.surroundings = database.edit(TABLE, "surroundings")
        self.default_apn: Record = copied(self.apn)
        self.vpn_performance = "excellent"
        """Of the next connection."""

    @property
    def apn(self) -> Record:
        settings: Record = self.device["active_apn_settings"]
        return settings

    @property
    def sim_status(self) -> str:
        return "missing" if self.device["sim_card_missing"] else str(self.device["sim_card_status"])

    def search(self) -> None:
        """Looks for a network. Until something does, the phone shows what it found last."""
        device = self.device
        is_cut_off = device["airplane_mode"] or self.apn["apn_name"] == "broken" or not self.surroundings["line_active"]
        if is_cut_off or self.sim_status != "active":
            status, technology, signal = "no_service", "none", "none"
        else:
            technology = TECHNOLOGIES[device["network_mode_preference"]]
            status, signal = "connected", self.surroundings["signal_strength"][technology]
        device.update(
            network_connection_status=status, network_technology_connected=technology, network_signal_strength=signal
        )

    def change(self, **settings: object) -> None:
        """Changes settings after which the phone looks for a network."""
        self.device.update(settings)
        if settings.get("airplane_mode"):
            self.disconnect_vpn()
        self.search()

    def connect_vpn(self) -> None:
        details = {"server_address": "192.168.1.1", "protocol": "OpenVPN", "server_performance": self.vpn_performance}
        self.device.update(vpn_connected=True, vpn_details=details)

    def disconnect_vpn(self) -> None:
        self.device.update(vpn_connected=False, vpn_details=None)

    def data_works(self) -> bool:
        device, around = self.device, self.surroundings
        has_signal = not device["airplane_mode"] and device["network_signal_strength"] != "none"
        may_roam = not around["is_abroad"] or (device["roaming_enabled"] and around["roaming_allowed"])
        return bool(has_signal and may_roam and device["data_enabled"] and not around["mobile_data_usage_exceeded"])

    def speed(self) -> float | None:
        """In megabits a second."""
        if not self.data_works():
            return None
        device = self.device
        factor = 0.1 if device["vpn_connected"] and device["vpn_details"]["server_performance"] == "poor" else 1.0
        if device["data_saver_mode"]:
            factor *= 0.2
        megabits, signal = _MEGABITS[device["network_technology_connected"]], device["network_signal_strength"]
        return round(megabits * _SIGNAL_FACTORS[signal] * factor, 2)

    def mms_works(self) -> bool:
        device, allowed = self.device, self.device["app_statuses"]["messaging"]["permissions"]
        goes_over_wifi = device["wifi_calling_enabled"] and device["wifi_calling_mms_over_wifi"]
        has_network = self.data_works() and device["network_technology_connected"] != "2G" and not goes_over_wifi
        return bool(has_network and self.apn["mmsc_url"] is not None and allowed["sms"] and allowed["storage"])
