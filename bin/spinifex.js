#!/usr/bin/env node
import { existsSync } from 'node:fs';

const main = new URL('../dist/cli/main.js', import.meta.url);
if (existsSync(main)) {
  await import(main.href);
} else {
  console.error('spinifex: this checkout is not built yet. Run: npm ci');
  process.exitCode = 1;
}
