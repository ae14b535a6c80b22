"""A proactive-safety monitor."""
