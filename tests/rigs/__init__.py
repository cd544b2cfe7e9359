"""Real vendor stacks on stand-in drivers. `python -m tests.rigs.build` makes them in .rigs/."""
