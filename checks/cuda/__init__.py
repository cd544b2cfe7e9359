"""NVIDIA GPUs: Kineto, CUPTI and the driver."""
