"""MMOCR's DBNet and CRNN with their released weights. Needs the train extra."""

# Any other detector or recognizer of MMOCR fits: name its config, and your own `checkpoint`
# if you have one. `--weights` names a directory of checkpoints to use instead of downloading.
model = dict(
    type="TwoStageSpotter",
    level="word",
    detector=dict(
        type="MMOCRDetector",
        config="mmocr::textdet/dbnet/dbnet_resnet18_fpnc_1200e_icdar2015.py",
        weights=None,
        device="cpu",
    ),
    recognizer=dict(
        type="MMOCRRecognizer",
        config="mmocr::textrecog/crnn/crnn_mini-vgg_5e_mj.py",
        weights=None,
        device="cpu",
    ),
)
