import { existsSync, readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { run } from '../support/processes.ts';

const POM = 'test/clients/pom.xml';
const LIST = resolve('.cache/java-classpath');

/** Runs Java with the clients from Maven Central, which are fetched once. */
export async function java(args) {
  if (!existsSync(LIST) || statSync(LIST).mtimeMs < statSync(POM).mtimeMs) {
    await run('mvn', [
      '-q',
      '-B',
      '-f',
      POM,
      'dependency:build-classpath',
      `-Dmdep.outputFile=${LIST}`,
      '-Dmdep.regenerateFile',
    ]);
  }
  return run('java', ['-cp', readFileSync(LIST, 'utf8').trim(), ...args]);
}
