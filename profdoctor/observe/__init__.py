"""Take stock of the target and hold trials. The only code that starts processes."""
