"""The data types, the Watcher and its policies. No I/O, no clock, no model."""
