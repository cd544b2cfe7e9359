"""`python -m benchmarks` measures every figure of docs/benchmarks.md, side by side in one run."""
