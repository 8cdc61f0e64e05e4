import { Worker, type WorkerOptions } from 'node:worker_threads';

/** A worker inherits Node's options. With `--input-type`, as in `node --input-type=module -e`, it could load no file. */
export function startWorker(entry: URL, options: WorkerOptions): Worker {
  const hasInputType = process.execArgv.some((option) => option.startsWith('--input-type'));
  return new Worker(entry, { execArgv: hasInputType ? [] : undefined, ...options });
}
