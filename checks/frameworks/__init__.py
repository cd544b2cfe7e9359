"""Frameworks and servers that start the profiler for their users."""
