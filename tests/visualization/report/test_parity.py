"""The page's JavaScript ports give the same output as the Python code.

After a change to vtspot/layout/, io/formats/subtitles.py or io/text.py, make the same change in
vtspot/visualization/report/scripts/.
"""

import json
import random

import numpy as np
import pytest

from tests.footage import RATE, make_result, make_span
from vtspot.apis.search.matchers import FuzzyMatcher
from vtspot.cli import main
from vtspot.io.formats.result_json import parse_result, serialize_header, serialize_track
from vtspot.io.text import escape_controls, normalize_text
from vtspot.registry import WRITERS
from vtspot.structures import Track

SUBTITLE_FORMATS = ["srt", "vtt", "ass"]
CASE_COUNT = 300
TEXTS = [
    *("Room", "Room 1", "Room 12", "room 1.", "Roam 1", "We leave", "We leave at dawn", "- Yes?"),
    *(
        "記得",
        "記得她",
        "她爱过我。",
        "안녕 하세요",
        "שלום",
        "مرحبا",
        "Straße ΟΔΟΣ İı",
        "Café Zoë 😀",
    ),
    *("<i>a</i> --> b & {c} \\N $&", " two\r\n\nlines\u2028", "\x1b[2J\t\x85x\ufeff", " ", "..."),
]


def generate_tracks(rng):
    """Yield tracks that crowd into few positions and times, so that every cue rule applies."""
    frame = rng.choice([0, 90_000])
    for _ in range(rng.randint(2, 9)):
        frame += rng.choice([0, 0, 0, 2, 10, 10, 25])
        text = rng.choice(TEXTS[: rng.choice([5, 11, len(TEXTS)])])
        left, top = rng.choice([100, 100, 100, 190, 230]), rng.choice([100, 100, 100, 135, 170])
        size = [len(text) * rng.choice([15, 30]), rng.choice([30, 30, 30, 34, 64])]
        size = size[:: rng.choice([1, 1, 1, 1, -1])]
        box = np.array([left, top, left + size[0], top + size[1]], float)
        spans, first = [], frame
        for _ in range(rng.choice([1, 1, 1, 2, 4])):
            stop = first + rng.choice([2, 10, 10, 25, 25, 50, 400])
            jitter = [rng.choice([0, 0, 0.5, -1.3]) for _ in range(4)]
            spans.append(make_span(first / RATE, stop / RATE, box + jitter))
            first = stop + rng.choice([0, 0, 0, 3])
            box[1::2] -= rng.choice([0, 0, 7, 35])
        kind = rng.choice(["subtitle"] * 9 + ["scene"])
        score = rng.choice([1, 0.99, 0.99, 0.7])
        yield Track(0, text, score, spans, kind, edited=rng.random() < 0.25)


def write_subtitles(result, name, path):
    WRITERS.get(name)().write(result, path)
    return path.read_bytes().decode()


@pytest.mark.filterwarnings("ignore::vtspot.io.notes.OutputNote")
def test_generated_results_give_the_same_subtitles(page, report_path, tmp_path):
    documents = []
    for seed in range(CASE_COUNT):
        result = make_result(*generate_tracks(random.Random(seed)), size=(320, 180))
        tracks = [serialize_track(track) for track in result.tracks]
        documents.append(json.dumps(serialize_header(result) | {"tracks": tracks}))
    page.open(report_path)
    outputs = page.evaluate(
        """arguments[0].map((document) =>
        arguments[1].map((name) => SERIALIZERS[name](JSON.parse(document), data)))""",
        documents,
        SUBTITLE_FORMATS,
    )
    for seed, (document, texts) in enumerate(zip(documents, outputs, strict=True)):
        result = parse_result(document.encode(), seed)
        # ASS has the most detail; the other formats differ from it only in their syntax.
        for name, text in zip(SUBTITLE_FORMATS, texts):
            if name == "ass" or seed % 5 == 0:
                assert text == write_subtitles(result, name, tmp_path / "cues"), f"seed {seed}"


def test_saved_files_equal_the_export_of_the_saved_json(page, report_path, tmp_path):
    page.open(report_path)
    page.click_row(3)
    page.click("#split")
    page.fill("#text", "at <i>noon</i>\n{sharp}")
    page.click_row(0)
    page.find("#kind").send_keys("su")
    page.fill("#end", "1.5\n")
    json_path = page.download("json")
    formats = ",".join(["json", *SUBTITLE_FORMATS])
    assert main(["export", str(json_path), "-f", formats, "-o", str(tmp_path / "export")]) == 0
    exported_path = tmp_path / "export" / json_path.name
    assert json.loads(exported_path.read_bytes()) == json.loads(json_path.read_bytes())
    for name in SUBTITLE_FORMATS:
        assert (
            page.download(name).read_bytes() == exported_path.with_suffix(f".{name}").read_bytes()
        )
    assert exported_path.with_suffix(".srt").read_text("utf-8").count(" --> ") == 4


def test_random_edits_save_a_result_that_loads_unchanged(page, report_path):
    rng = random.Random(0)
    commands = [
        {
            "type": rng.choice(["retime", "split", "split", "merge", "add", "delete"]),
            "choices": [rng.random(), rng.random()],
            "time": rng.randrange(100) / RATE,
            **dict(zip(["start", "end"], sorted(rng.sample(range(4000), 2)))),
        }
        for _ in range(200)
    ]
    page.open(report_path)
    page.evaluate("void (store.onChange = () => {})")  # Rendering would take most of the time.
    documents = page.evaluate(
        """arguments[0].map(({ type, choices, time, start, end }) => {
          const { tracks } = store;
          const chosen = choices.map((choice) => tracks[Math.floor(choice * tracks.length)]);
          if (tracks.length < 3) type = "add";
          const ids = chosen.slice(0, { add: 0, merge: 2 }[type] ?? 1).map(({ id }) => id);
          const newId = store.getUnusedId();
          editor.execute(() => ({ type, ids, time, start: start / 1000, end: end / 1000, newId }));
          return serializeResult({ ...data.result, tracks: store.tracks }, data);
        })""",
        commands,
    )
    assert len(set(documents)) > 100
    for document in documents:
        tracks = parse_result(document.encode(), "edited.json").tracks
        assert [serialize_track(track) for track in tracks] == json.loads(document)["tracks"]
        for track in tracks:
            frames = [index for index, _ in track.frames()]
            assert frames == sorted(set(frames))


def test_text_normalization_and_search_agree(page, report_path):
    queries = ["room l", "leave at down", "we laeve", "strasse οδος", "记得她", "記得他", "roam 12"]
    page.open(report_path)
    normalized, escaped, matches = page.evaluate(
        """[
          arguments[0].map(normalizeText),
          arguments[0].map(escapeControls),
          arguments[1].map((query) => arguments[0].map((text) =>
            new Query(query).matchTracks([{ id: 1, text }]).has(1))),
        ]""",
        TEXTS,
        queries,
    )
    assert normalized == [normalize_text(text) for text in TEXTS]
    assert escaped == [escape_controls(text) for text in TEXTS]
    for query, row in zip(queries, matches):
        indices = {index for index, _ in FuzzyMatcher(query).match_all(TEXTS)}
        assert row == [index in indices for index in range(len(TEXTS))], query
