"""The generator's fonts, word lists, running text and wallpapers, and the word prior.

Except for the fonts, they come from the Debian packages in configs/builtin/train/packages.txt.
"""

import gzip
import re
import sysconfig
from collections.abc import Iterable
from pathlib import Path

from PIL import Image

from vtspot.errors import InputError
from vtspot.io.fonts import FONT_SUFFIXES
from vtspot.synthesis.backgrounds import LONGEST_SIDE

# Patterns under /usr/share. SCOWL's numbers grow as its words get rarer.
FORTUNES = "games/fortunes/*.u8"
WORD_LISTS = {
    "common": ["dict/scowl/english-words.[12]0", "dict/scowl/american-words.[12]0"],
    "usual": ["dict/scowl/english-words.[123]?", "dict/scowl/english-contractions.[13]?"],
    "contractions": ["dict/scowl/english-contractions.10"],
    "names": ["dict/scowl/english-upper.[1-5]?", "dict/scowl/english-proper-names.[345]?"],
    "prose": [FORTUNES],
}
EUROPEAN_LANGUAGES = "french", "ngerman", "spanish", "italian", "portuguese", "swedish", "danish"
# Each European language contributes about so many words, and as many more with accents.
WORDS_PER_LANGUAGE, MAX_EUROPEAN_LENGTH = 4000, 10
# For each of SCOWL's sizes, the approximate rarity of one of its words on a sign, in nats.
PRIOR_RARITY = {50: 13, 40: 12, 35: 12, 20: 11, 10: 9}
# Google Fonts families whose glyphs are not legible letters, or are drawn between ruled lines.
ILLEGIBLE_FONTS = re.compile(
    "barcode|blank|charted|^flow|guides|linefont|redacted|wavefont|yarndings", re.IGNORECASE
)


def link_fonts(directory: Path, font_directories: Iterable[Path]) -> None:
    """Make `directory` hold a symbolic link to each font, one for each file name."""
    fonts: dict[str, Path] = {}
    for font_directory in font_directories:
        paths = [path for path in font_directory.rglob("*") if path.suffix.lower() in FONT_SUFFIXES]
        if not paths:
            raise InputError(font_directory, "holds no .ttf, .otf or .ttc file")
        fonts |= {path.name: path.resolve() for path in sorted(paths)}
    directory.mkdir(parents=True, exist_ok=True)
    for link in filter(Path.is_symlink, list(directory.iterdir())):
        link.unlink()
    for name, path in fonts.items():
        if not ILLEGIBLE_FONTS.search(name) and not (directory / name).exists():
            (directory / name).symlink_to(path)


def write_word_lists(directory: Path, share_directory: Path) -> None:
    for name, patterns in WORD_LISTS.items():
        words = [word for pattern in patterns for word in _read_words(share_directory, pattern)]
        write_tokens(directory / f"{name}.txt", (w for w in words if not w.endswith("'s")))
    european = []
    for language in EUROPEAN_LANGUAGES:
        words = _read_words(share_directory, f"dict/{language}")
        words = [word for word in words if len(word) <= MAX_EUROPEAN_LENGTH]
        for subset in words, [word for word in words if not word.isascii()]:
            european += subset[:: len(subset) // WORDS_PER_LANGUAGE + 1]
    write_tokens(directory / "european.txt", european)


def write_running_text(directory: Path, share_directory: Path) -> None:
    """Write prose from the fortune files, and source code from Python's standard library."""
    prose = _read_words(share_directory, FORTUNES)
    write_tokens(directory / "prose.txt", (token for token in prose if token != "%"))
    write_tokens(directory / "code.txt", _read_words(Path(sysconfig.get_path("stdlib")), "*.py"))


def write_word_prior(path: Path, share_directory: Path) -> None:
    """Write the words that :class:`TextPrior` prefers. Later lines override earlier ones."""
    lines = []
    for size, rarity in PRIOR_RARITY.items():
        kinds = "words", "upper", "proper-names", "abbreviations"
        dialects = "english", "american", "british"
        names = (f"dict/scowl/{dialect}-{kind}.{size}" for dialect in dialects for kind in kinds)
        files = filter(Path.is_file, (share_directory / name for name in names))
        words = {word for file in files for word in file.read_text("utf-8").lower().split()}
        lines.append(" ".join([str(rarity), *sorted(filter(str.isalpha, words))]))
    patterns = (f"dict/scowl/english-contractions.{size}" for size in (10, 35))
    contractions = [word for each in patterns for word in _read_words(share_directory, each)]
    lines.append(" ".join([str(PRIOR_RARITY[10]), *contractions]).lower())
    path.write_bytes(gzip.compress("\n".join(lines).encode(), mtime=0))


def write_wallpapers(directory: Path, share_directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for path in sorted((share_directory / "backgrounds").rglob("*.jpg")):
        with Image.open(path) as wallpaper:
            wallpaper.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
            wallpaper.convert("RGB").save(directory / path.name, quality=92)


def write_tokens(path: Path, tokens: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(tokens), "utf-8")


def _read_words(directory: Path, pattern: str) -> list[str]:
    files = sorted(directory.glob(pattern))
    if not files:
        cause = "no such file; install the packages in configs/builtin/train/packages.txt"
        raise InputError(directory / pattern, cause)
    texts = (file.read_text("latin-1" if file.name == "swedish" else "utf-8") for file in files)
    return [word for text in texts for word in text.split()]
