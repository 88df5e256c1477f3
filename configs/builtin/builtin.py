"""vtspot's own small model: English and Western European letters, with no download."""

# `exact` keeps both in 32 bits: they are small, and have not been scored in 16.
model = dict(
    type="TwoStageSpotter",
    level="word",
    detector=dict(type="DBDetector", name="builtin/det", weights=None, exact=True),
    recognizer=dict(
        type="CTCRecognizer",
        name="builtin/rec",
        weights=None,
        exact=True,
        words="builtin/english.txt.gz",
        stretches=[1, 1.6, 1.25, 0.8],
    ),
)

language_aliases = dict(default=["latin", "da", "de", "en", "es", "fr", "it", "nl", "pt", "sv"])
