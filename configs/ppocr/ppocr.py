"""PP-OCRv6 small: Latin scripts, Chinese and Japanese; others with --lang."""

model = dict(
    type="TwoStageSpotter",
    level="line",
    slack=0.09,
    lead=0.2,
    rim=2,
    detector=dict(
        type="DBDetector",
        name="PP-OCRv6_small_det_onnx",
        hub=dict(owner="PaddlePaddle", revision="28fe5895c24fd108c19eb3e8479f4ab385fbfc62"),
        int8=["PP-OCRv6_small_det_onnx"],
        # PP-OCR's own 0.45 is for the mean over a rectangle, which takes in some background.
        min_score=0.58,
        # Nearly as accurate as 704 rows, since LargeTextRefiner adds a second scale.
        pixels=1137 * 640,
        weights=None,
    ),
    recognizer=dict(
        type="CTCRecognizer",
        name="PP-OCRv6_small_rec_onnx",
        hub=dict(owner="PaddlePaddle", revision="b8f84f0b80c529de40b4fbb3544b84fa7233a513"),
        int8=["PP-OCRv6_small_rec_onnx"],
        words="builtin/english.txt.gz",
        weights=None,
    ),
)

# Its first polygon of moving text is at least as good as a second one.
tracking = dict(second_look=False)

# What `--lang` merges into the model: a PP-OCRv5 recognizer for a script that v6 lacks.
# Without `--lang`, they are tried in this order on lines that v6 cannot read.
languages = {
    script: dict(
        recognizer=dict(
            name=f"{script}_PP-OCRv5_mobile_rec_onnx", hub=dict(revision=pin), words=None
        )
    )
    for script, pin in [
        ("cyrillic", "2cef88145434beb8afa9dd82d77d799eb1ad7b29"),
        ("arabic", "14aaedcd75825982689ecf5cd64ab33ee083215a"),
        ("korean", "5c6f574b8e2230adf4287b33e736d71b9fabd28e"),
        ("devanagari", "251aec19e36739540d35e2cc943f6aa7503b98e5"),
        ("th", "1d4adbbafb1034a2fd6618498575b81ea7b69f69"),
        ("el", "8152b89d2ee0e1d4c92decab75fe75e5e3d836b6"),
        ("eslav", "9a32171fc5718746875e1a261818884517975013"),
    ]
}
# Other names for those, and the languages that the default recognizer reads.
language_aliases = dict(
    arabic=["ar", "fa", "ur"],
    cyrillic=["bg", "kk", "mk", "mn", "sr"],
    devanagari=["hi", "mr", "ne"],
    el=["greek"],
    eslav=["be", "ru", "uk"],
    korean=["ko"],
    th=["thai"],
    default=["latin", "de", "en", "es", "fr", "it", "ja", "nl", "pt", "zh"],
)
