// The table's search, with the tolerance of `vtspot search`.

const CHARACTERS_PER_ERROR = 6;

class Query {
  static #normalizedTexts = new WeakMap();

  constructor(text) {
    this.literal = text.trim().toLowerCase();
    this.normalized = normalizeText(text);
    this.characters = [...this.normalized];
    const { length } = this.characters;
    const weight = length + this.characters.filter((character) => character >= "\u2e80").length;
    const maxErrors = Math.floor(weight / CHARACTERS_PER_ERROR);
    this.minRatio = 100 * (1 - maxErrors / length) - 0.01;
    // Of `maxErrors + 1` pieces of the query, a match contains at least one unchanged.
    const getOffset = (step) => Math.floor((length * step) / (maxErrors + 1));
    this.pieces = Array.from({ length: maxErrors + 1 }, (_, step) =>
      this.characters.slice(getOffset(step), getOffset(step + 1)).join(""),
    );
  }

  static #getText(track) {
    if (!Query.#normalizedTexts.has(track)) {
      Query.#normalizedTexts.set(track, normalizeText(track.text.replaceAll("\n", " ")));
    }
    return Query.#normalizedTexts.get(track);
  }

  /** Return `{ratio, position}` for each matching track's id; `position` is a fraction of its text. */
  matchTracks(tracks) {
    const matches = new Map();
    for (const track of tracks) {
      const match = this.#matchTrack(track);
      if (match) matches.set(track.id, match);
    }
    for (const track of this.#findPhraseTracks(tracks))
      matches.set(track.id, { ratio: 100, position: 0 });
    return matches;
  }

  #matchTrack(track) {
    if (!this.normalized) return track.text.includes(this.literal) && { ratio: 100, position: 0 };
    const text = Query.#getText(track);
    const index = text.indexOf(this.normalized);
    if (index >= 0)
      return { ratio: 100, position: (index + this.normalized.length / 2) / text.length };
    if (!this.pieces.some((piece) => text.includes(piece))) return null;
    const { length } = this.characters;
    const characters = [...text];
    while (characters.length < length) characters.push("\n");
    let best = { ratio: 0 };
    for (let start = 1 - length; start < characters.length; start++) {
      const part = characters.slice(Math.max(0, start), start + length);
      const ratio = (200 * measureCommonLength(this.characters, part)) / (length + part.length);
      if (ratio > best.ratio) best = { ratio, position: (start + length / 2) / characters.length };
    }
    return best.ratio >= this.minRatio && best;
  }

  /** Return the concurrent tracks that contain the query when read one after another. */
  #findPhraseTracks(tracks) {
    if (!/\s|[\u2e80-\uffff]/.test(this.literal)) return [];
    const extend = (chain, rest) =>
      tracks.flatMap((track) => {
        const text = Query.#getText(track);
        if (!text || text[0] !== rest[0] || chain.includes(track)) return [];
        if (chain.some((other) => other.start >= track.end || other.end <= track.start)) return [];
        if (text.startsWith(rest)) return [...chain, track];
        return rest.startsWith(text) ? extend([...chain, track], rest.slice(text.length)) : [];
      });
    const breaks = [...this.literal.matchAll(/\s+|(?<=[\u2e80-\ud7ff\uf900-\uffff])(?=.)/g)];
    return breaks.flatMap(({ index }) => {
      const head = normalizeText(this.literal.slice(0, index));
      const firsts = head ? tracks.filter((track) => Query.#getText(track).endsWith(head)) : [];
      return firsts.flatMap((track) => extend([track], this.normalized.slice(head.length)));
    });
  }
}
