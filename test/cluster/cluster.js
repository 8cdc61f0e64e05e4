// A sharded MongoDB on loopback: a config server, a router, and two shards, the first of three members.

import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { MongoClient } from 'mongodb';
import { freePorts } from '../support/ports.js';

function programs() {
  const own = resolve('.cache/mongodb');
  const found = [...process.env.PATH.split(delimiter), join(own, 'bin')].find((folder) =>
    existsSync(join(folder, 'mongos')),
  );
  if (!found)
    execFileSync('micromamba', ['create', '-y', '-q', '-p', own, '-c', 'conda-forge', 'mongodb'], { stdio: 'inherit' });
  return found ?? join(own, 'bin');
}

/** Sends a command to one process, until it takes it. */
export async function command(port, document) {
  for (const deadline = Date.now() + 90_000; ; await sleep(200)) {
    // A client whose first connection has failed never tries again.
    const client = new MongoClient(`mongodb://127.0.0.1:${port}/?directConnection=true&serverSelectionTimeoutMS=1000`);
    try {
      return await client.db('admin').command(document);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    } finally {
      await client.close();
    }
  }
}

export async function startCluster() {
  const [bin, folder] = [programs(), mkdtempSync(join(tmpdir(), 'spinifex-cluster-'))];
  const [router, config, ...members] = await freePorts(6);
  const children = new Map();
  const start = (program, port, ...args) =>
    children.set(
      port,
      spawn(join(bin, program), ['--bind_ip', '127.0.0.1', '--nounixsocket', '--port', port, ...args], {
        stdio: 'ignore',
      }),
    );
  const kill = () => {
    for (const child of children.values()) child.kill('SIGKILL');
  };
  process.on('exit', kill);
  const sets = { config: [config], one: members.slice(0, 3), two: members.slice(3) };
  const addressOf = (name) => `${name}/${sets[name].map((port) => `127.0.0.1:${port}`)}`;
  await Promise.all(
    Object.entries(sets).map(([name, ports]) => {
      for (const port of ports) {
        mkdirSync(join(folder, String(port)));
        start(
          'mongod',
          port,
          name === 'config' ? '--configsvr' : '--shardsvr',
          '--replSet',
          name,
          '--dbpath',
          join(folder, String(port)),
          '--wiredTigerCacheSizeGB',
          '0.5',
          '--oplogSize',
          '1000',
        );
      }
      const hosts = ports.map((port, _id) => ({ _id, host: `127.0.0.1:${port}` }));
      return command(ports[0], {
        replSetInitiate: {
          _id: name,
          configsvr: name === 'config',
          members: hosts,
          settings: { electionTimeoutMillis: 4000 },
        },
      });
    }),
  );
  start('mongos', router, '--configdb', addressOf('config'));
  for (const name of ['one', 'two']) await command(router, { addShard: addressOf(name), name });
  return {
    router,
    replicated: sets.one,
    pids: Object.fromEntries([...children].map(([port, { pid }]) => [port, pid])),
    async stop() {
      const running = [...children.values()].filter(
        ({ exitCode, signalCode }) => exitCode === null && signalCode === null,
      );
      const ended = Promise.all(running.map((child) => once(child, 'exit')));
      kill();
      await ended;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
