// RFC 9309. Matching never backtracks, since the file is some site's own text.

interface Directive {
  readonly allows: boolean;
  /** What lies between the wildcards. */
  readonly pieces: readonly string[];
  readonly anchored: boolean;
  readonly length: number;
}

/** Unescapes what needs no escape, and escapes what is not ASCII, so that equal paths are spelt alike. */
function normalise(path: string): string {
  return path
    .replace(/%([\da-f]{2})/gi, (whole, hex: string) => {
      const character = String.fromCharCode(Number.parseInt(hex, 16));
      return /[\w.~-]/.test(character) ? character : whole.toUpperCase();
    })
    .replace(/[^!-~]+|[*$]/g, (text) => Buffer.from(text).toString('hex').toUpperCase().replace(/../g, '%$&'));
}

const productToken = (agent: string): string => /^(?:\*(?!\S)|[\w-]*)/.exec(agent.trim().toLowerCase())?.[0] ?? '';

export class RobotsTxt {
  /** The longest first, and of equals the one that allows. */
  readonly #directives: readonly Directive[];

  constructor(text: string, userAgent = '*') {
    const groups = new Map<string, Directive[]>([
      [productToken(userAgent) || '*', []],
      ['*', []],
    ]);
    const named = new Set<string>();
    let agents = new Set<string>();
    let inRules = false;
    for (const line of text.split(/[\r\n]+/)) {
      const [, field = '', value = ''] = /^([^:#]*):([^#]*)/.exec(line)?.map((part) => part.trim()) ?? [];
      if (/^user-agent$/i.test(field)) {
        if (inRules) agents = new Set();
        inRules = false;
        if (groups.has(productToken(value))) for (const set of [agents, named]) set.add(productToken(value));
      } else if (/^(?:dis)?allow$/i.test(field)) {
        inRules = true;
        if (value) for (const agent of agents) groups.get(agent)?.push(directiveOf(/^a/i.test(field), value));
      }
    }
    const own = groups.get([...groups.keys()].find((agent) => named.has(agent)) ?? '') ?? [];
    this.#directives = own.sort((a, b) => b.length - a.length || Number(b.allows) - Number(a.allows));
  }

  disallows(url: string): boolean {
    const target = url.trim().replace(/^(?:[a-z][a-z\d+.-]*:\/\/)?[^/?#]*|#.*$/gis, '');
    const path = normalise(target.startsWith('/') ? target : `/${target}`);
    return path !== '/robots.txt' && this.#directives.find((directive) => matches(directive, path))?.allows === false;
  }
}

function directiveOf(allows: boolean, value: string): Directive {
  const anchored = value.endsWith('$');
  const pieces = (anchored ? value.slice(0, -1) : value).split('*').map(normalise);
  return { allows, pieces, anchored, length: pieces.join('*').length + Number(anchored) };
}

function matches({ pieces, anchored }: Directive, path: string): boolean {
  if (!path.startsWith(pieces[0])) return false;
  let at = pieces[0].length;
  for (let index = 1; index < pieces.length; index++) {
    const piece = pieces[index];
    const found = anchored && index === pieces.length - 1 ? path.lastIndexOf(piece) : path.indexOf(piece, at);
    if (found < at) return false;
    at = found + piece.length;
  }
  return !anchored || at === path.length;
}
