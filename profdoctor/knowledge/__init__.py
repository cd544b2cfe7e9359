"""What checks and backends are made of, and how they are loaded."""
