"""From annotated photographs to a training step of each shipped model's config."""

import runpy
import sys

import cv2
import numpy as np
import pytest
import torch
from mmengine.config import Config
from mmengine.registry import DefaultScope
from PIL import Image, ImageDraw, ImageFont

from tests.tools.conftest import TOOLS
from vtspot import config_path
from vtspot.datasets.caseless import CaselessText
from vtspot.datasets.preparation import materials
from vtspot.datasets.preparation.photos import is_validation
from vtspot.engine import Runner
from vtspot.geometry.polygons import rectangle
from vtspot.io.prepared import load_prepared
from vtspot.io.word_crops import read_word_crops
from vtspot.registry import DATASETS, MODELS

WORD_BOX = rectangle(36, 44, 200, 86)
NAMES = [f"img_{index}" for index in range(200)]


def write_photo(directory, name, turn_count=0, script=""):
    """Write a photograph of "Harbour", rotated anticlockwise, with corners in the image's order."""
    image = Image.new("RGB", (320, 192), "white")
    ImageDraw.Draw(image).text((40, 40), "Harbour", "black", ImageFont.load_default(42))
    mask = np.zeros((192, 320), np.uint8)
    mask[44:86, 36:200] = 1
    left, top, width, height = cv2.boundingRect(np.rot90(mask, turn_count).copy())
    corners = ",".join(map(str, rectangle(left, top, left + width, top + height).astype(int).flat))
    directory.mkdir(exist_ok=True)
    cv2.imwrite(str(directory / f"{name}.jpg"), np.rot90(np.asarray(image), turn_count))
    lines = f"{corners},{script}Harbour\r\n5,5,30,5,30,20,5,20,{script}港口\r\n"
    (directory / f"gt_{name}.txt").write_text(lines, "utf-8-sig", newline="")


