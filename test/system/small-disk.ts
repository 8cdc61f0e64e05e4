import { eventually, launch } from '../support/processes.ts';

/** Mounts a disk of this size in a namespace of its own, which needs no root. Gives a path that leads into it. */
export async function smallDisk(folder, size) {
  const script = 'mount -t tmpfs -o "size=$1" tmpfs "$0" && echo mounted && exec sleep 3600';
  const { child, output } = launch('unshare', ['--map-root-user', '--mount', 'sh', '-c', script, folder, size]);
  await eventually(() => {
    if (!output.stdout) throw new Error(`Cannot mount a tmpfs: ${output.stderr}`);
  }, 5);
  return `/proc/${child.pid}/root${folder}`;
}
