// Port of vtspot/layout/cues.py, which explains the rules. test_parity.py keeps the two equal.

function buildCues(tracks) {
  const subtitles = tracks.filter(({ kind, text }) => kind === "subtitle" && stripText(text));
  const stacks = groupConcurrentLines(mergeLines(subtitles.flatMap(splitIntoLines)), areStacked);
  stacks.sort((a, b) => compareLines(a[0], b[0]));
  return stacks.map((lines, index) => {
    const following = stacks[index + 1] ?? [];
    const isReplaced = lines.some((line) =>
      following.some(
        (other) => Math.max(...measureGaps(line, other)) < 0 && !areConcurrent(line, other),
      ),
    );
    const { start, end } = lines[0];
    return { lines, start, end: isReplaced ? Math.min(end, following[0].start) : end };
  });
}
