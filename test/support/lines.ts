export const DIGEST = 'VC23MC3WIHFG7BYFEMOUZ6NY33TZHTBM';

/** A CDX11 line, with ordinary values for the fields that are not given. */
export function line(fields = {}) {
  const { timestamp = '20200101000000', url = 'http://a.test/', mime = 'text/html', status = 200 } = fields;
  const { digest = DIGEST, redirect = '-', robotflags = '-', length = 100, offset = 5, file = 'a.warc.gz' } = fields;
  return ['-', timestamp, url, mime, status, digest, redirect, robotflags, length, offset, file].join(' ');
}

/** Lines for so many pages of one host. Twenty-five thousand of them are too many for one batch. */
export function pages(count, host = 'a.test', fields = {}) {
  return Array.from({ length: count }, (_, page) =>
    line({ url: `http://${host}/some/folder/of/the/site/page-${page}.html`, offset: page, ...fields }),
  );
}

/** A repeatable stream of whole numbers below a bound. */
export function seededRandom(seed = Number(process.env.SEED ?? 1996)) {
  let state = seed;
  return (bound) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
}
