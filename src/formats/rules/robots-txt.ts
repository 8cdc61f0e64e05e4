// Reads robots.txt (RFC 9309). Any site may have written the file, so its wildcards are matched without backtracking.

interface Directive {
  readonly allows: boolean;
  /** What lies between the wildcards. */
  readonly pieces: readonly string[];
  /** Whether it ends with `$`, and so must match to the end of the path. */
  readonly anchored: boolean;
  /** Of the directives that match a path, the longest wins. */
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

/** A robot's name without its version, in lower case: `Heritrix/3.4` gives `heritrix`. A lone `*` stays. */
function productToken(agent: string): string {
  return /^(?:\*(?!\S)|[\w-]*)/.exec(agent.trim().toLowerCase())?.[0] ?? '';
}

/** Captures the name and the value of a line, without any comment. */
const FIELD = /^([^:#]*):([^#]*)/;
/** The parts of a URL that directives do not see: its scheme and server, and its fragment. */
const OUTSIDE_PATH_AND_QUERY = /^(?:[a-z][a-z\d+.-]*:\/\/)?[^/?#]*|#.*$/gis;

/** The directives of the groups that name a robot or, if none does, of the groups for `*`. */
function directivesFor(robot: string, text: string): Directive[] {
  const byAgent = new Map<string, Directive[]>();
  let groupAgents = new Set<string>();
  let groupHasRules = false;
  for (const line of text.split(/[\r\n]+/)) {
    const [, name = '', value = ''] = FIELD.exec(line)?.map((part) => part.trim()) ?? [];
    const field = name.toLowerCase();
    if (field === 'user-agent') {
      // Agents that are listed together share a group. One that follows a rule starts the next group.
      if (groupHasRules) groupAgents = new Set();
      groupHasRules = false;
      const agent = productToken(value);
      if (agent !== robot && agent !== '*') continue;
      groupAgents.add(agent);
      if (!byAgent.has(agent)) byAgent.set(agent, []);
    } else if (field === 'allow' || field === 'disallow') {
      groupHasRules = true;
      if (value === '') continue;
      for (const agent of groupAgents) byAgent.get(agent)?.push(directiveOf(field === 'allow', value));
    }
  }
  return byAgent.get(robot) ?? byAgent.get('*') ?? [];
}

export class RobotsTxt {
  /** The longest comes first. Of two that are equally long, the one that allows comes first. */
  readonly #directives: readonly Directive[];

  constructor(text: string, userAgent = '*') {
    const directives = directivesFor(productToken(userAgent) || '*', text);
    this.#directives = directives.sort((a, b) => b.length - a.length || Number(b.allows) - Number(a.allows));
  }

  disallows(url: string): boolean {
    const target = url.trim().replace(OUTSIDE_PATH_AND_QUERY, '');
    const path = normalise(target.startsWith('/') ? target : `/${target}`);
    if (path === '/robots.txt') return false;
    const winner = this.#directives.find((directive) => matches(directive, path));
    return winner !== undefined && !winner.allows;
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
    const mustEndPath = anchored && index === pieces.length - 1;
    const found = mustEndPath ? path.lastIndexOf(piece) : path.indexOf(piece, at);
    if (found < at) return false;
    at = found + piece.length;
  }
  return !anchored || at === path.length;
}
