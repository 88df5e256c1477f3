// Port of vtspot/layout/grouping.py, which explains the rules. test_parity.py keeps the two equal.

const MAX_WORD_GAP = 2;
const MAX_HEIGHT_RATIO = 2;
const MAX_DURATION = 15;
const MIN_DURATION = 0.19;
const MIN_SCORE = 0.8;
const MIN_SIMILARITY = 0.7;
const EPSILON = 1e-3;

const compareLines = (a, b) => a.start - b.start || a.box[1] - b.box[1] || a.box[0] - b.box[0];

function mergeLines(lines) {
  const merged = [];
  let active = [];
  for (const row of groupConcurrentLines(lines, isSameRow).map(mergeWords).sort(compareLines)) {
    active = active.filter(({ end }) => end + EPSILON >= row.start);
    const earlier = active.find((line) => selectBetterLine(line, row));
    if (earlier) {
      const times = { start: earlier.start, end: Math.max(earlier.end, row.end) };
      Object.assign(earlier, selectBetterLine(earlier, row), times);
    } else {
      active.push(row);
      merged.push(row);
    }
  }
  return merged;
}

function groupConcurrentLines(lines, isLinked) {
  return findComponents(lines, isLinked)
    .flatMap(splitAtChanges)
    .flatMap((visible) => findComponents(visible, isLinked));
}

function findComponents(unsortedLines, isLinked) {
  const lines = unsortedLines.toSorted(compareLines);
  const parents = lines.map((_, index) => index);
  const findRoot = (index) => (parents[index] === index ? index : findRoot(parents[index]));
  for (const [i, line] of lines.entries()) {
    for (let j = i + 1; j < lines.length && lines[j].start <= line.end; j++) {
      if (!isLinked(line, lines[j])) continue;
      const roots = [findRoot(i), findRoot(j)];
      parents[Math.max(...roots)] = Math.min(...roots);
    }
  }
  return [...Map.groupBy(lines, (_, index) => findRoot(index)).values()];
}

function normalizeLineText(text) {
  return splitWords(text.normalize("NFKC").toLowerCase())
    .join("")
    .replace(/^[.,。、]+|[.,。、]+$/g, "");
}

function splitAtChanges(lines) {
  const events = lines.flatMap((line) => [
    { time: line.end, appears: false, line },
    { time: line.start, appears: true, line },
  ]);
  const changes = [];
  for (const { time, appears, line } of events.sort(
    (a, b) => a.time - b.time || a.appears - b.appears,
  )) {
    const change = changes.at(-1);
    if (!change || time > change.time + LINE_TIME_TOLERANCE || change.appearing.includes(line)) {
      changes.push({ time, appearing: [], disappearing: [] });
    }
    changes.at(-1)[appears ? "appearing" : "disappearing"].push(line);
  }
  const getBoundary = ({ appearing, disappearing }) => {
    const start = appearing[0]?.start;
    const end = disappearing.at(-1)?.end ?? Infinity;
    return [Math.min(end, start ?? end), start ?? end];
  };
  let visible = [];
  return changes.slice(0, -1).map((change, index) => {
    visible = [
      ...visible.filter((line) => !change.disappearing.includes(line)),
      ...change.appearing,
    ];
    const [start, end] = [getBoundary(change)[1], getBoundary(changes[index + 1])[0]];
    return end > start ? visible.map((line) => ({ ...line, start, end })) : [];
  });
}

function isSameRow(a, b) {
  const [along, across] = measureGaps(a, b);
  const heights = [getHeight(a), getHeight(b)];
  if (across > -MIN_ROW_OVERLAP || along <= -1) return false;
  if (Math.max(...heights) >= MAX_HEIGHT_RATIO * Math.min(...heights)) return false;
  if (areSynchronous(a, b)) return along < MAX_WORD_GAP;
  const isBrief = Math.max(getDuration(a), getDuration(b)) <= MAX_DURATION;
  return isBrief && along < MAX_WORD_GAP / 2 && areConcurrent(a, b);
}

function mergeWords(unsortedWords) {
  const direction = isRightToLeft(unsortedWords.map(({ text }) => text).join("")) ? -1 : 1;
  const words = unsortedWords.toSorted((a, b) => direction * (a.box[0] - b.box[0]));
  let { text } = words[0];
  for (const [index, word] of words.slice(1).entries()) {
    const areWide = [[...text].at(-1), [...word.text][0]].every((end) => WIDE_CHARACTER.test(end));
    text += areWide && measureGaps(words[index], word)[0] <= 0 ? word.text : ` ${word.text}`;
  }
  const longest = words.reduce((a, b) => ([...b.text].length > [...a.text].length ? b : a));
  return { ...longest, text, box: mergeBoxes(words.map(({ box }) => box)) };
}

function selectBetterLine(earlier, later) {
  const [along, across] = measureGaps(earlier, later);
  if (along >= 0 || across > -MIN_ROW_OVERLAP) return null;
  const [worse, better] = [later, earlier].sort(
    (a, b) => a.isEdited - b.isEdited || getDuration(a) * a.score - getDuration(b) * b.score,
  );
  if (worse.isEdited) return earlier.text === later.text ? better : null;
  if (isTypedPrefix(earlier, later)) return later;
  const texts = [earlier, later].map(({ text }) => normalizeLineText(text));
  if (texts[0] === texts[1]) return better;
  const [shorter, longer] = texts.map((text) => [...text]).sort((a, b) => a.length - b.length);
  const commonLength = measureCommonLength(shorter, longer);
  if (getDuration(worse) < MIN_DURATION || areConcurrent(earlier, later)) {
    return commonLength >= MIN_SIMILARITY * shorter.length ? better : null;
  }
  const hasLowScore = Math.min(earlier.score, later.score) < MIN_SCORE;
  return hasLowScore && commonLength >= MIN_SIMILARITY * longer.length ? better : null;
}

function isTypedPrefix(prefix, line) {
  const shifts = [0, 2].map((edge) => Math.abs(prefix.box[edge] - line.box[edge]));
  const [start, text] = [normalizeLineText(prefix.text), normalizeLineText(line.text)];
  if (Math.min(...shifts) >= Math.max(...shifts) / 2 || start === text || !text.startsWith(start))
    return false;
  const lastWord = splitWords(prefix.text).at(-1);
  const isWholeWord = splitWords(line.text)
    .map(normalizeLineText)
    .includes(normalizeLineText(lastWord));
  return (
    isWholeWord ||
    WIDE_CHARACTER.test([...lastWord].at(-1)) ||
    getDuration(prefix) <= LINE_TIME_TOLERANCE
  );
}
