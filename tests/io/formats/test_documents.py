import json
import re

import pytest
from markdown_it import MarkdownIt

from tests.footage import make_result
from tests.layout.test_pages import CODE, make_column, make_line
from vtspot.apis import VideoTextInferencer


def write_document(tracks, directory, format_name):
    [path] = make_result(*tracks).save(directory, [format_name])
    return path.read_text("utf-8")


@pytest.fixture
def slides():
    bullets = ["• sorted", "  - twice", "• fast", "and that is all"]
    return [
        make_line("Search", 0, 0, height=32),
        *make_column(bullets, 20, 60),
        *make_column(CODE, 20, 60, 3725, 3730),
    ]


def test_text_has_a_section_for_each_page(slides, tmp_path):
    assert write_document(slides, tmp_path, "txt").splitlines() == [
        *("[00:00:00]", "", "Search", "", "• sorted", "  - twice", "• fast", "and that is all"),
        *("", "[01:02:05]", "", *CODE),
    ]


def test_markdown_renders_as_headings_lists_and_code(slides, tmp_path):
    html = MarkdownIt().render(write_document(slides, tmp_path, "md"))
    assert html.replace(">\n", ">").replace("\n<ul", "<ul") == (
        "<h2>00:00:00 Search</h2><ul><li>sorted<ul><li>twice</li></ul></li><li>fast</li></ul>"
        "<p>and that is all</p><h2>01:02:05</h2><pre><code>" + "\n".join(CODE) + "\n</code></pre>"
    )


@pytest.mark.parametrize(
    "text",
    ["<script>x</script>", "![a](b.png)", "# x", "===", "---", "a *b* _c_", "`x` \\ &amp;", "```"],
)
@pytest.mark.parametrize("indent", ["", "    "])
def test_markup_in_the_video_is_escaped(text, indent, tmp_path):
    tracks = make_column(["first line here", indent + text, text], 0, 0)
    parser = MarkdownIt()
    tokens = parser.parse(write_document(tracks, tmp_path, "md"))[3:]  # After the heading.
    leaves = [leaf for token in tokens for leaf in token.children or [token] if leaf.content]
    assert {leaf.type for leaf in leaves} <= {"text", "fence"}
    assert "".join(leaf.content for leaf in leaves).count(text) == 2


def test_control_characters_are_escaped(tmp_path):
    assert "\\x1b[2J" in write_document([make_line("\x1b[2J", 0, 0)], tmp_path, "txt")


def test_slides_case_gives_expected_pages(shared_data, ppocr_weights, tmp_path):
    case = shared_data / "cases" / "slides"
    result = VideoTextInferencer("ppocr", ppocr_weights)(case / "clip.mp4")
    [path] = result.save(tmp_path, ["txt"])
    sections = re.split(r"\[\d\d:\d\d:\d\d\]\n", path.read_text("utf-8"))[1:]
    pages = [list(filter(None, section.splitlines())) for section in sections]
    assert pages == json.loads((case / "expected.json").read_bytes())["pages"]
