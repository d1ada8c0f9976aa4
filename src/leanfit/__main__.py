"""``python -m leanfit``."""

import sys

from leanfit.cli import main

if __name__ == "__main__":
    sys.exit(main())
