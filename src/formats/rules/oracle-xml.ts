// The rules of the Wayback Machine's access oracle.
import { parseXml, XmlElement } from '@rgrove/parse-xml';
import { badBody, messageOf, quote } from '../../base/errors.ts';
import { NO_ACCESS, PUBLIC } from './rule.ts';
import { importRule, type RuleImport } from './rule-json.ts';

const TAGS = `id policy surt who privateComment publicComment exactMatch lastModified
  captureStart captureEnd retrievalStart retrievalEnd secondsSinceCapture`.split(/\s+/);
/** Captures the scheme, the labels, the port and the path of a SURT such as `http://(org,example,:8080)/a`. */
const SURT = /^([a-z][a-z\d]*:\/*)?\(([^)/:]*)(:\d+)?(?:\)(\/.*)?)?$/is;
const DAY = 86_400;

const elementsIn = (parent: XmlElement): XmlElement[] => parent.children.filter((node) => node instanceof XmlElement);

export function importOracleXml(xml: string): RuleImport {
  let root: XmlElement | null;
  try {
    root = parseXml(xml.trimStart()).root;
  } catch (error) {
    throw badBody(`The XML is not valid: ${messageOf(error).split('\n')[0]}`);
  }
  if (root?.name !== 'list') throw badBody('The XML must be a <list> of <rule>');
  const found: RuleImport = { rules: [], problems: [], hasForeignIds: true };
  for (const [index, element] of elementsIn(root).entries())
    importRule(found, `Rule ${index + 1}`, () => ruleOf(element));
  return found;
}

function ruleOf(element: XmlElement): unknown {
  const unknown = element.name === 'rule' ? elementsIn(element).find(({ name }) => !TAGS.includes(name)) : element;
  if (unknown) throw badBody(`it has an unknown element ${quote(unknown.name)}`);
  const given = Object.fromEntries(elementsIn(element).map(({ name, text }) => [name, text.trim() || undefined]));
  const { policy = 'allow', secondsSinceCapture } = given;
  if (policy !== 'allow' && policy !== 'block') throw badBody(`the policy ${quote(policy)} cannot be expressed`);
  if (policy === 'allow' && given.who)
    throw badBody(`it allows only ${quote(given.who)}. Make a policy for that access point`);
  const range = (start?: string, end?: string): unknown => (start || end ? { start, end } : null);
  return {
    id: given.id,
    policyId: policy === 'allow' ? PUBLIC : NO_ACCESS,
    urlPatterns: [patternOf(given.surt ?? '', given.exactMatch === 'true')],
    captured: range(given.captureStart, given.captureEnd),
    accessed: range(given.retrievalStart, given.retrievalEnd),
    period: secondsSinceCapture && { days: Math.ceil(Number(secondsSinceCapture) / DAY) },
    publicMessage: given.publicComment,
    privateComment: given.privateComment,
    enabled: true,
  };
}

function patternOf(surt: string, isExact: boolean): string {
  const [whole, scheme = 'http://', labels, port = '', path] = SURT.exec(surt) ?? [];
  if (!whole) throw badBody(`${quote(surt)} is not a SURT such as http://(org,example,)/`);
  const host = labels.replace(/,$/, '').split(',').reverse().join('.');
  if (!host) return '*';
  const isDomain = !path && !port && !surt.endsWith(')');
  if (isDomain) return `*.${host}`;
  return `${scheme}${host}${port}${path?.replaceAll('*', '%2A') ?? '/'}${isExact ? '' : '*'}`;
}
