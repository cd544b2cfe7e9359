"""Logs, traces and saved reports, each into a Snapshot."""
