import { lazyPackage } from '../../base/lazy-package.ts';
import { REFUSED, RIGHT_TO_LEFT } from './nameprep-tables.ts';

const tr46 = lazyPackage<typeof import('tr46')>('tr46');

const LONGEST_LABEL = 63;
/** Mapping can shorten a label, but hardly by this much. Punycode is quadratic, so longer ones are not tried. */
const LONGEST_UNMAPPED_LABEL = 255;
/** Four times what the DNS allows. Mapping is slow, so it is not spent on longer hosts. */
const LONGEST_HOST = 1024;

const NOT_ASCII = /[^\0-\x7f]/;
const DOTS = /[.\u3002\uff0e\uff61]/;
/** Close to table D.2 of RFC 3454, once the right-to-left letters are left out. */
const LETTER = /[\p{L}\p{Mc}]/u;
const TRANSITIONAL = { transitionalProcessing: true };

/** A host's ASCII form by IDNA 2003, or undefined if that refuses it. UTS 46 does the mapping, but allows more. */
export function asciiHost(host: string): string | undefined {
  if (host.length > LONGEST_HOST) return undefined;
  const labels = host.split(DOTS);
  const isLoneDot = labels.length === 2 && host.length === 1;
  if (isLoneDot) return '.';
  const rooted = labels.at(-1) === '';
  const encoded = (rooted ? labels.slice(0, -1) : labels).map(asciiLabel);
  if (encoded.some((label) => !label || label.length > LONGEST_LABEL)) return undefined;
  return (rooted ? [...encoded, ''] : encoded).join('.');
}

function asciiLabel(label: string): string | undefined {
  if (!NOT_ASCII.test(label)) return label;
  if (label.length > LONGEST_UNMAPPED_LABEL || REFUSED.test(label)) return undefined;
  // The hyphen keeps tr46 from decoding a label that starts with `xn--` once it is mapped.
  const mapped = tr46().toUnicode(`-${label}`, TRANSITIONAL).domain.slice(1);
  if (!NOT_ASCII.test(mapped)) return mapped;
  if (mapped.startsWith('xn--') || mixesDirections(mapped)) return undefined;
  return tr46().toASCII(mapped, TRANSITIONAL) ?? undefined;
}

/** A label with right-to-left characters must start and end with them, and have no left-to-right ones. */
function mixesDirections(label: string): boolean {
  if (!RIGHT_TO_LEFT.test(label)) return false;
  const characters = [...label];
  return characters.some(
    (character, at) =>
      !RIGHT_TO_LEFT.test(character) && (at === 0 || at === characters.length - 1 || LETTER.test(character)),
  );
}
