"""Plain text and Markdown: the text in reading order, with a section for each page."""

import re
from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path

from vtspot.io.text import escape_controls
from vtspot.layout.pages import Page, find_pages
from vtspot.registry import WRITERS
from vtspot.structures import VideoResult

from .writer import Writer

_BULLET = re.compile(r"( *)(?:[•◦▪▫■□●○‣·∙►▶➢✓] *|[-–*] +)(?=\S)")
_NUMBERED_ITEM = re.compile(r" *\d{1,3}[.)] ")
#: Inline markup anywhere, and the characters that start a heading, rule or list.
_MARKUP = re.compile(r"[\\`*_\[\]<>&|~$#]|^[-+=]")


class DocumentWriter(Writer):
    def write(self, result: VideoResult, *paths: Path) -> None:
        pages = find_pages(result.tracks)
        paragraphs = (f"{text}\n" for page in pages for text in self.format_page(page))
        paths[0].write_text("\n".join(paragraphs), "utf-8", newline="\n")

    @abstractmethod
    def format_page(self, page: Page) -> Iterator[str]:
        """Yield a page's paragraphs. An empty line separates them in the file."""


@WRITERS.register_module("txt")
class TextWriter(DocumentWriter):
    names = ("{stem}.txt",)

    def format_page(self, page: Page) -> Iterator[str]:
        yield f"[{_format_time(page.start)}]"
        if page.title:
            yield escape_controls(page.title)
        for block in page.blocks:
            yield "\n".join(map(escape_controls, block))


@WRITERS.register_module("md")
class MarkdownWriter(DocumentWriter):
    names = ("{stem}.md",)

    def format_page(self, page: Page) -> Iterator[str]:
        title = _escape_markdown(escape_controls(page.title or ""))
        yield f"## {_format_time(page.start)} {title}".rstrip()
        for block in page.blocks:
            lines = list(map(escape_controls, block))
            yield _format_code(lines) if _is_code(lines) else _format_prose(lines)


def _format_time(seconds: float) -> str:
    minutes, whole_seconds = divmod(int(seconds + 1e-6), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}:{whole_seconds:02}"


def _escape_markdown(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _is_list_item(line: str) -> bool:
    return bool(_BULLET.match(line) or _NUMBERED_ITEM.match(line))


def _is_code(lines: list[str]) -> bool:
    """Whether the lines have an indentation that no list explains."""
    return any(line.startswith(" ") for line in lines) and not any(map(_is_list_item, lines))


def _format_code(lines: list[str]) -> str:
    code = "\n".join(lines)
    longest_run = max(map(len, re.findall("`+", code)), default=0)
    fence = "`" * max(3, longest_run + 1)
    return f"{fence}\n{code}\n{fence}"


def _format_prose(lines: list[str]) -> str:
    """Turn bullets into a nested list, and keep the other line breaks."""
    formatted: list[str] = []
    list_indents: list[int] = []  # The indentation of each open list level.
    for line in lines:
        text = line.lstrip()
        indent = len(line) - len(text)
        if _is_list_item(line):
            list_indents = [*(level for level in list_indents if level < indent), indent]
            bullet = _BULLET.match(line)
            item = (
                f"- {_escape_markdown(line[bullet.end() :])}" if bullet else _escape_markdown(text)
            )
            formatted.append("    " * (len(list_indents) - 1) + item)
            continue
        if text and list_indents and indent <= list_indents[0]:
            list_indents = []
            formatted.append("")  # Without it, the line would continue the last item.
        elif text and formatted and formatted[-1]:
            formatted[-1] += "  "  # A hard line break.
        formatted.append(_escape_markdown(text))
    return "\n".join(formatted)
