# What `mim search vtspot` lists. Scores are percentages; each README gives them with their method.
# "(paper)" marks what the paper reports, not reproduced here. mim cuts its values beside long names.
# `vtspot://` weights are in the package. The other models fetch their own, or have none yet.
Collections:
  - {Name: Built-in, README: docs/builtin-model.md}
  - {Name: MMOCR, README: docs/training.md}
  - {Name: PP-OCR, README: docs/models.md}
  - Name: TESTR
    Paper: {Title: Text Spotting Transformers, URL: 'https://arxiv.org/abs/2204.01918'}
    Metadata:
      Architecture: [ResNet, Deformable Transformer, Dual Decoder]
    README: configs/testr/README.md
  - Name: TransDETR
    Paper: {Title: End-to-End Video Text Spotting with Transformer, URL: 'https://arxiv.org/abs/2203.10539'}
    Metadata:
      Architecture: [ResNet, Deformable Transformer, Text Query, Rotated RoI Align]
    README: configs/transdetr/README.md
Models:
  - Name: builtin
    In Collection: Built-in
    Config: configs/builtin/builtin.py
    Results:
      - Task: Text Recognition
        Dataset: Half of IIIT5K's test set
        Metrics: {word_accuracy: 87.3}
      - Task: Text Recognition
        Dataset: Half of SVT's test set
        Metrics: {word_accuracy: 78.0}
  - {Name: mmocr-dbnet-crnn, In Collection: MMOCR, Config: configs/mmocr/mmocr-dbnet-crnn.py}
  - {Name: ppocr-medium, In Collection: PP-OCR, Config: configs/ppocr/ppocr-medium.py}
  - {Name: ppocr-tiny, In Collection: PP-OCR, Config: configs/ppocr/ppocr-tiny.py}
  - {Name: ppocr, In Collection: PP-OCR, Config: configs/ppocr/ppocr.py}
  - Name: testr-nano
    In Collection: TESTR
    Config: configs/testr/testr-nano.py
    Results:
      - Task: Text Spotting
        Dataset: Synthetic images
        Metrics: {detection/f: 93.8, spotting/f: 55.4}
      - Task: Text Spotting
        Dataset: Half of Total-Text's test set
        Metrics: {detection/f: 43.4, spotting/f: 15.9}
    README: docs/nano-models.md
    Weights: vtspot://testr-nano
  - {Name: testr-onnx, In Collection: TESTR, Config: configs/testr/testr-onnx.py}
  - Name: testr_r50_bezier_ctw1500
    In Collection: TESTR
    Config: configs/testr/testr_r50_bezier_ctw1500.py
    Metadata:
      Training Data: [SynthText-150k, MLT 2017, Total-Text, CTW1500]
    Results:
      - Task: Text Spotting
        Dataset: CTW1500 (paper)
        Metrics: {detection/f: 86.3, spotting/f: 53.3, spotting_full/f: 79.9}
  - Name: testr_r50_bezier_pretrain
    In Collection: TESTR
    Config: configs/testr/testr_r50_bezier_pretrain.py
    Metadata:
      Training Data: [SynthText-150k, MLT 2017, Total-Text]
  - Name: testr_r50_bezier_totaltext
    In Collection: TESTR
    Config: configs/testr/testr_r50_bezier_totaltext.py
    Metadata:
      Training Data: [SynthText-150k, MLT 2017, Total-Text]
    Results:
      - Task: Text Spotting
        Dataset: Total-Text (paper)
        Metrics: {detection/f: 88.0, spotting/f: 71.6, spotting_full/f: 83.3}
  - Name: testr_r50_polygon_ctw1500
    In Collection: TESTR
    Config: configs/testr/testr_r50_polygon_ctw1500.py
    Metadata:
      Training Data: [SynthText-150k, MLT 2017, Total-Text, CTW1500]
    Results:
      - Task: Text Spotting
        Dataset: CTW1500 (paper)
        Metrics: {detection/f: 87.1, spotting/f: 56.0, spotting_full/f: 81.5}
  - Name: testr_r50_polygon_icdar2015
    In Collection: TESTR
    Config: configs/testr/testr_r50_polygon_icdar2015.py
    Metadata:
      Training Data: [SynthText-150k, MLT 2017, Total-Text, ICDAR 2015]
    Results:
      - Task: Text Spotting
        Dataset: ICDAR 2015 (paper)
        Metrics: {detection/f: 90.0, spotting/f: 65.3, spotting_strong/f: 85.2, spotting_weak/f: 79.4, spotting_generic/f: 73.6}
  - Name: testr_r50_polygon_pretrain
    In Collection: TESTR
    Config: configs/testr/testr_r50_polygon_pretrain.py
    Metadata:
      Training Data: [SynthText-150k, MLT 2017, Total-Text]
  - Name: testr_r50_polygon_totaltext
    In Collection: TESTR
    Config: configs/testr/testr_r50_polygon_totaltext.py
    Metadata:
      Training Data: [SynthText-150k, MLT 2017, Total-Text]
    Results:
      - Task: Text Spotting
        Dataset: Total-Text (paper)
        Metrics: {detection/f: 86.9, spotting/f: 73.3, spotting_full/f: 83.9}
  - Name: transdetr-nano
    In Collection: TransDETR
    Config: configs/transdetr/transdetr-nano.py
    Results:
      - Task: Video Text Spotting
        Dataset: Synthetic videos
        Metrics: {tracking/idf1: 91.9, tracking/mota: 87.5, spotting/idf1: 65.9, spotting/mota: 33.7}
    README: docs/nano-models.md
    Weights: vtspot://transdetr-nano
  - {Name: transdetr-onnx, In Collection: TransDETR, Config: configs/transdetr/transdetr-onnx.py}
  - {Name: transdetr-released-2023, In Collection: TransDETR, Config: configs/transdetr/transdetr-released-2023.py}
  - {Name: transdetr-released, In Collection: TransDETR, Config: configs/transdetr/transdetr-released.py}
  - Name: transdetr_pvt-s_cocotext
    In Collection: TransDETR
    Config: configs/transdetr/transdetr_pvt-s_cocotext.py
    Metadata:
      Training Data: [COCO-Text]
  - Name: transdetr_pvt-s_icdar2015
    In Collection: TransDETR
    Config: configs/transdetr/transdetr_pvt-s_icdar2015.py
    Metadata:
      Training Data: [COCO-Text, ICDAR 2015 Video]
  - Name: transdetr_r50_bovtext
    In Collection: TransDETR
    Config: configs/transdetr/transdetr_r50_bovtext.py
    Metadata:
      Training Data: [COCO-Text, BOVText]
  - Name: transdetr_r50_cocotext
    In Collection: TransDETR
    Config: configs/transdetr/transdetr_r50_cocotext.py
    Metadata:
      Training Data: [COCO-Text]
  - Name: transdetr_r50_dstext
    In Collection: TransDETR
    Config: configs/transdetr/transdetr_r50_dstext.py
    Metadata:
      Training Data: [COCO-Text, DSText]
  - Name: transdetr_r50_icdar2013
    In Collection: TransDETR
    Config: configs/transdetr/transdetr_r50_icdar2013.py
    Metadata:
      Training Data: [COCO-Text, ICDAR 2013 Video]
    Results:
      - Task: Video Text Tracking
        Dataset: ICDAR 2013 Video (paper)
        Metrics: {tracking/idf1: 67.2, tracking/mota: 54.7, detection/f: 75.0}
  - Name: transdetr_r50_icdar2015
    In Collection: TransDETR
    Config: configs/transdetr/transdetr_r50_icdar2015.py
    Metadata:
      Training Data: [COCO-Text, ICDAR 2015 Video]
    Results:
      - Task: Video Text Spotting
        Dataset: ICDAR 2015 Video (paper)
        Metrics: {tracking/idf1: 65.5, tracking/mota: 47.7, spotting/idf1: 72.8, spotting/mota: 60.9}
  - Name: transdetr_r50_minetto
    In Collection: TransDETR
    Config: configs/transdetr/transdetr_r50_minetto.py
    Metadata:
      Training Data: [COCO-Text, ICDAR 2015 Video]
    Results:
      - Task: Video Text Tracking
        Dataset: Minetto (paper)
        Metrics: {tracking/idf1: 76.6, tracking/mota: 86.5}
  - Name: transdetr_r50_yvt
    In Collection: TransDETR
    Config: configs/transdetr/transdetr_r50_yvt.py
    Metadata:
      Training Data: [COCO-Text, YVT]
    Results:
      - Task: Video Text Tracking
        Dataset: YVT (paper)
        Metrics: {tracking/idf1: 73.4, tracking/mota: 55.7}
