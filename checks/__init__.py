"""What profdoctor knows: one folder for each vendor, and one for what they share."""
