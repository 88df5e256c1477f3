"""The training data of the shipped models, as tools/prepare_training_data.py writes it."""

data_root = "data/shipped/"
_word_lists = data_root + "word_lists/{}.txt"
_general = [
    _word_lists.format(name) for name in ("common", "european", "names", "prose", "signs", "usual")
]
_speech = [_word_lists.format(name) for name in ("contractions", "prose", "prose", "signs")]
# The font files of subtitles and screens.
_screen_fonts = (
    "Arimo|Carlito|Code|DejaVu|Free|Inter|Lato|Liberation|Mono|Nimbus|OpenSans|PTSans|Roboto"
    "|SourceSans|Ubuntu"
)
_caption = dict(font_pattern=_screen_fonts, crop_word_counts=(1, 1, 1, 1, 2, 2, 3, 4, 6))

materials = dict(
    fonts=data_root + "fonts",
    backgrounds=data_root + "backgrounds",
    typographic_probability=0.35,
    texts=[
        dict(weight=0.74, vocabulary="words", files=_general),
        dict(weight=0.04, vocabulary="words", files=_speech),
        dict(weight=0.04, vocabulary="codes"),
        dict(
            _caption, weight=0.04, vocabulary="words", files=_general, crop_caption_probability=0.7
        ),
        dict(
            _caption,
            weight=0.11,
            vocabulary="dialogue",
            files=[data_root + "running_text/prose.txt"],
            crop_caption_probability=0.8,
        ),
        dict(
            weight=0.03,
            vocabulary="running",
            files=[data_root + "running_text/code.txt"],
            font_pattern=_screen_fonts,
            crop_word_counts=(1, 1, 1, 2, 3),
            crop_caption_probability=0.0,
        ),
    ],
)
