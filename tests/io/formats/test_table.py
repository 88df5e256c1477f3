import csv

import pytest

from tests.footage import make_result, make_span, make_track


def write_csv_rows(result, directory):
    [path] = result.save(directory, ["csv"])
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_row_gives_the_box_of_the_best_frame(tmp_path):
    sign = make_track('Café "Zoë", 東京', 1.0, 2.0, score=0.875)
    sign.spans.append(make_span(3.0, 4.0, (10, 20, 110, 50)))
    sign.best_frame = 80
    [row] = write_csv_rows(make_result(sign), tmp_path)
    assert list(row.values()) == [
        *("1", "1.000", "4.000", 'Café "Zoë", 東京', "0.875", "scene"),
        *("25", "99", "10", "20", "110", "50"),
    ]


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("=1+1", "'=1+1"),
        (" @SUM(A1)", "' @SUM(A1)"),
        ("+44 20", "'+44 20"),
        ("-2+3", "'-2+3"),
        ("\t=1", "\\t=1"),
        ("\x1b[2J", "\\x1b[2J"),
        ("1+1=2", "1+1=2"),
    ],
)
def test_formulas_and_control_characters_are_escaped(tmp_path, text, cell):
    assert write_csv_rows(make_result(make_track(text, 0, 1)), tmp_path)[0]["text"] == cell
