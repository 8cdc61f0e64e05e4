// Defaults that depend on the machine.
import { readdirSync, readFileSync } from 'node:fs';
import { totalmem } from 'node:os';

/** What a full table file holds in memory while it is open: 64 MiB is up to 1.5 million rows, at a byte each. */
const MEMORY_PER_TABLE = 2 * 1024 * 1024;
/** RocksDB takes no fewer. */
const FEWEST_TABLES = 20;

/** Shares half of the memory and half of the descriptors among the collections that there are. */
export function defaultMaxOpenFiles(dataDir: string): number {
  const memory = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  const tables = Math.min(memory / 2 / MEMORY_PER_TABLE, descriptorLimit() / 2);
  return Math.max(Math.floor(tables / Math.max(countFolders(dataDir), 1)), FEWEST_TABLES);
}

function descriptorLimit(): number {
  try {
    return Number(/^Max open files +(\d+)/m.exec(readFileSync('/proc/self/limits', 'latin1'))?.[1] ?? Infinity);
  } catch {
    return 10_240;
  }
}

function countFolders(dataDir: string): number {
  try {
    return readdirSync(dataDir).filter((name) => !name.startsWith('.')).length;
  } catch {
    return 0;
  }
}

/** The listening sockets that systemd has passed to this process. */
export function activatedSockets({ LISTEN_PID, LISTEN_FDS }: NodeJS.ProcessEnv): number[] {
  return Number(LISTEN_PID) === process.pid ? Array.from({ length: Number(LISTEN_FDS) }, (_, index) => 3 + index) : [];
}
