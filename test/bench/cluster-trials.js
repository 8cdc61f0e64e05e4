import { command } from '../cluster/cluster.js';
import { call } from './trials.js';

const namespaceOf = (collection) => `bench.${collection.split('/').at(-1)}.captures`;

/** Gives each shard about half of the keys. The balancer would do so only for a far larger archive. */
export async function spreadOver({ collection, archive, cluster }) {
  await call(collection, archive.file(0));
  const partitions = await (await fetch(`${collection}/partitions?count=2`)).json();
  const [namespace, middle] = [namespaceOf(collection), { _id: partitions[1].startKey }];
  await command(cluster.router, { split: namespace, middle });
  await command(cluster.router, { moveChunk: namespace, find: { _id: '' }, to: 'one' });
  await command(cluster.router, { moveChunk: namespace, find: middle, to: 'two' });
}

export async function sizeOnCluster({ collection, archive, cluster, report }) {
  await command(cluster.router, { fsync: 1 });
  const { collections } = await (await fetch(new URL('/api/status', collection))).json();
  report('bytes a capture, in one copy', collections[0].bytes / archive.captures);
}
