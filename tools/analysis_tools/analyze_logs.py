"""Plot losses and validation scores, or summarize iteration times, from training logs."""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, median

from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from vtspot.cli.tools import run_tool
from vtspot.errors import InputError, UsageError
from vtspot.io.annotations.files import open_file
from vtspot.io.files import write_atomically

#: Each logged key's value by iteration.
type Curves = dict[str, dict[int, float]]


def read_records(path: Path) -> Iterator[dict]:
    lines = open_file(path).read_lines()
    for number, line in lines:
        try:
            yield dict(json.loads(line))
        except (ValueError, TypeError) as error:
            # A killed or running process may leave its last line incomplete.
            if number != lines[-1][0] or number == 1:
                raise InputError(path, f"line {number} is not a JSON object") from error


def read_curves(source: Path) -> Curves:
    """Read a scalars.json, or all those of a work directory. A resumed run replaces its overlap."""
    paths = sorted(source.glob("**/vis_data/scalars.json")) if source.is_dir() else [source]
    if len({path.parents[2] for path in paths if source.is_dir()}) > 1:
        raise InputError(source, "holds several work directories; name each of them")
    curves: Curves = defaultdict(dict)
    for path in paths:
        iteration = None
        for record in read_records(path):
            # A validation record has no iteration, and a test run has only such records.
            iteration = record.get("iter", iteration)
            if iteration is None:
                continue
            for key, value in record.items():
                if "iter" in record or key not in ("time", "data_time"):
                    curves[key][iteration] = value
    if not curves:
        raise InputError(source, "holds no training log (vis_data/scalars.json)")
    return dict(curves)


def plot_curves(args: argparse.Namespace) -> None:
    if args.out.suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise UsageError(f"--out {args.out} must end in .png, .svg or .pdf")
    if args.legend and len(args.legend) != len(args.logs):
        raise UsageError(f"--legend needs {len(args.logs)} names, one for each log")
    figure = Figure((7, 1 + 2.5 * len(args.keys)), layout="constrained")
    axes = figure.subplots(len(args.keys), sharex=True, squeeze=False)[:, 0]
    for source, label in zip(args.logs, args.legend or map(str, args.logs)):
        curves = read_curves(source)
        for axis, key in zip(axes, args.keys):
            if key not in curves:
                raise InputError(source, f"has no {key}; its keys are {', '.join(curves)}")
            iterations, values = zip(*sorted(curves[key].items()))
            axis.plot(iterations, values, marker="." if len(values) < 50 else "", label=label)
            axis.set_ylabel(key)
            axis.grid(alpha=0.3)
    axes[0].legend()
    axes[-1].set_xlabel("iteration")
    with write_atomically(args.out) as path:
        figure.savefig(path, dpi=150)
    print(f"Wrote {args.out}")


def print_training_time(args: argparse.Namespace) -> None:
    for source in args.logs:
        curves = read_curves(source)
        times = curves["time"]
        loading_time = fmean(curves["data_time"][iteration] for iteration in times)
        print(
            f"{source}: {fmean(times.values()):.3f} s per iteration (median "
            f"{median(times.values()):.3f} s), of which {loading_time:.3f} s is data loading"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    plot = commands.add_parser("plot_curve", help="plot logged values against the iteration")
    plot.set_defaults(run=plot_curves)
    timing = commands.add_parser("cal_train_time", help="print the time per iteration")
    timing.set_defaults(run=print_training_time)
    for command in (plot, timing):
        command.add_argument("logs", type=Path, nargs="+", help="work directories or scalars.json")
    plot.add_argument("--keys", nargs="+", default=["loss"], help="such as loss lr spotting/f")
    plot.add_argument("--legend", nargs="+", help="a name for each log")
    plot.add_argument("--out", type=Path, default=Path("outputs/curves.png"))
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    run_tool(main)
