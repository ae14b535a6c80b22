"""Notifications: a message, and the senders that take it to a target. The runtime decides when."""
