"""Apple's GPU, which torch.profiler does not record."""
