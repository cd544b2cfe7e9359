"""What holds for every device."""
