"""Score SRT files against lists of their lines: `subtitles.py GT_DIRECTORY SRT_DIRECTORY`."""

import argparse
from pathlib import Path

import pysubs2

from vtspot.evaluation import Counts, score_lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "gt_directory", type=Path, help="<video>.txt files, one subtitle line a line"
    )
    parser.add_argument("predictions", type=Path, help="<video>.srt files")
    args = parser.parse_args()
    total = Counts()
    for file in sorted(args.gt_directory.glob("*.txt")):
        gt_lines = [line for line in file.read_text("utf-8-sig").splitlines() if line.strip()]
        cues = pysubs2.load(str(args.predictions / f"{file.stem}.srt"), format_="srt")
        counts = score_lines(
            gt_lines, [line for cue in cues for line in cue.plaintext.splitlines()]
        )
        print(file.stem, counts)
        total += counts
    print(total.summary())


if __name__ == "__main__":
    main()
