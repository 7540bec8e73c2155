"""The telecom domain: a carrier that the agent works on, and a phone that only the user holds."""
