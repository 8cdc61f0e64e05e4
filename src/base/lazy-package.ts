import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);

/** Loads a package when it is first wanted. Most threads never need these, and each would slow every start. */
export function lazyPackage<Exports>(name: 'snappy' | 'tr46' | 'yaml'): () => Exports {
  return () => require(name);
}
