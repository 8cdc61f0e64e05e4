import { expect, test } from 'vitest';
import { adviceFor } from '../../../src/storage/rocksdb/binding.ts';

test.each([
  ["/lib64/libstdc++.so.6: version `GLIBCXX_3.4.30' not found (required by rocksdb-js.node)", /newer libstdc/],
  ["/lib64/libc.so.6: version `GLIBC_2.34' not found (required by rocksdb-js.node)", /glibc 2.34.*container/],
  ['Unable to locate rocksdb-js native binding', /install-binding.js$/],
])('the advice fits the failure %s', (problem, advice) => expect(adviceFor(problem)).toMatch(advice));
