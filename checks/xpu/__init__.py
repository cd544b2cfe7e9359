"""Intel GPUs: torch, then Kineto, PTI, the Level Zero loader, its tracing layer, the driver."""
