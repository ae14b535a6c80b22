"""Replays data sets through the monitor and scores the result."""
