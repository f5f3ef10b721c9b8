"""What the examples share: where their data lie, and where their plots go."""

import argparse
import sys
from pathlib import Path

from stanchion.client import Plot

DATA = Path(__file__).parent / "data"

_parser = argparse.ArgumentParser(description="Runs against the service at STANCHION_URL, or at 127.0.0.1:8000.")
_parser.add_argument("--out", type=Path, default=Path("plots", Path(sys.argv[0]).stem), help="the folder for plots")
_parser.add_argument("--format", choices=["png", "svg", "json"], default="png")
_parser.add_argument("--small", action="store_true", help="less data and fewer resamples, for a quick run")
_arguments = _parser.parse_args()
_arguments.out.mkdir(parents=True, exist_ok=True)

OUT: Path = _arguments.out
SMALL: bool = _arguments.small


def save(name: str, plot: Plot) -> None:
    """In a notebook, a plot shows itself."""
    print(plot.save(OUT / f"{name}.{_arguments.format}"))
