import os
import sys

# `python -m` puts the working folder first, where a file such as logging.py would break us too.
if sys.path and os.path.realpath(sys.path[0]) == os.path.realpath(os.curdir):
    del sys.path[0]

from .cli import main

main()
