"""Measurements of speed, memory and calls."""
