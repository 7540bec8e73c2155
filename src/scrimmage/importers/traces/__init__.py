"""Traces: the spans of OpenTelemetry, LangSmith and Langfuse."""
