"""Models: wire formats, providers, retries, prices, the embedded model and a scripted one."""
