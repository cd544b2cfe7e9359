"""Find evidence in a snapshot: messages, tables and kernel counts."""
