"""Scenarios, and the recording of a run as one."""
