"""PP-OCRv6 medium: the largest of the three."""

_base_ = "ppocr.py"

model = dict(
    detector=dict(
        name="PP-OCRv6_medium_det_onnx",
        min_score=None,
        hub=dict(revision="61323801669c338b7891481ec7bac61ce31b576a"),
    ),
    recognizer=dict(
        name="PP-OCRv6_medium_rec_onnx",
        hub=dict(revision="50c7eacafc52fa7bcf4194e8cd08e46f8558504b"),
    ),
)
