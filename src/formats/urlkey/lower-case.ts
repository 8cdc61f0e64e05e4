const LETTER = String.raw`(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{M}]`;
/** A word as Java sees it: letters and digits, with single punctuation marks between two letters or two digits. */
const WORD = new RegExp(String.raw`(?:${LETTER}(?:[\p{Pd}\p{Pc}"'.](?=${LETTER}))?|\p{N}(?:["',.](?=\p{N}))?)+`, 'gu');
const LAST_CASED_IS_SIGMA = /Σ(?=\P{Cased}*$)/u;
const CASED = /\p{Cased}/u;

/**
 * Lower-cases as Java does. Quirk, final sigma: `Σ` is `ς` if it is the last of a word's cased letters, and Java's
 * words run on through hyphens and digits, where JavaScript's stop.
 */
export function lowerCase(text: string): string {
  return (text.includes('Σ') ? text.replace(WORD, withSmallSigmas) : text).toLowerCase();
}

function withSmallSigmas(word: string): string {
  const last = word.search(LAST_CASED_IS_SIGMA);
  const isFinal = last > word.search(CASED);
  return word.replaceAll('Σ', (_, at: number) => (isFinal && at === last ? 'ς' : 'σ'));
}
