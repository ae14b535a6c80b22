"""The part of the Watcher that reads signals and the clock, with no model. See docs/signals.md."""
