"""Intake, the clock, the executor, and the one place that assembles a run."""
