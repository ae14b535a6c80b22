"""Assessors: how a window becomes an assessment."""
