"""Speed and accuracy of `vtspot spot` beside per-frame OCR, as whole processes in one run."""

import argparse
import json
import statistics
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from processes import measure_process, run_peer, run_spot
from rapidfuzz import fuzz
from rendered.catalog import SPLITS, list_clips
from rendered.footage import Footage
from rendered.metrics import read_cues, score_cues

from vtspot.apis import read_result
from vtspot.io.sources import VIDEO_SUFFIXES
from vtspot.io.text import normalize_text
from vtspot.structures import Track

PEER, REPEATS = "RapidOCR, every frame", 5
SUBTITLE_CLIP_COUNT = 12


def list_videos(*directories: Path) -> list[Path]:
    return [
        p
        for directory in directories
        for p in sorted(directory.iterdir())
        if p.suffix in VIDEO_SUFFIXES
    ]


def count_frames(results: Path) -> int:
    return sum(read_result(path).source.frame_count for path in results.glob("*.json"))


def score_results(gt_directory: Path, results: Path) -> dict[str, dict[str, float]]:
    command = ("-m", "vtspot", "eval", gt_directory, results, "--json", "--task")
    return {
        task: json.loads(measure_process(*command, task).stdout)
        for task in ("tracking", "spotting")
    }


def measure_scene_text(
    args: argparse.Namespace, models: dict[str, tuple], work_directory: Path
) -> None:
    gt_directory = args.data / "moving-stills"
    times: dict[str, list[float]] = {name: [] for name in (PEER, *models)}
    # A short run suffers more from a host's other load, so ours are repeated around the peer's.
    for repeat in range(REPEATS):
        if repeat == REPEATS // 2:
            times[PEER].append(run_peer(list_videos(gt_directory), "-o", work_directory / PEER))
        for name, options in models.items():
            cost = run_spot(
                list_videos(gt_directory), work_directory / name, "--level", "word", *options
            )
            times[name].append(cost.seconds)
    seconds = {name: statistics.median(elapsed) for name, elapsed in times.items()}
    points = {}
    for name, elapsed in seconds.items():
        rate, score = (
            count_frames(work_directory / name) / elapsed,
            score_results(gt_directory, work_directory / name),
        )
        figures = [
            f"{task} {key} {score[task][key]:.1%}" for task in score for key in ("idf1", "mota")
        ]
        print(
            f"{name}: {rate:.1f} frames/s, {max(seconds.values()) / elapsed:.1f}x,",
            *figures,
            f"(seconds: {', '.join(f'{each:.1f}' for each in times[name])})",
            flush=True,
        )
        points[name] = (rate, 100 * score["spotting"]["idf1"])
    if args.plot:
        plot_tradeoff(points, args.plot)


def plot_tradeoff(points: dict[str, tuple[float, float]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((6, 3.4), layout="constrained")
    axes = figure.subplots()
    for row, (name, point) in enumerate(points.items()):
        axes.plot(*point, "o", markersize=9)
        offset = (0, -17 if row % 2 else 9)  # Neighbours' labels would touch.
        axes.annotate(name, point, offset, textcoords="offset points", ha="center")
    axes.set(xscale="log", xlim=(0.6, 300), ylim=(0, 80))
    axes.set(xlabel="Frames a second, whole process", ylabel="Spotting IDF1")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    figure.savefig(path, dpi=110)


def measure_real_speed(
    args: argparse.Namespace, models: dict[str, tuple], work_directory: Path
) -> None:
    for directory in ("subtitles", "clips"):
        inputs = list_videos(args.data / directory)
        peer_seconds = run_peer(inputs, "--step", args.step)
        for name, options in models.items():
            output = work_directory / f"{name} {directory}"
            seconds = run_spot(inputs, output, *options).seconds
            summary = (
                f"{count_frames(output)} frames in {seconds:.1f} s, the peer {peer_seconds:.0f} s"
            )
            print(f"{directory}, {name}: {summary}: {peer_seconds / seconds:.1f}x", flush=True)


def measure_subtitle_speed(
    args: argparse.Namespace, models: dict[str, tuple], work_directory: Path
) -> None:
    specs = list_clips(SPLITS["report"], "plain", SUBTITLE_CLIP_COUNT)
    inputs = [spec.save_clip(Footage(args.data), work_directory) for spec in specs]
    tool = Path(__file__).with_name("subtitle_tool.py")
    costs = {
        "decoding": measure_process(tool, *inputs),
        "subtitle-tool": measure_process(tool, *inputs, "-o", work_directory / "subtitle-tool"),
        "ppocr": run_spot(inputs, work_directory / "ppocr", *models["ppocr"], "--format", "srt"),
    }
    for name, cost in costs.items():
        counts: Counter[str] = Counter()
        for path in (work_directory / name).glob("*.srt"):
            ground_truth = json.loads((work_directory / f"{path.stem}.json").read_text())
            counts += score_cues(ground_truth["cues"], read_cues(path)).counts
        print(f"{name}: {cost.seconds:.1f} s, {cost.cpu_seconds:.1f} s of CPU", dict(counts))


def has_line(tracks: list[Track], line: Track) -> bool:
    """Whether a track at the same time holds the line's text, or nearly."""
    text = normalize_text(line.text)
    concurrent_texts = (
        normalize_text(each.text)
        for each in tracks
        if each.start < line.end and line.start < each.end
    )
    return any(
        (fuzz.partial_ratio if len(other) > len(text) else fuzz.ratio)(text, other) >= 75
        for other in concurrent_texts
    )


def measure_real_recall(
    args: argparse.Namespace, models: dict[str, tuple], work_directory: Path
) -> None:
    inputs = list_videos(args.data / "subtitles", args.data / "clips")
    options = models["ppocr"] + (("--end", args.seconds) if args.seconds else ())
    run_spot(inputs, work_directory / "default", *options)
    run_spot(inputs, work_directory / "every", *options, "--every-frame")
    match_count = total = 0
    for path in sorted((work_directory / "every").glob("*.json")):
        tracks = read_result(work_directory / "default" / path.name).tracks
        lines = [
            line
            for line in read_result(path).tracks
            if sum(span.end - span.start for span in line.spans) >= 0.199
        ]
        missed = [line.text for line in lines if not has_line(tracks, line)]
        match_count, total = match_count + len(lines) - len(missed), total + len(lines)
        print(f"{path.stem}: {len(lines) - len(missed)} of {len(lines)}", *map(repr, missed))
    print(
        f"The default finds {match_count} of every-frame's {total} lines: {match_count / total:.1%}"
    )


def main() -> None:
    parts = {
        "moving-stills": measure_scene_text,
        "subtitle-speed": measure_subtitle_speed,
        "real-speed": measure_real_speed,
        "real-recall": measure_real_recall,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds moving-stills/, subtitles/ and clips/")
    parser.add_argument("weights", type=Path, help="PP-OCR's directory")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument(
        "--step", type=int, default=100, help="real-speed: the peer reads one frame in so many"
    )
    parser.add_argument(
        "--seconds", type=float, help="real-recall: how much of each video (default: all)"
    )
    parser.add_argument("--plot", type=Path, help="where to draw speed against accuracy")
    args = parser.parse_args()
    models = {
        "ppocr": ("--model", "ppocr", "--weights", args.weights),
        "builtin": ("--model", "builtin"),
    }
    with TemporaryDirectory() as work_directory:
        for part in args.only:
            parts[part](args, models, Path(work_directory))


if __name__ == "__main__":
    main()
