"""Knows a signal when it sees one, in a line or in a home hub's records."""
