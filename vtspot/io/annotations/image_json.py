"""Annotations with one JSON file for all images: MMOCR, COCO-Text, SynthText-150k and TESTR."""

from collections.abc import Iterator

import numpy as np

from vtspot.errors import UsageError
from vtspot.geometry.control_points import from_bezier
from vtspot.geometry.polygons import rectangle
from vtspot.structures import SourceInfo, VideoResult

from .builder import AnnotationBuilder, parse_int
from .files import AnnotationFile

COCO_TEXT = "coco-text"
# The ids of `rec`: printable ASCII, an unknown character, and padding.
_CHARACTERS = dict(enumerate([*map(chr, range(32, 127)), "\ufffd", ""]))


def read_mmocr(file: AnnotationFile, content: dict) -> Iterator[VideoResult]:
    with file.locate_errors("data_list"):
        for position, image in enumerate(content["data_list"], 1):
            location = f"image {image.get('img_path', position)}"
            with file.locate_errors(location):
                builder = _create_builder("mmocr", image["img_path"], image)
                for number, item in enumerate(image["instances"], 1):
                    with file.locate_errors(f"{location}, object {number}"):
                        points = item["polygon"] if "polygon" in item else rectangle(*item["bbox"])
                        builder.add_instance(points, item.get("text"), bool(item.get("ignore")))
            yield builder.build_image()


def read_coco_text(file: AnnotationFile, content: dict, split: str | None) -> list[VideoResult]:
    with file.locate_errors("imgs"):
        # One file holds all splits, and mixing them would put test images into training.
        splits = sorted({image.get("set", "") for image in content["imgs"].values()})
        if (split or len(splits) > 1) and split not in splits:
            raise UsageError(f"{file.path}: choose a set with --split: {', '.join(splits)}")
        builders = {
            parse_int(key): _create_builder(COCO_TEXT, image["file_name"], image)
            for key, image in content["imgs"].items()
            if len(splits) == 1 or image.get("set") == split
        }
    with file.locate_errors("anns"):
        for key, item in content["anns"].items():
            with file.locate_errors(f"image {item.get('image_id')}, object {key}"):
                image, text = parse_int(item["image_id"]), item.get("utf8_string")
                if str(image) not in content["imgs"]:
                    raise ValueError("there is no such image")
                if image in builders:
                    points = item["mask"] if "mask" in item else item["polygon"]
                    builders[image].add_instance(
                        points, text, item["legibility"] != "legible" or not text
                    )
    return [builder.build_image() for builder in builders.values()]


def read_bezier_json(file: AnnotationFile, content: dict) -> list[VideoResult]:
    """Read the COCO-style JSON whose objects have `rec`, and `bezier_pts` or `polys`."""
    with file.locate_errors("images"):
        builders = {
            image["id"]: _create_builder("bezier-json", image["file_name"], image)
            for image in content["images"]
        }
    with file.locate_errors("annotations"):
        for item in content["annotations"]:
            with file.locate_errors(f"image {item.get('image_id')}, object {item.get('id')}"):
                if item["image_id"] not in builders:
                    raise ValueError("there is no such image")
                if not set(item["rec"]) <= _CHARACTERS.keys():
                    raise ValueError("its rec is not in the alphabet of 96 characters")
                text = "".join(_CHARACTERS[code] for code in item["rec"])
                points = item["polys"] if "polys" in item else _sample_curves(item["bezier_pts"])
                builders[item["image_id"]].add_instance(
                    points, text, item.get("iscrowd") or not text
                )
    return [builder.build_image() for builder in builders.values()]


def _sample_curves(coordinates: list[float]) -> np.ndarray:
    if len(coordinates) != 16:
        raise ValueError(f"has {len(coordinates)} numbers in bezier_pts, and needs 16")
    return from_bezier(np.array(coordinates, float).reshape(8, 2), 8)


def _create_builder(format_name: str, path: str, image: dict) -> AnnotationBuilder:
    width, height = (parse_int(image.get(side, 0)) for side in ("width", "height"))
    return AnnotationBuilder(format_name, SourceInfo(path.replace("\\", "/"), width, height))
