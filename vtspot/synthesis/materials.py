"""The fonts, words and backgrounds that images are rendered from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from .backgrounds import Backgrounds
from .chance import Chance
from .fonts import Font, Fonts
from .lettering import Lettering, typeset
from .vocabulary import SCRIPTS, Vocabulary, sample_foreign_line, to_uppercase

# Next to another digit, a 1 without serifs is still unambiguous.
_ONE_BESIDE_DIGIT = re.compile("1(?=[02-9])|(?<=[02-9])1")
# Patterns of ASCII punctuation within a token, and their typographic forms.
_TYPOGRAPHIC_FORMS = {r"\.\.\.": "…", "^-$": "–", '^"': "“", '"': "”", "'": "’"}
# So few fonts have these that the font is selected for the text.
_RARE_SYMBOLS = "♪→"


@dataclass
class Materials:
    """The inputs of rendering. The defaults need no file: Pillow's font, pseudo-words, patterns.

    Attributes:
        typographic_probability: Of drawing curly quotes, en dashes and ellipses. Their labels
            stay ASCII.
        crop_word_counts: The word counts that a crop samples from. By default most have one word.
        crop_caption_probability: Of a crop in the style of a subtitle.
    """

    fonts: Fonts = field(default_factory=lambda: Fonts([]))
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    backgrounds: Backgrounds = field(default_factory=Backgrounds)
    typographic_probability: float = 0.0
    crop_word_counts: Sequence[int] = ()
    crop_caption_probability: float = 0.1

    def sample_lettering(
        self,
        rng: Chance,
        word_counts: list[int],
        is_foreign: bool = False,
        uppercase_probability: float = 0.5,
        size: int = 40,
        margin: float = 0.5,
    ) -> Lettering:
        """Typeset one line for each of `word_counts`, in a random font and spacing.

        With `is_foreign` the text is in a random non-Latin script, if a font has its glyphs.
        """
        while True:
            script = rng.choice(SCRIPTS)
            font = self.fonts.sample_font(rng, script[0]) if is_foreign else None
            if font is None:
                font, lines = self._sample_latin_lines(rng, word_counts, uppercase_probability)
            else:
                lines = [sample_foreign_line(rng, script, count) for count in word_counts]
            if all(font.has_glyphs(word) for line in lines for word in line):
                break
        # Number plates, and fonts such as Gill Sans, render 1 like I. Debian's fonts do not.
        rendered_lines = lines
        if rng.bernoulli(0.4) and not self.vocabulary.plain and font.has_glyphs("I"):
            rendered_lines = [[_ONE_BESIDE_DIGIT.sub("I", word) for word in line] for line in lines]
        is_typographic = self.typographic_probability and rng.bernoulli(
            self.typographic_probability
        )
        if is_typographic and font.has_glyphs("".join(_TYPOGRAPHIC_FORMS.values())):
            rendered_lines = [list(map(_to_typographic, line)) for line in rendered_lines]
        is_wide = rng.bernoulli(0.12)
        lettering = typeset(
            rendered_lines,
            font,
            size,
            tracking=rng.uniform(0.05, 0.35) if is_wide else rng.symmetric_triangular(0.06),
            space=rng.triangular(0.2, 0.55, 0.26),
            leading=rng.uniform(0.95, 1.45),
            align=rng.choice((0, 0.5, 0.5)),
            margin=margin,
        )
        lettering.lines = [
            [word._replace(text=text) for word, text in zip(words, texts)]
            for words, texts in zip(lettering.lines, lines)
        ]
        return lettering

    def _sample_latin_lines(
        self, rng: Chance, word_counts: list[int], uppercase_probability: float
    ) -> tuple[Font, list[list[str]]]:
        font = self.fonts.sample_font(rng) or Font()
        lines = [
            self.vocabulary.sample_line(rng, count, uppercase_probability) for count in word_counts
        ]
        characters = {character for line in lines for character in "".join(line)}
        if symbols := "".join(sorted(characters.intersection(_RARE_SYMBOLS))):
            font = self.fonts.sample_font(rng, "Ag" + symbols) or font
        if not font.has_lower_case:
            lines = [[to_uppercase(word) for word in line] for line in lines]
        return font, lines


def _to_typographic(token: str) -> str:
    for pattern, replacement in _TYPOGRAPHIC_FORMS.items():
        token = re.sub(pattern, replacement, token)
    return token
