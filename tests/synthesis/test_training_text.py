from types import SimpleNamespace

import pytest

from tests.materials import write_materials
from vtspot import config_path
from vtspot.errors import InputError, UsageError
from vtspot.ocr.alphabet import Alphabet
from vtspot.synthesis import (
    Chance,
    Dialogue,
    Materials,
    MaterialsMixture,
    RunningText,
    render_crop,
)
from vtspot.synthesis.lettering import typeset
from vtspot.synthesis.vocabulary import ALPHABET


def write_text(directory, text):
    (directory / "text.txt").write_text(text, "utf-8")
    return [directory / "text.txt"]


def test_latin_dict_file_is_a_space_and_the_alphabet():
    assert Alphabet.from_file(config_path("dicts/latin.txt")).characters == " " + ALPHABET


def test_running_text_keeps_order_and_punctuation_and_skips_other_scripts(tmp_path):
    vocabulary = RunningText(write_text(tmp_path, "\ufeffx[0] += 日本\r\nf(y);"))
    lines = {" ".join(vocabulary.sample_line(Chance(seed), 2, 0)) for seed in range(30)}
    assert lines == {"x[0] +=", "+= f(y);", "f(y); x[0]"}


def test_running_text_without_tokens_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"text\.txt.*no token"):
        RunningText(write_text(tmp_path, "日本"))


@pytest.mark.parametrize("count", [1, 3])
def test_dialogue_has_marks_and_the_requested_token_count(tmp_path, count):
    vocabulary, rng = Dialogue(write_text(tmp_path, "go")), Chance(0)
    lines = [vocabulary.sample_line(rng, count) for _ in range(1500)]
    assert {len(line) for line in lines} == {count}
    characters = set("".join(token for line in lines for token in line))
    assert set("-—♪«¿") <= characters <= set(ALPHABET)


def test_typographic_punctuation_has_ascii_labels(tmp_path, monkeypatch):
    drawn = []

    def record_typeset(lines, *args, **kwargs):
        drawn.extend(lines[0])
        return typeset(lines, *args, **kwargs)

    monkeypatch.setattr("vtspot.synthesis.materials.typeset", record_typeset)
    monkeypatch.setattr("vtspot.synthesis.fonts.Font.has_glyphs", lambda font, text: True)
    vocabulary = RunningText(write_text(tmp_path, '"it\'s..."'))
    materials = Materials(vocabulary=vocabulary, typographic_probability=1)
    [[word]] = materials.sample_lettering(Chance(0), [1], uppercase_probability=0).lines
    assert (drawn, word.text) == (["“it’s…”"], '"it\'s..."')


def test_mixture_samples_by_weight_and_passes_options(tmp_path):
    arguments = write_materials(tmp_path)
    arguments["texts"].append({"weight": 3, "vocabulary": "codes", "crop_word_counts": [4]})
    mixture, rng = MaterialsMixture(**arguments), Chance(0)
    texts = [render_crop(rng, mixture.sample_materials(rng))[1] for _ in range(60)]
    assert sum(len(text.split()) == 4 for text in texts) == pytest.approx(43, abs=8)


def test_mixture_names_a_missing_directory_and_an_unknown_vocabulary(tmp_path):
    arguments = write_materials(tmp_path)
    with pytest.raises(InputError, match=r"missing.*holds no fonts"):
        MaterialsMixture(**arguments | {"fonts": str(tmp_path / "missing")})
    with pytest.raises(UsageError, match="vocabulary='poems'"):
        MaterialsMixture(**arguments | {"texts": [{"weight": 1, "vocabulary": "poems"}]})


def test_each_process_has_its_own_subset_of_backgrounds(tmp_path, monkeypatch):
    arguments = write_materials(tmp_path)
    for index in range(20):
        (tmp_path / f"backgrounds/{index}.jpg").touch()
    mixture, rng = MaterialsMixture(**arguments, background_count=5), Chance(0)
    first, again = (list(mixture.sample_materials(rng).backgrounds.photos) for _ in range(2))
    monkeypatch.setattr("vtspot.synthesis.mixture.os", SimpleNamespace(getpid=lambda: -1))
    assert len(first) == 5 and first == again != mixture.sample_materials(rng).backgrounds.photos
