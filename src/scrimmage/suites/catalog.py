"""The built-in suites by name."""

SUITES = {
    "helpdesk": "scrimmage.suites.helpdesk.suite:helpdesk",
    "tau-retail": "scrimmage.suites.tau.suite:retail",
    "tau-airline": "scrimmage.suites.tau.suite:airline",
}
