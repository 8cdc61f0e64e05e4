// Writes sample/: ten years of crawls of a made-up herbarium's site, as a WARC and its index.
import { writeFileSync } from 'node:fs';
import { warcOf } from '../test/support/warc.js';

const SITE = 'https://herbarium.example';
const GRASSES = ['triodia', 'spinifex', 'themeda', 'astrebla', 'aristida', 'eragrostis', 'poa', 'austrostipa'];

const page = (title, content) =>
  `<!doctype html><title>${title}</title><link rel="stylesheet" href="${SITE}/style.css"><h1>${title}</h1>${content}`;

/** The site as it stood in a year. It gains a grass a year. */
function siteIn(year) {
  const grasses = GRASSES.slice(0, year - 2014);
  const links = grasses.map((name) => `<li><a href="/grasses/${name}">${name}</a>`).join('');
  const staff = { url: `${SITE}/staff`, body: page('Staff', '<p>Ask at the desk.') };
  return [
    { url: `${SITE}/`, body: page(`The Herbarium in ${year}`, `<ul>${links}</ul>`) },
    { url: `${SITE}/style.css`, mime: 'text/css', body: `body { color: ${year < 2021 ? 'olive' : 'sienna'} }` },
    { url: `${SITE}/plants`, status: 301, headers: { Location: `${SITE}/` } },
    year < 2022 ? staff : { ...staff, status: 404, body: page('Not found', '') },
    { url: 'https://data.herbarium.example/grasses.json', mime: 'application/json', body: JSON.stringify(grasses) },
    ...grasses.flatMap((name) => [
      { url: `${SITE}/grasses/${name}`, body: page(name, `<img src="${name}.svg" alt=""><p>Last seen in ${year}.`) },
      {
        url: `${SITE}/grasses/${name}.svg`,
        mime: 'image/svg+xml',
        body: `<svg xmlns="http://www.w3.org/2000/svg"><path d="M40 90Q40 30 ${name.length * 9} 5" stroke="olive"/></svg>`,
      },
    ]),
  ];
}

const captures = [];
for (let year = 2016; year <= 2025; year++) {
  for (const month of year < 2020 ? ['03'] : ['03', '09']) {
    for (const [second, resource] of siteIn(year).entries()) {
      const same = ({ url, body }) => url === resource.url && body === resource.body;
      const timestamp = `${year}${month}010930${String(second).padStart(2, '0')}`;
      captures.push({ ...resource, timestamp, revisits: resource.status ? undefined : captures.find(same) });
    }
  }
}

const { bytes, lines } = warcOf('herbarium.warc.gz', captures);
writeFileSync(new URL('../sample/herbarium.warc.gz', import.meta.url), bytes);
writeFileSync(new URL('../sample/herbarium.cdx', import.meta.url), ` CDX N b a m s k r M S V g\n${lines.join('\n')}\n`);
