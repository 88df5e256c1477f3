"""Video annotations in JSON: BOVText's ground truth and results, and ArTVideo's ground truth."""

import re
from collections import Counter, defaultdict

from vtspot.structures import SourceInfo, VideoResult

from .builder import AnnotationBuilder, clean_text, is_ignore_marker, parse_int
from .files import AnnotationFile
from .video_xml import detect_first_frame_number

BOVTEXT, ARTVIDEO = "bovtext", "artvideo"
# The official data set, as opposed to other data in its format, has names like Cls1_Game_video40.
_OFFICIAL_BOVTEXT_NAME = re.compile(r"Cls\d+_\w+_video\d+", re.IGNORECASE)


def read_bovtext(file: AnnotationFile, frames: dict) -> VideoResult:
    builder = AnnotationBuilder(BOVTEXT)
    if _OFFICIAL_BOVTEXT_NAME.match(file.path.stem):
        builder.annotation.settings["charset"] = "official"
    with file.locate_errors("a frame's key"):
        numbers = [parse_int(key) for key in frames]
    first = detect_first_frame_number(builder, numbers)
    track_texts: dict[int, Counter[str]] = defaultdict(Counter)
    for number, items in zip(numbers, frames.values()):
        with file.locate_errors(f"frame {number}"):
            builder.add_frame(number - first)
            for position, item in enumerate(items, 1):
                with file.locate_errors(
                    f"frame {number}, object {item.get('ID', f'in position {position}')}"
                ):
                    track, text = parse_int(item["ID"]), item.get("transcription")
                    builder.add_instance(
                        item["points"], text, _is_ignored(text), number - first, track
                    )
                    if "ID_transcription" in item:
                        track_texts[track][clean_text(item["ID_transcription"])] += 1
    if not track_texts:  # A result has text for each frame only.
        return builder.build_video()
    texts_by_id = {track: texts.most_common(1)[0][0] for track, texts in track_texts.items()}
    return builder.build_video(
        {track: text for track, text in texts_by_id.items() if not _is_ignored(text)}
    )


def _is_ignored(text: object) -> bool:
    return text == "#1" or is_ignore_marker(str(text))


def read_artvideo(file: AnnotationFile, content: dict) -> VideoResult:
    with file.locate_errors("frame"):
        size = content["frame"][0]
        source = SourceInfo(
            "", parse_int(size["width"]), parse_int(size["height"]), len(content["frame"])
        )
    builder = AnnotationBuilder(ARTVIDEO, source)
    with file.locate_errors("annotations"):
        for item in content["annotations"]:
            with file.locate_errors(f"frame {item.get('frame_id')}, object {item.get('obj_id')}"):
                text, frame = item.get("Transcription"), parse_int(item["frame_id"]) - 1
                builder.add_instance(
                    item["point"], text, _is_ignored(text), frame, parse_int(item["obj_id"])
                )
    return builder.build_video()
