// A made-up archive: yearly crawls of sites of very uneven size, which revisit pages and poll a few home pages.
const LINES_A_FILE = 10_000;
const CRAWLS = 8;
const HOT_SITES = 4;
const BASE32 = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567';
const TRIPLES = Array.from({ length: 32_768 }, (_, n) => BASE32[n >> 10] + BASE32[(n >> 5) & 31] + BASE32[n & 31]);

/** Scatters a whole number over 32 bits. */
function mix(number) {
  const once = Math.imul(number ^ (number >>> 16), 0x45d9f3b);
  const twice = Math.imul(once ^ (once >>> 16), 0x45d9f3b);
  return (twice ^ (twice >>> 16)) >>> 0;
}

const fraction = (number) => mix(number) / 2 ** 32;
/** Below `bound`, with small numbers far more common. */
const skewed = (number, bound) => Math.floor((bound + 1) ** fraction(number)) - 1;

const WORDS = Array.from({ length: 8192 }, (_, n) =>
  Array.from(
    { length: 2 + (n % 3) },
    (_, at) => 'bdfgklmnprstvw'[mix(n * 8 + at) % 14] + 'aeiou'[mix(n * 8 + at + 4) % 5],
  ).join(''),
);
const word = (number) => WORDS[skewed(number, WORDS.length)];

function digest(number) {
  let text = '';
  for (let at = 0; at < 11; at++) text += TRIPLES[mix(mix(number) + at) & 32_767];
  return text.slice(1);
}

export class Archive {
  constructor(captures) {
    this.captures = captures;
    this.files = Math.ceil(captures / LINES_A_FILE);
    this.sites = Math.max(Math.floor(captures / 200), 50);
  }

  host(site) {
    return `${WORDS[mix(site) % WORDS.length]}${site}.${site % 3 ? 'example' : 'gov.test'}`;
  }

  /** The page that the capture of this number is of. */
  page(number) {
    const isHot = number % 50 === 0;
    const site = isHot ? (number / 50) % HOT_SITES : skewed(number * 2, this.sites);
    const page = isHot ? 0 : 1 + Math.floor(fraction(number * 2 + 1) * (2 + this.captures / 25 / (site + 1)));
    const id = mix(site) + page * 8;
    const [name, folder] = [`${word(id)}-${word(id + 1)}-${page}`, `${word(site + (page % 20))}/${word(page % 7)}`];
    const [path, mime] = isHot
      ? ['', 'text/html']
      : [
          [`${folder}/${word(id + 2)}-${name}/`, 'text/html'],
          [`${folder}/${name}.html`, 'text/html'],
          [`${folder}/view.php?topic=${name}&page=${page % 40}`, 'text/html'],
          [`uploads/${2012 + (page % 9)}/${name}_Large.JPG`, 'image/jpeg'],
          [`assets/${name}.js?v=${page % 11}`, 'application/javascript'],
        ][mix(id) % 5];
    return { id, site, mime, url: `https://${site % 2 ? 'www.' : ''}${this.host(site)}/${path}` };
  }

  /** The unsorted CDX11 of one WARC. */
  file(index) {
    const year = 2016 + Math.floor((index * CRAWLS) / this.files);
    const began = Date.UTC(year, 0, 1) + (index % Math.ceil(this.files / CRAWLS)) * LINES_A_FILE * 100;
    const name = `NATIONAL-WEB-HARVEST-${year}-${began}-${String(index).padStart(6, '0')}~crawler.example~8443.warc.gz`;
    const lines = [];
    let timestamp = '';
    for (let at = 0, offset = 0; at < LINES_A_FILE && index * LINES_A_FILE + at < this.captures; at++) {
      if (at % 10 === 0) timestamp = new Date(began + at * 100).toISOString().replace(/\D/g, '').slice(0, 14);
      const number = index * LINES_A_FILE + at;
      const { id, mime, url } = this.page(number);
      const isRevisit = mime !== 'text/html' && year > 2016 && number % 3 > 0;
      const length = isRevisit ? 500 + (number % 300) : 900 + skewed(number + 7, 300_000);
      const described = `${isRevisit ? 'warc/revisit' : mime} ${number % 23 ? 200 : 404} ${digest(mime === 'text/html' ? ~number : id)}`;
      lines.push(`${url.slice(8)} ${timestamp} ${url} ${described} - - ${length} ${offset} ${name}\n`);
      offset += length;
    }
    return Buffer.from(lines.join(''), 'latin1');
  }

  /** URLs that have been captured, other than the hot ones. */
  hits(count) {
    return Array.from(
      { length: count },
      (_, n) => this.page(Math.min((mix(n) % this.captures) | 1, this.captures - 1)).url,
    );
  }

  hot() {
    return Array.from({ length: HOT_SITES }, (_, site) => this.page(site * 50).url);
  }
}
