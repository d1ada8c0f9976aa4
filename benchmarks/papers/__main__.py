"""Reproduce both papers: print Markdown tables, and write results and figures to a folder."""

import argparse
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.papers import fronts, hatanaka, pittman, smoothers
from benchmarks.papers.results import Results

PAPERS = {"pittman": pittman.reproduce, "hatanaka": hatanaka.reproduce}
METHODS = [*smoothers.METHODS, *fronts.METHODS]


def main(words: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.papers", description=__doc__)
    parser.add_argument("--paper", choices=PAPERS, help="this paper alone")
    parser.add_argument(
        "--only",
        nargs="*",
        choices=METHODS,
        default=METHODS,
        metavar="METHOD",
        help=f"run these, and read the others' results from the folder: {', '.join(METHODS)}",
    )
    parser.add_argument("--quick", action="store_true", help="a few short runs, kept in quick/")
    parser.add_argument(
        "--output", type=Path, default="build/papers", help="the folder (default: %(default)s)"
    )
    options = parser.parse_args(words)
    folder = options.output / "quick" if options.quick else options.output
    folder.mkdir(parents=True, exist_ok=True)
    with threadpool_limits(1):
        for paper in [options.paper] if options.paper else PAPERS:
            PAPERS[paper](Results(folder, options.only), options.quick)


if __name__ == "__main__":
    main()
