"""`vtspot models` and `vtspot doctor`."""

import mmengine
import pytest

from vtspot.apis import diagnosis
from vtspot.cli import main


def test_models_lists_each_name_with_its_description(capsys):
    assert main(["models"]) == 0
    rows = dict(line.split(maxsplit=1) for line in capsys.readouterr().out.splitlines() if line)
    assert rows["ppocr-tiny"].startswith("PP-OCRv6 tiny")
    assert {"builtin", "ppocr", "transdetr-nano", "testr_r50_polygon_totaltext"} <= set(rows)


def test_doctor_exits_with_1_only_for_required_components(capsys, monkeypatch):
    def raise_error(*_):
        raise OSError("libfoo.so is missing\nand more")

    check_model = diagnosis._check_model
    monkeypatch.setattr(
        diagnosis, "_check_model", lambda m: raise_error() if m == "ppocr" else check_model(m)
    )
    assert main(["doctor"]) == 0
    report = capsys.readouterr().out
    assert report.count("missing ") == 1 and "--weights" in report and "and more" not in report
    monkeypatch.setattr(diagnosis, "_check_codecs", raise_error)
    assert main(["doctor"]) == 1
    assert "BROKEN  video           libfoo.so is missing" in capsys.readouterr().out


def test_doctor_detects_overwritten_mmengine(tmp_path, monkeypatch):
    assert diagnosis._check_mmengine().startswith(mmengine.__version__)
    metadata = tmp_path / "mmengine-0.9.1.dist-info/METADATA"
    metadata.parent.mkdir()
    metadata.write_text("Name: mmengine\nVersion: 0.9.1\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(RuntimeError, match=r"mmengine 0\.9\.1 is installed, but was overwritten"):
        diagnosis._check_mmengine()
