"""One file for each command, and the Python API. A workflow calls the steps in their order."""
