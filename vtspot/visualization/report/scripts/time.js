// Timestamps, and the mapping between seconds and frame indices.

/** Seconds by which two containers may round the time of one frame differently. */
const TIME_TOLERANCE = 0.001;

const clamp = (value, minimum, maximum) => Math.max(minimum, Math.min(value, maximum));
const roundTime = (seconds) => Number(seconds.toFixed(6));
const padNumber = (value, digitCount) => String(value).padStart(digitCount, "0");

/** Return the hours, minutes, seconds and remaining milliseconds of a whole number of ms. */
function splitMilliseconds(total) {
  const parts = [total / 3600000, (total / 60000) % 60, (total / 1000) % 60, total % 1000];
  return parts.map(Math.floor);
}

/** Return `[H:]MM:SS.mmm`. */
function formatTime(time) {
  const [hours, minutes, seconds, milliseconds] = splitMilliseconds(Math.round(time * 1000));
  const rest = `${padNumber(minutes, 2)}:${padNumber(seconds, 2)}.${padNumber(milliseconds, 3)}`;
  return hours ? `${hours}:${rest}` : rest;
}

/** Parse seconds or `[H:]M:S`, with a decimal point or comma. */
function parseTime(text) {
  const normalized = text.normalize("NFKC").trim().replace(",", ".");
  if (!/^(\d+:){0,2}(\d+\.?\d*|\.\d+)$/.test(normalized)) {
    throw new RangeError(`"${text}" is not a time; use seconds or [H:]M:S.`);
  }
  return normalized.split(":").reduce((total, part) => 60 * total + Number(part), 0);
}

/** Return the index of the first item for which `isAfter` holds, in an array sorted by it. */
function bisect(items, isAfter) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isAfter(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * Interpolates between the frames whose times a result states. That is exact at a constant frame
 * rate, and at every span boundary at a variable one.
 */
class FrameClock {
  constructor({ source, tracks }, firstFrameTime) {
    const times = new Map([[0, firstFrameTime]]);
    for (const span of tracks.flatMap((track) => track.spans)) {
      times.set(span.first, span.start).set(span.last + 1, span.end);
    }
    times.set(Math.max(1, source.frame_count), source.duration);
    this.knots = [...times].map(([index, time]) => ({ index, time }));
    this.knots.sort((a, b) => a.index - b.index);
  }

  #interpolate(value, from, to) {
    const next = clamp(
      bisect(this.knots, (knot) => knot[from] > value),
      1,
      this.knots.length - 1,
    );
    const [before, after] = [this.knots[next - 1], this.knots[next]];
    const fraction = (value - before[from]) / (after[from] - before[from] || 1);
    return before[to] + fraction * (after[to] - before[to]);
  }

  /** Return the index of the frame that is displayed at `time`. */
  getIndex(time) {
    return Math.max(0, Math.floor(this.#interpolate(time + TIME_TOLERANCE, "time", "index")));
  }

  /** Return the index of the last frame that starts before `end`. */
  getLastIndex(end) {
    return this.getIndex(end - 2 * TIME_TOLERANCE);
  }

  getTime(index) {
    return roundTime(this.#interpolate(index, "index", "time"));
  }
}
