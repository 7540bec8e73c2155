"""Coding: one program, written, reviewed and run together."""
