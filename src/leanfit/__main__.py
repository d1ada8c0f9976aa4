"""``python -m leanfit``."""

from leanfit.cli import run

if __name__ == "__main__":
    run()
