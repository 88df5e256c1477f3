"""Write the "full" lexicon of a prepared test split: every text that its ground truth scores."""

import argparse
from pathlib import Path

from vtspot.cli.tools import run_tool
from vtspot.evaluation.images import IMAGE_RULES, collect_lexicon
from vtspot.io.files import write_atomically
from vtspot.io.prepared import load_prepared


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", type=Path, help="the output of `vtspot convert`")
    parser.add_argument("output", type=Path, help="a text file, with one entry per line")
    parser.add_argument("--rules", choices=IMAGE_RULES, default="end-to-end")
    args = parser.parse_args()
    words = collect_lexicon((sample.truth for sample in load_prepared(args.split)), args.rules)
    with write_atomically(args.output) as path:
        path.write_text("".join(f"{word}\n" for word in words), "utf-8")
    print(f"{args.output}: {len(words)} entries")


if __name__ == "__main__":
    run_tool(main)