def run_preparation(directory, *arguments):
    arguments = "--fonts", "fonts", "--share-directory", "share", *arguments
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(directory)
        patch.setattr(sys, "argv", ["prepare_training_data.py", *arguments])
        patch.setattr("sysconfig.get_path", lambda name: "share")
        runpy.run_path(str(TOOLS / "prepare_training_data.py"), run_name="__main__")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A working directory with the downloads and `data/shipped`."""
    directory = tmp_path_factory.mktemp("project")
    scowl = "english-words.10 american-words.10 english-upper.10 english-proper-names.35"
    scowl += " english-contractions.10 english-contractions.35"
    names = [*(f"scowl/{name}" for name in scowl.split()), *materials.EUROPEAN_LANGUAGES]
    for name in [*(f"dict/{name}" for name in names), "games/fortunes/a.u8", "module.py"]:
        (directory / "share" / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / "share" / name).write_text("quay\nferry\n")
    (directory / "fonts").mkdir()
    for name in "Default.ttf", "LibreBarcode39.ttf":
        (directory / "fonts" / name).write_bytes(ImageFont.load_default(10).font_bytes)
    arguments = []
    for source, turn_counts in {"totaltext": [0], "icdar2015": [0], "mlt17": range(4)}.items():
        training_names = (name for name in NAMES if not is_validation(source, name))
        for turn_count, name in zip(turn_counts, training_names):
            write_photo(directory / source, name, turn_count, "Latin," * (source == "mlt17"))
        arguments += [f"--{source}", source, source]
    validation_name = next(name for name in NAMES if is_validation("icdar2015", name))
    write_photo(directory / "icdar2015", validation_name)
    run_preparation(directory, *arguments)
    return directory


def test_sideways_photographs_are_upright_and_other_scripts_ignored(project):
    samples = load_prepared(project / "data/shipped/photos/mlt17")
    assert len(samples) == 4
    for sample in samples:
        latin, chinese = sample.truth.tracks
        assert (latin.text, latin.ignored, chinese.ignored) == ("Harbour", False, True)
        assert latin.spans[0].polygon == pytest.approx(WORD_BOX, abs=1)
        rows, columns = np.nonzero(cv2.imread(str(sample.frames[0]), cv2.IMREAD_GRAYSCALE) < 128)
        assert rows.min() > 44 and rows.max() < 86 and columns.min() > 36 and columns.max() < 200


def test_validation_photograph_is_in_no_training_file(project):
    root = project / "data/shipped"
    [photo], [clip] = load_prepared(root / "photos/val"), load_prepared(root / "clips/val")
    assert clip.name == photo.name and len(clip.frames) == 8
    assert len(load_prepared(root / "photos/icdar2015")) == len(read_word_crops(root / "words/val"))
    backgrounds = list((root / "backgrounds").iterdir())
    assert len(backgrounds) == 6 and photo.name not in [path.stem for path in backgrounds]
    assert all(cv2.imread(str(path)).min() > 200 for path in backgrounds)
    assert [path.name for path in (root / "fonts").iterdir()] == ["Default.ttf"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--totaltext", "missing", "totaltext"], "missing: no such file"),
        (["--totaltext", "totaltext", "totaltext", "--fonts", "share"], "holds no .ttf"),
        (["--totaltext", "totaltext", "totaltext", "--share-directory", "fonts"], "packages.txt"),
    ],
)
def test_missing_input_is_named(project, tmp_path, capsys, arguments, message):
    with pytest.raises(SystemExit):
        run_preparation(project, *arguments, "-o", str(tmp_path))
    assert message in " ".join(capsys.readouterr().err.split())


@pytest.mark.parametrize(
    "name",
    [
        "builtin/train/builtin_det.py",
        "small/train/small-pretrain.py",
        "testr/testr-small.py",
        "transdetr/transdetr-small.py",
    ],
)
def test_config_computes_gradients_on_a_batch_of_all_sources(project, monkeypatch, name):
    monkeypatch.chdir(project)
    monkeypatch.setattr("mmengine.dataset.base_dataset.gc.collect", lambda: None)  # Slow.
    config = Config.fromfile(config_path(name))
    loader = config.train_dataloader
    loader.update(batch_size=4, num_workers=0, pin_memory=False)
    loader.sampler.update(batch_size=4, source_ratio=[1, 1, 1, 1])
    for source in loader.dataset.datasets[1:]:
        source.pipeline[1].update(scales=(0.3, 0.3), max_degrees=0)
    for source in loader.dataset.datasets:
        source.pipeline[1].side = 128
    if "guidance" in config.model:
        config.model.guidance.train_queries = 4
        config.model.backbone.depths = 0, 0, 0, 0
    with DefaultScope.overwrite_default_scope("vtspot"):
        model = MODELS.build(config.model).train()
        batch = next(iter(Runner.build_dataloader(loader, seed=0)))
    losses = model(**model.data_preprocessor(batch, training=True), mode="loss")
    model.parse_losses(losses)[0].backward()

    gradients = {n: p.grad for n, p in model.named_parameters() if p.grad is not None}
    assert gradients and all(map(torch.all, map(torch.isfinite, gradients.values())))
    has_trunk_gradient = any(n.startswith(("stem", "neck", "guidance")) for n in gradients)
    assert has_trunk_gradient == ("transdetr" not in name)
    if "testr" in name:
        labels = [sample.gt_instances.texts for sample in batch["data_samples"][1:]]
        assert [type(max(texts)) for texts in labels] == [CaselessText, str, str]


def test_recognizer_config_computes_a_loss(project, monkeypatch):
    monkeypatch.chdir(project)
    config = Config.fromfile(config_path("builtin/train/builtin_rec.py"))
    config.train_dataloader.dataset.update(columns=500, render_count=1)
    batch = DATASETS.build(config.train_dataloader.dataset)[0]
    model = MODELS.build(config.model)
    losses = model(**model.data_preprocessor(batch, training=True), mode="loss")
    assert 0 < losses["loss_ctc"] < np.inf
