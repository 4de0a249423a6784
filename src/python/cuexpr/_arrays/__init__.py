"""Calls on plain arrays, with one adapter for each array library."""
