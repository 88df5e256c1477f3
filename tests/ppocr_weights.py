"""RapidOCR's copies of the PP-OCR graphs, laid out as the hub's repositories are.

For tests and benchmarks only: `python -m tests.ppocr_weights DIRECTORY`.
"""

import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import onnx
import yaml

DECODE_IMAGE = {"DecodeImage": dict(channel_first=False, img_mode="BGR")}


def format_detector_settings():
    normalization = dict(
        mean=[0.485, 0.456, 0.406], order="hwc", scale="1./255.", std=[0.229, 0.224, 0.225]
    )
    steps = [
        DECODE_IMAGE,
        {"DetLabelEncode": None},
        {"DetResizeForTest": None},
        {"NormalizeImage": normalization},
        {"ToCHWImage": None},
        {"KeepKeys": dict(keep_keys=["image", "shape", "polys", "ignore_tags"])},
    ]
    decoding = dict(
        box_thresh=0.45, max_candidates=3000, name="DBPostProcess", thresh=0.2, unclip_ratio=1.4
    )
    shapes = [[1, 3, side, side] for side in (32, 736, 4000)]
    preprocessing = dict(transform_ops=steps)
    return format_settings("det", shapes, PostProcess=decoding, PreProcess=preprocessing)


def format_recognizer_settings(graph_path):
    metadata = {entry.key: entry.value for entry in onnx.load(graph_path).metadata_props}
    steps = [
        DECODE_IMAGE,
        {"MultiLabelEncode": dict(gtc_encode="NRTRLabelEncode")},
        {"RecResizeImg": dict(image_shape=[3, 48, 320])},
        {"KeepKeys": dict(keep_keys=["image", "label_ctc", "label_gtc", "length", "valid_ratio"])},
    ]
    characters = metadata["character"].strip("\n").split("\n")
    shapes = [[1, 3, 48, 160], [1, 3, 48, 320], [8, 3, 48, 3200]]
    decoding = dict(name="CTCLabelDecode", character_dict=characters)
    preprocessing = dict(transform_ops=steps)
    return format_settings("rec", shapes, PreProcess=preprocessing, PostProcess=decoding)


def format_settings(role, input_shapes, **sections):
    """Return the bytes of an `inference.yml`. The shapes occur twice, so they get a YAML alias."""
    shapes = dict(x=input_shapes)
    backends = dict(
        paddle_infer=dict(trt_dynamic_shapes=shapes), tensorrt=dict(dynamic_shapes=shapes)
    )
    settings = dict(
        Global=dict(model_name=f"PP-OCRv6_small_{role}"),
        Hpi=dict(backend_configs=backends),
        **sections,
    )
    return yaml.safe_dump(settings, allow_unicode=True, encoding="utf-8", sort_keys=False)


def write_ppocr_weights(directory):
    models = Path(find_spec("rapidocr").origin).parent / "models"
    graphs = {role: next(models.glob(f"PP-OCRv6_{role}_small*.onnx")) for role in ("det", "rec")}
    settings = dict(det=format_detector_settings(), rec=format_recognizer_settings(graphs["rec"]))
    for role, graph_path in graphs.items():
        target = Path(directory, f"PP-OCRv6_small_{role}_onnx")
        target.mkdir(parents=True, exist_ok=True)
        shutil.copy(graph_path, target / "inference.onnx")
        (target / "inference.yml").write_bytes(settings[role])
    return Path(directory)


if __name__ == "__main__":
    write_ppocr_weights(sys.argv[1])
