// Port of vtspot/layout/lines.py, which explains the rules. test_parity.py keeps the two equal.

const LINE_TIME_TOLERANCE = 0.3;
const MAX_STATIC_TRAVEL = 0.25;
const MIN_ROW_OVERLAP = 0.6;
const MAX_LINE_GAP = 1.2;
const MIN_COLUMN_ASPECT = 1.5;
const SAMPLE_COUNT = 9;

// A line is {text, score, start, end, box, isVertical, isEdited}.
// Its box is [left, top, right, bottom].
const getDuration = ({ start, end }) => end - start;
const getHeight = ({ box }) => Math.max(1, box[3] - box[1]);
const mergeBoxes = (boxes) => getBounds(boxes.flatMap((box) => [box.slice(0, 2), box.slice(2)]));
const getTimeTolerance = (a, b) =>
  Math.min(LINE_TIME_TOLERANCE, getDuration(a) / 2, getDuration(b) / 2);

function measureGaps(a, b) {
  if (a.isVertical !== b.isVertical) return [Infinity, Infinity];
  const height = Math.min(getHeight(a), getHeight(b));
  return [0, 1].map(
    (i) => (Math.max(a.box[i], b.box[i]) - Math.min(a.box[i + 2], b.box[i + 2])) / height,
  );
}

function areSynchronous(a, b) {
  return Math.max(Math.abs(a.start - b.start), Math.abs(a.end - b.end)) <= getTimeTolerance(a, b);
}

function areConcurrent(a, b) {
  return Math.min(a.end, b.end) - Math.max(a.start, b.start) > getTimeTolerance(a, b);
}

function areStacked(a, b) {
  const [along, across] = measureGaps(a, b);
  return along < 0 && -MIN_ROW_OVERLAP <= across && across < MAX_LINE_GAP && areConcurrent(a, b);
}

/** Split `items` into runs, with a new run wherever `isBreak(previous, item)` holds. */
function splitIntoRuns(items, isBreak) {
  const runs = [];
  for (const [index, item] of items.entries()) {
    if (index === 0 || isBreak(items[index - 1], item)) runs.push([]);
    runs.at(-1).push(item);
  }
  return runs;
}

function splitIntoLines(track) {
  const runs = splitIntoRuns(track.spans, (previous, span) => span.first > previous.last + 1);
  return runs.flatMap((spans) => splitAtSteps(track, spans) ?? buildLine(track, spans, spans));
}

function splitAtSteps(track, spans) {
  const staticSpans = spans.filter(
    (span) => getDuration(span) > LINE_TIME_TOLERANCE && span.last > span.first,
  );
  const staticDuration = sumNumbers(staticSpans.map(getDuration));
  if (staticSpans.length < 2 || staticDuration <= (spans.at(-1).end - spans[0].start) / 2)
    return null;
  let first = 0;
  return splitIntoRuns(staticSpans, isStep).map((group) => {
    const [staticStart, staticStop] = [spans.indexOf(group[0]), spans.indexOf(group.at(-1)) + 1];
    const stop = group.at(-1) === staticSpans.at(-1) ? spans.length : staticStop;
    const line = buildLine(track, spans.slice(first, stop), spans.slice(staticStart, staticStop));
    first = stop;
    return line;
  });
}

function isStep(...spans) {
  const [a, b] = spans.map(computeBox);
  const thickness = Math.min(a[2] - a[0], a[3] - a[1], b[2] - b[0], b[3] - b[1]);
  return [0, 1].some((axis) => {
    const [near, far] = [a[axis] - b[axis], a[axis + 2] - b[axis + 2]];
    return Math.min(...[near, far, (near + far) / 2].map(Math.abs)) > MAX_STATIC_TRAVEL * thickness;
  });
}

function buildLine(track, spans, measuredSpans) {
  const [{ first }, { last }] = [measuredSpans[0], measuredSpans.at(-1)];
  const boxes = Array.from({ length: SAMPLE_COUNT }, (_, step) => {
    const frame = first + Math.floor(((last - first + 1) * (2 * step + 1)) / (2 * SAMPLE_COUNT));
    return computeBox(measuredSpans[bisect(measuredSpans, (span) => span.last >= frame)]);
  });
  const [left, top, right, bottom] = [0, 1, 2, 3].map(
    (edge) => boxes.map((box) => box[edge]).sort((a, b) => a - b)[SAMPLE_COUNT >> 1],
  );
  const text = stripText(track.text);
  const isTall = bottom - top > MIN_COLUMN_ASPECT * (right - left);
  const isVertical = isTall && [...text].length > 1 && WIDE_CHARACTER.test(text);
  const box = isVertical ? [top, -right, bottom, -left] : [left, top, right, bottom];
  return {
    text,
    score: track.score,
    start: spans[0].start,
    end: spans.at(-1).end,
    box,
    isVertical,
    isEdited: Boolean(track.edited),
  };
}

const computeBox = (span) => getBounds(span.polygon).map(Math.round);

/** Sum with Neumaier's compensation, as Python's `sum` does, so that ties fall the same way. */
function sumNumbers(values) {
  let [sum, error] = [0, 0];
  for (const value of values) {
    const next = sum + value;
    error += Math.abs(sum) >= Math.abs(value) ? sum - next + value : value - next + sum;
    sum = next;
  }
  return sum + error;
}
