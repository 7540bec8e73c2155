"""tau2-bench: its airline, retail and telecom domains. Tools that tau-bench also has are inherited from `tau`."""
