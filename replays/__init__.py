"""Scenarios and study files that ship with the monitor."""
