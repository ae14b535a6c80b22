"""Policies hold settings only. The Watcher holds the state."""
