"""Prepare the training data of the shipped models. See docs/training-shipped-models.md."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from vtspot.cli.tools import run_tool
from vtspot.datasets.preparation import derived, materials
from vtspot.datasets.preparation.photos import (
    Photo,
    encode_image,
    is_validation,
    load_photo,
    orient_photo,
    write_photos,
)
from vtspot.errors import InputError
from vtspot.io.annotations import read_annotations
from vtspot.io.convert import prepare_split
from vtspot.io.prepared import load_prepared
from vtspot.io.word_crops import write_word_crops

SOURCES = {"totaltext": "Total-Text", "icdar2015": "ICDAR 2015", "mlt17": "MLT 2017"}
# Many of its photographs are stored on their side.
SIDEWAYS_SOURCE = "mlt17"


def read_source(source: str, annotations: Path, images: Path, output: Path) -> Iterator[Photo]:
    """Yield the normalized photographs of a data set that have a legible word."""
    with TemporaryDirectory(dir=output, prefix=".converted-") as converted:
        prepare_split(read_annotations(annotations, report=print), images, Path(converted), print)
        for sample in load_prepared(converted):
            try:
                photo = orient_photo(load_photo(sample), source == SIDEWAYS_SOURCE)
            except InputError as error:
                print(f"skipped {sample.name}: {error}")
                continue
            if any(word.text for word in photo.words):
                yield photo


def prepare_source(
    source: str, annotations: Path, images: Path, output: Path
) -> tuple[list[Photo], list[str]]:
    """Write a data set's training files. Return its validation photos and its training labels."""
    validation_photos: list[Photo] = []
    crops: list[tuple[bytes, str]] = []
    labels: list[str] = []

    def iterate_training_photos() -> Iterator[Photo]:
        for photo in read_source(source, annotations, images, output):
            name = f"{source}_{photo.name}"
            if is_validation(source, photo.name):
                validation_photos.append(Photo(name, photo.image, photo.words))
                continue
            background = encode_image(derived.erase_words(photo))
            (output / "backgrounds" / f"{name}.jpg").write_bytes(background)
            crops.extend(derived.crop_words(photo, is_training=True))
            labels.extend(word.text for word in photo.words if word.text)
            yield photo

    write_photos(output / "photos" / source, iterate_training_photos())
    write_word_crops(output / "words" / source, crops)
    print(f"{source}: {len(labels)} training words, {len(validation_photos)} validation photos")
    return validation_photos, labels


def write_validation_data(photos: list[Photo], output: Path) -> None:
    write_photos(output / "photos/val", photos)
    crops = (crop for photo in photos for crop in derived.crop_words(photo, is_training=False))
    write_word_crops(output / "words/val", crops)
    np.random.seed(0)
    for photo in photos:
        derived.write_clip(output / "clips/val", photo)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for source, title in SOURCES.items():
        parser.add_argument(
            f"--{source}",
            nargs=2,
            type=Path,
            metavar=("ANNOTATIONS", "IMAGES"),
            help=f"{title}: a directory or zip of annotations, and a directory of images",
        )
    parser.add_argument(
        "--fonts",
        nargs="+",
        type=Path,
        default=[Path("/usr/share/fonts")],
        metavar="DIRECTORY",
        help="searched at any depth (/usr/share/fonts)",
    )
    parser.add_argument(
        "--share-directory",
        type=Path,
        default=Path("/usr/share"),
        help="holds Debian's dict, games/fortunes and backgrounds (%(default)s)",
    )
    parser.add_argument("-o", "--output", type=Path, default="data/shipped", help="(%(default)s)")
    args = parser.parse_args()
    sources = {source: paths for source in SOURCES if (paths := getattr(args, source))}
    if not sources:
        parser.error(f"give at least one of --{', --'.join(SOURCES)}")
    for path in (path for paths in sources.values() for path in paths if not path.exists()):
        raise InputError(path, "no such file or directory")

    output = args.output
    materials.link_fonts(output / "fonts", args.fonts)
    materials.write_word_lists(output / "word_lists", args.share_directory)
    materials.write_running_text(output / "running_text", args.share_directory)
    materials.write_word_prior(output / "english.txt.gz", args.share_directory)
    materials.write_wallpapers(output / "backgrounds", args.share_directory)
    validation_photos, labels = [], []
    for source, (annotations, images) in sources.items():
        source_photos, source_labels = prepare_source(source, annotations, images, output)
        validation_photos += source_photos
        labels += source_labels
    write_validation_data(validation_photos, output)
    # Written last: tools/train_nano.sh takes it to mean that the preparation has finished.
    materials.write_tokens(output / "word_lists/signs.txt", map(str.lower, labels))
    print(f"Wrote {output}")


if __name__ == "__main__":
    run_tool(main)
