"""The SQLite journal: alerts with their evidence, and what else happened."""
