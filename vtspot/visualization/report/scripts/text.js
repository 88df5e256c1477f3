// Ports of vtspot/io/text.py and of Python's string methods. test_parity.py keeps them equal.

const CONTROL_CHARACTERS = /[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]/gu;
const IGNORED_CHARACTERS =
  /[ \t!"'(),\-.:;?[\]_`¡«·»¿\u2000-\u2027\u3001\u3002\u3008-\u3011\u060c\u061f\u0300-\u036f\u0591-\u05c7\u064b-\u065f]/gu;
const HOMOGLYPHS = {
  0: "o",
  ø: "o",
  đ: "d",
  æ: "ae",
  œ: "oe",
  1: "l",
  i: "l",
  ł: "l",
  "|": "l",
  ς: "σ",
};
const WHITESPACE = /[\p{White_Space}\x1c-\x1f]+/u;
const OUTER_WHITESPACE = new RegExp(`^${WHITESPACE.source}|${WHITESPACE.source}$`, "gu");
const LINE_BREAK = /[\n-\r\x1c-\x1e\x85\u2028\u2029]/;
// JavaScript lacks the Unicode properties East_Asian_Width and Bidi_Class.
const WIDE_CHARACTER =
  /[\u1100-\u115f\u2e80-\u303e\u3041-\u3247\u3250-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe10-\ufe19\ufe30-\ufe6f\uff01-\uff60\uffe0-\uffe6\u{20000}-\u{3fffd}\p{Emoji_Presentation}]/u;
const RIGHT_TO_LEFT_CHARACTER = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefe]/;

/** Spell out control characters, as Python's `ascii` does. */
function escapeControls(text) {
  return text.replace(CONTROL_CHARACTERS, (character) => {
    const code = character.charCodeAt(0);
    const escape = code < 256 ? `\\x${padNumber(code.toString(16), 2)}` : `\\u${code.toString(16)}`;
    return { "\t": "\\t", "\n": "\\n", "\r": "\\r" }[character] ?? escape;
  });
}

/** Drop case, accents, spaces and punctuation, and unify homoglyphs. */
function normalizeText(text) {
  // The round trip through upper case stands in for case folding: ß becomes ss.
  const folded = text.normalize("NFKD").toLowerCase().toUpperCase().toLowerCase();
  const characters = [...folded.replace(IGNORED_CHARACTERS, "")];
  return characters
    .map((character) => HOMOGLYPHS[character] ?? character)
    .join("")
    .normalize("NFC");
}

const splitWords = (text) => text.split(WHITESPACE).filter(Boolean);
const stripText = (text) => text.replace(OUTER_WHITESPACE, "");

/** Return whether most letters are of a right-to-left script. */
function isRightToLeft(text) {
  const letters = text.match(/[\p{L}\p{Mc}]/gu) ?? [];
  return (
    letters.filter((letter) => RIGHT_TO_LEFT_CHARACTER.test(letter)).length > letters.length / 2
  );
}

/** Return the length of the longest common subsequence of two arrays of characters. */
function measureCommonLength(first, second) {
  // One length for each prefix of `second`.
  let lengths = new Array(second.length + 1).fill(0);
  for (const character of first) {
    const row = [0];
    for (const [index, other] of second.entries()) {
      row.push(character === other ? lengths[index] + 1 : Math.max(row[index], lengths[index + 1]));
    }
    lengths = row;
  }
  return lengths.at(-1);
}
