"""Traces that someone hands us, and those of trials."""
