// Pure operations on tracks, which have the fields of the result JSON. A track also has `origins`,
// the ids of the report's tracks that it derives from, which select its crops and are not saved.

/** The fields of a track whose text the user entered. */
const EDITED_FIELDS = { score: 1, edited: true };

/** The duration of an added track, in seconds. */
const DEFAULT_DURATION = 2;

function findSpan(track, time) {
  const index = bisect(track.spans, (span) => span.start > time + TIME_TOLERANCE) - 1;
  const span = track.spans[index];
  return span && time + TIME_TOLERANCE < span.end ? span : undefined;
}

/** Return the left, top, right and bottom of some points. */
function getBounds(points) {
  const extend = ([left, top, right, bottom], [x, y]) => [
    Math.min(left, x),
    Math.min(top, y),
    Math.max(right, x),
    Math.max(bottom, y),
  ];
  return points.reduce(extend, [Infinity, Infinity, -Infinity, -Infinity]);
}

function createRectangle(bounds) {
  const [left, top, right, bottom] = bounds.map((value) => Number(value.toFixed(1)));
  return [
    [left, top],
    [right, top],
    [right, bottom],
    [left, bottom],
  ];
}

const encloseSpans = (spans) => createRectangle(getBounds(spans.flatMap((span) => span.polygon)));

function retimeSpan(span, start, end, clock) {
  const first = start === span.start ? span.first : clock.getIndex(start);
  const last = end === span.end ? span.last : clock.getLastIndex(end);
  return { ...span, first, last: Math.max(first, last), start, end };
}

function replaceSpans(track, spans) {
  const hasBestFrame = spans.some(
    ({ first, last }) => first <= track.best_frame && track.best_frame <= last,
  );
  const best_frame = hasBestFrame ? track.best_frame : null;
  return { ...track, start: spans[0].start, end: spans.at(-1).end, best_frame, spans };
}

/** Clip the spans to the new times, and extend the first and the last to reach them. */
function retimeTrack(track, start, end, clock) {
  if (!(start < end)) {
    throw new RangeError(
      `The start (${formatTime(start)}) must be before the end (${formatTime(end)}).`,
    );
  }
  let spans = track.spans.filter((span) => span.start < end && span.end > start);
  if (!spans.length) spans = [track.spans.findLast((span) => span.end <= start) ?? track.spans[0]];
  const retime = (span, index) =>
    retimeSpan(span, index ? span.start : start, index < spans.length - 1 ? span.end : end, clock);
  return replaceSpans(track, spans.map(retime));
}

/** Return the parts before and from `time`. Neither extends into a gap between spans. */
function splitTrack(track, time, secondId, clock) {
  const before = track.spans.findLast((span) => span.start < time - TIME_TOLERANCE);
  const after = track.spans.find((span) => span.end > time + TIME_TOLERANCE);
  if (!before || !after) {
    throw new RangeError("To split a track, seek to one of its frames after the first.");
  }
  return [
    retimeTrack(track, track.start, Math.min(time, before.end), clock),
    { ...retimeTrack(track, Math.max(time, after.start), track.end, clock), id: secondId },
  ];
}

function setTrackBox(track, polygon) {
  const [first, last] = [track.spans[0], track.spans.at(-1)];
  const span = { first: first.first, last: last.last, start: first.start, end: last.end, polygon };
  return replaceSpans(track, [span]);
}

/** Return a subtitle from `start`, in the box of the nearest one or else at the bottom. */
function createTrack(id, start, tracks, { width, height, duration }, clock) {
  const subtitles = tracks.filter((track) => track.kind === "subtitle");
  const next = subtitles.find((track) => track.start > start + TIME_TOLERANCE);
  const nearest = subtitles.findLast((track) => track.start <= start) ?? next;
  let bounds = [0.2 * width, 0.86 * height, 0.8 * width, 0.93 * height];
  if (nearest) bounds = getBounds(nearest.spans[0].polygon);
  // Stack it above the subtitles that are already displayed.
  for (const span of subtitles.flatMap((track) => findSpan(track, start) ?? [])) {
    const [left, top, right, bottom] = bounds;
    const shift = Math.max(0, bottom - getBounds(span.polygon)[1]);
    if (shift <= top) bounds = [left, top - shift, right, bottom - shift];
  }
  const end = roundTime(Math.min(start + DEFAULT_DURATION, next?.start ?? duration));
  const span = retimeSpan({ polygon: createRectangle(bounds) }, start, end, clock);
  const fields = { id, text: "", ...EDITED_FIELDS, kind: "subtitle", best_frame: null };
  return replaceSpans({ ...fields, origins: [] }, [span]);
}

/** Join the texts in reading order. Of equal texts in succession, only one is kept. */
function mergeTexts(tracks) {
  const overlapInTime = (a, b) =>
    Math.min(a.end, b.end) - Math.max(a.start, b.start) > TIME_TOLERANCE;
  const getBox = (track) => getBounds(track.spans[0].polygon);
  const isBelow = (a, b) => getBox(a)[1] + getBox(a)[3] > 2 * getBox(b)[3];
  const compare = (a, b) => {
    if (!overlapInTime(a, b)) return a.start - b.start;
    const axis = isBelow(a, b) || isBelow(b, a) ? 1 : 0;
    return getBox(a)[axis] - getBox(b)[axis];
  };
  const ordered = tracks.toSorted(compare);
  const parts = ordered.map((track, index) => {
    const previous = ordered[index - 1];
    if (!previous) return track.text;
    if (overlapInTime(track, previous)) return (isBelow(track, previous) ? "\n" : " ") + track.text;
    return normalizeText(track.text) === normalizeText(previous.text) ? "" : ` ${track.text}`;
  });
  return parts.join("").trim();
}

/** Return spans for every frame of the tracks. Concurrent polygons become their enclosing box. */
function mergeSpans(tracks, clock) {
  const edges = tracks.flatMap((track) => track.spans.flatMap((span) => [span.start, span.end]));
  const times = [...new Set(edges)].sort((a, b) => a - b);
  const merged = [];
  for (const [index, end] of times.slice(1).entries()) {
    const start = times[index];
    const spans = tracks.flatMap((track) => findSpan(track, start) ?? []);
    if (!spans.length) continue;
    const polygon = spans.length > 1 ? encloseSpans(spans) : spans[0].polygon;
    const span = retimeSpan({ ...spans[0], polygon }, start, end, clock);
    const previous = merged.at(-1);
    // Edited times can fall inside one frame, which only one span may hold.
    if (previous && span.last <= previous.last) previous.end = end;
    else merged.push({ ...span, first: Math.max(span.first, (previous?.last ?? -1) + 1) });
  }
  return merged;
}

/** Merge tracks, in order of appearance, into the first. Subtitles become one static cue. */
function mergeTracks(tracks, clock) {
  const origins = [...new Set(tracks.flatMap((track) => track.origins))];
  const fields = { ...tracks[0], text: mergeTexts(tracks), ...EDITED_FIELDS, origins };
  const merged = replaceSpans(fields, mergeSpans(tracks, clock));
  return merged.kind === "subtitle" ? setTrackBox(merged, encloseSpans(merged.spans)) : merged;
}
