"""The tools that open traces."""
