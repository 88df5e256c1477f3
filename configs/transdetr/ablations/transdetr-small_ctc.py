"""transdetr-small with a convolutional CTC recognizer in place of the attention decoder."""

_base_ = "../transdetr-small.py"

model = dict(
    recognizer=dict(
        decoder=dict(_delete_=True, type="ConvDecoder", width=256),
        loss=dict(type="CTCTextLoss", loss_weight=1.0),
    )
)
