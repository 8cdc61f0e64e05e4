// What was loaded into test/data/format-1.tar.gz: every shape of key and value in docs/format.md.
const ordinary = {
  mime: 'text/html',
  status: '200',
  digest: 'VC23MC3WIHFG7BYFEMOUZ6NY33TZHTBM',
  length: '100',
  offset: '5',
  filename: 'a.warc.gz',
};

export const CAPTURES = [
  { url: 'http://blocked.test/' },
  { url: 'http://www.a.test/same' },
  { url: 'https://a.test/slash/' },
  { url: 'https://www.a.test/Edited%2FPath.html?z=1&a=2' },
  { url: 'ftp://user@a.test/verbatim/café' },
  { url: `http://a.test/${'long/'.repeat(500)}tail` },
  { url: 'http://a.test/type', mime: 'application/x-unlisted', status: '404' },
  { url: 'http://a.test/hex', digest: `sha256:${'0f'.repeat(32)}` },
  { url: 'http://a.test/text', digest: 'md5:2Jmj7l5rSw0yVb/vlWAYkK==' },
  { url: 'http://a.test/none', digest: undefined, length: undefined },
  { url: 'http://a.test/far', offset: String(2 ** 50), filename: 'ä b.warc' },
  { url: 'http://a.test/no-file', offset: undefined, filename: undefined },
  { url: 'http://a.test/offset-alone', filename: undefined },
  { url: 'http://a.test/moved', status: '301', redirecturl: 'http://b.test/', robotflags: 'AI' },
  { url: 'http://a.test/revisit', originalLength: '7', originalOffset: '8', originalFilename: 'o.warc' },
  { url: 'http://a.test/extra', languages: ['en', { n: 1 }] },
  { url: 'http://a.test/post', method: 'POST', requestBody: 'a=1' },
].map((fields, second) =>
  JSON.parse(JSON.stringify({ timestamp: String(20200101000000 + second), ...ordinary, ...fields })),
);

/** This had not been flushed to the store. */
export const IN_JOURNAL = {
  ...ordinary,
  timestamp: '20210101000000',
  url: 'http://a.test/late',
  filename: 'late.warc',
};

export const ALIASES = [{ alias: 'test,old)/', target: 'test,a)/same' }];
export const POLICY = { name: 'Reading room', accessPoints: ['room'] };
export const RULE = { policyId: 3, urlPatterns: ['*.blocked.test'], period: { years: 999 }, privateComment: 'A note' };
