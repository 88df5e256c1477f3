"""PP-OCRv6 tiny: the smallest download, with fewer characters."""

_base_ = "ppocr.py"

model = dict(
    detector=dict(
        name="PP-OCRv6_tiny_det_onnx",
        min_score=None,
        hub=dict(revision="2ba1506c0380b8f0b03dd142459aac66d4421f6c"),
    ),
    recognizer=dict(
        name="PP-OCRv6_tiny_rec_onnx",
        hub=dict(revision="2612ab37152ae0a677521bae4e1e3d4fb4cf7c30"),
    ),
)
