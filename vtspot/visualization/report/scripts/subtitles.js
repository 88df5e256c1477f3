// Port of vtspot/io/formats/subtitles.py. test_parity.py keeps the two equal.

const JOINER = "\u2060";
const OVERRIDE_ESCAPES = { "{": "｛", "}": "｝", "\\": `\\${JOINER}` };
const SRT_ESCAPES = { ...OVERRIDE_ESCAPES, "<": `<${JOINER}`, "-->": `--${JOINER}>` };
const VTT_ESCAPES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", "\\": `\\${JOINER}` };

function formatTimestamp(time, separator = ".", decimals = 3) {
  const ticks = Math.floor(Math.max(time, 0) * 10 ** decimals + 1e-6);
  const parts = splitMilliseconds(ticks * 10 ** (3 - decimals)).slice(0, 3);
  return (
    parts.map((part) => padNumber(part, 2)).join(":") +
    separator +
    padNumber(ticks % 10 ** decimals, decimals)
  );
}

function formatCueText({ lines }, escapes, separator) {
  const rows = lines
    .flatMap(({ text }) => text.split(LINE_BREAK))
    .map(stripText)
    .filter(Boolean);
  const escapeRow = (row) =>
    Object.entries(escapes).reduce(
      (text, escape) => text.replaceAll(...escape),
      escapeControls(row),
    );
  return rows.map(escapeRow).join(separator);
}

function formatNumberedCues(tracks, escapes, decimalSeparator) {
  const entries = buildCues(tracks).map((cue, index) => {
    const times = [cue.start, cue.end].map((time) => formatTimestamp(time, decimalSeparator));
    return `${index + 1}\n${times.join(" --> ")}\n${formatCueText(cue, escapes, "\n")}\n\n`;
  });
  return entries.join("");
}

function formatAssCue(cue) {
  const { lines } = cue;
  const times = [cue.start, cue.end].map((time) => formatTimestamp(time, ".", 2).replace(/^0/, ""));
  const [left, top, right, bottom] = mergeBoxes(lines.map(({ box }) => box));
  const centre = [left + right, top + bottom].map((sum) => Math.floor(sum / 2));
  const position = lines[0].isVertical ? "" : `\\an5\\pos(${centre})`;
  const fontSize = Math.floor(sumNumbers(lines.map(getHeight)) / lines.length);
  const text = formatCueText(cue, OVERRIDE_ESCAPES, "\\N");
  return `Dialogue: 0,${times},Default,,0,0,0,,{${position}\\fs${fontSize}}${text}\n`;
}
