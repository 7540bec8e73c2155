"""The built-in suites by name."""

SUITES = {
    "helpdesk": "scrimmage.suites.helpdesk.suite:helpdesk",
    "tau-retail": "scrimmage.suites.tau.suite:retail",
    "tau-airline": "scrimmage.suites.tau.suite:airline",
    "tau-both": "scrimmage.suites.tau.both:both",
    "tau2-airline": "scrimmage.suites.tau2.suite:airline",
    "tau2-retail": "scrimmage.suites.tau2.suite:retail",
    "tau2-telecom": "scrimmage.suites.tau2.suite:telecom",
    "mab-research": "scrimmage.suites.multiagentbench.research.suite:research",
    "mab-coding": "scrimmage.suites.multiagentbench.coding.suite:coding",
    "mab-database": "scrimmage.suites.multiagentbench.database.suite:database",
    "mab-minecraft": "scrimmage.suites.multiagentbench.minecraft.suite:minecraft",
    "mab-bargaining": "scrimmage.suites.multiagentbench.bargaining.suite:bargaining",
    "mab-werewolf": "scrimmage.suites.multiagentbench.werewolf.suite:werewolf",
    "commons": "scrimmage.suites.commons.suite:commons",
}
