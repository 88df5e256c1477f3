import csv
import io

import pytest

from vtspot.errors import InputError
from vtspot.io.annotations import read_annotations

QUAD = "0,0,100,0,100,20,0,20"
HEXAGON = "0,0,50,5,100,0,100,20,50,25,0,20"


@pytest.fixture
def read_words(tmp_path):
    """Return a function that gives each word's text, None if ignored, and its vertex count."""

    def read(name, lines):
        (tmp_path / name).write_text("\n".join(lines), "utf-8")
        [image] = read_annotations(tmp_path / name).values()
        return [
            (None if track.spans[0].ignored else track.text, len(track.spans[0].polygon))
            for track in image.tracks
        ]

    return read


def pad_rows(lines, extra_cells=0, quoting=csv.QUOTE_MINIMAL):
    """Open and save `lines` as a spreadsheet does."""
    rows, output = list(csv.reader(lines)), io.StringIO()
    width = max(map(len, rows)) + extra_cells
    csv.writer(output, quoting=quoting).writerows(row + [""] * (width - len(row)) for row in rows)
    return output.getvalue().splitlines()


@pytest.mark.parametrize("name", ["gt_img_1.txt", "tr_img_00001.txt"])
def test_mlt_script_column_is_dropped(read_words, name):
    tails = {
        "Latin,Carpark": "Carpark",
        "Latin,###": None,
        "None,###": None,
        "Korean,약국": "약국",
        "latin,1,250": "1,250",
        "Symbols,,": ",",
        "Latin,Hello,": "Hello,",
        "Latin,Latin": "Latin",
        "Thai,ยา": "ยา",
    }
    words = read_words(name, [f"{QUAD},{tail}" for tail in tails])
    assert words == [(text, 4) for text in tails.values()]


@pytest.mark.parametrize("texts", [["Latin"], ["Chinese,Thai", "Food", "Menu"], ["Tea,Coffee"]])
def test_script_names_as_text_are_kept(read_words, texts):
    assert read_words("gt_img_1.txt", [f"{QUAD},{t}" for t in texts]) == [(t, 4) for t in texts]


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("extra_cells", [0, 1, 3])
@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("img1.txt", [f"{QUAD},MARINE", f"{HEXAGON},Exit", f"{QUAD},###", f"{QUAD},2008"]),
        ("gt_img_1.txt", [f"{QUAD},MARINE", f"{QUAD},1,250", f'{QUAD},"a, b"']),
        ("gt_img_1.txt", [f"{QUAD},Latin,###", f"{QUAD},Latin,a,b"]),
        ("0001001.txt", [f"{HEXAGON},####High St", f"{HEXAGON},####12,14", f"{HEXAGON},#######"]),
        ("res_img_1.txt", [f"{QUAD},0.9,Exit", f"{HEXAGON},1,Way"]),
        ("res_img_1.txt", [QUAD, HEXAGON]),
    ],
)
def test_spreadsheet_padding_changes_nothing(read_words, name, lines, extra_cells, quoting):
    assert read_words(name, pad_rows(lines, extra_cells, quoting)) == read_words(name, lines)


def test_single_padded_row(read_words):
    assert read_words("img1.txt", [f"{QUAD},MARINE,,,,"]) == [("MARINE", 4)]


@pytest.mark.parametrize(
    "confidence", ["1", "0", "1.", "1.0", ".95", "9.5e-01", "1E-5", "+0.9", " 0.9 ", "95%", "97.5"]
)
@pytest.mark.parametrize(("polygon", "vertex_count"), [(QUAD, 4), (HEXAGON, 6)])
def test_confidence_spellings(read_words, confidence, polygon, vertex_count):
    lines = [f"{polygon},0.97,Exit", f"{polygon},{confidence},Way", f"{polygon},{confidence},2008"]
    expected = [(text, vertex_count) for text in ("Exit", "Way", "2008")]
    assert read_words("res_img_1.txt", lines) == expected


@pytest.mark.parametrize("tail", ["NaN,Way", ",Way", "Way"])
def test_invalid_confidence_error_names_the_line(read_words, tail):
    with pytest.raises(InputError, match="line 2: has no confidence"):
        read_words("res_img_1.txt", [f"{QUAD},0.9,Exit", f"{QUAD},{tail}", f"{QUAD},1,Out"])


def test_numeric_and_empty_texts_after_a_confidence(read_words):
    lines = [f"{QUAD},1,Exit", f"{QUAD},1,1,250", f"{QUAD},0.2,"]
    assert read_words("res_img_1.txt", lines) == [("Exit", 4), ("1,250", 4), ("", 4)]


@pytest.mark.parametrize(("other_tail", "expected"), [("1,Exit", "000"), ("Exit", "1,000")])
def test_ambiguous_confidence_follows_the_other_files(tmp_path, other_tail, expected):
    (tmp_path / "res_img_1.txt").write_text(f"{QUAD},1,000")
    (tmp_path / "res_img_2.txt").write_text(f"{QUAD},{other_tail}")
    assert read_annotations(tmp_path)["img_1"].tracks[0].text == expected


def test_ground_truth_has_no_confidence_column(read_words):
    assert read_words("gt_img_1.txt", [f"{QUAD},1,Main"]) == [("1,Main", 4)]
