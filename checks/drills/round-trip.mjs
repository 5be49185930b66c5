// Fills an embedded store with every kind, saves it under writes, restores it, migrates it to etcd and back, and finds every
// object equal at each stop. A real kube-apiserver reads the etcd.

import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { connect } from '../harness/client.mjs';
import { start, startEtcd, tool } from '../harness/servers.mjs';
import { flags as sharedFlags } from '../parity/scenarios/etcd/_fleet.mjs';
import { call, fill } from './every-kind.mjs';

const run = promisify(execFile);
const pinnace = async (...args) => console.log((await run(process.execPath, ['dist/pinnace.js', ...args])).stdout.trim());
const COUNTERS = '/api/v1/namespaces/default/configmaps';

/** Makes numbered ConfigMaps one after another, so that a consistent copy holds the first so many, with no hole. */
async function saveUnderWrites(client, save) {
  let [written, isSaved] = [0, false];
  const write = () => call(client, 'POST', COUNTERS, { metadata: { name: `counter-${written}` } }).then(() => written++);
  while (written < 20) await write();
  const saving = save().finally(() => {
    isSaved = true;
  });
  while (!isSaved) await write();
  await saving;
  return written;
}

/** What a server holds. Each server's own controllers may report anew on an extension's status. */
async function observe(client, paths) {
  const objects = {};
  const revisions = [];
  for (const path of paths) {
    const { metadata, status, ...rest } = await call(client, 'GET', path);
    const { resourceVersion, managedFields, ...kept } = metadata;
    const isExtension = /apiservices|customresourcedefinitions|flowschemas|servicecidrs/.test(path);
    objects[path] = { ...rest, metadata: kept, ...(!isExtension && { status, managedFields }) };
    revisions.push(Number(resourceVersion));
  }
  const { items, metadata } = await call(client, 'GET', COUNTERS);
  const counters = items.map((item) => Number(item.metadata.name.split('-')[1])).sort((a, b) => a - b);
  return { objects, counters, oldest: Math.min(...revisions), revision: Number(metadata.resourceVersion) };
}

/** Follows the advice that `pinnace migrate` gives for an etcd whose revision is too low. */
async function etcdAbove(folder, scratch) {
  const [first, second] = ['first', 'second'].map((name) => join(scratch, name));
  for (const directory of [first, second]) mkdirSync(directory);
  const fresh = await startEtcd(first);
  const refusal = await pinnace('migrate', '--to=etcd', `--data-dir=${folder}`, `--etcd-servers=${fresh.url}`).catch(
    ({ stderr }) => stderr,
  );
  const [advice] = /--bump-revision \d+ --mark-compacted/.exec(refusal);
  const empty = join(scratch, 'empty.db');
  await run(tool('etcdctl', 'etcd'), [`--endpoints=${fresh.url}`, 'snapshot', 'save', empty]);
  await fresh.stop();
  await run(tool('etcdutl', 'etcd'), ['snapshot', 'restore', empty, ...advice.split(' '), `--data-dir=${join(second, 'etcd')}`]);
  return startEtcd(second);
}

const original = await start('product', { flags: sharedFlags });
const client = connect(original);
const paths = await fill(client);
const [file, restored, returned] = ['backup', 'restored', 'returned'].map((name) => join(original.dir, name));
const written = await saveUnderWrites(client, () =>
  pinnace('snapshot', 'save', file, `--data-dir=${join(original.dir, 'data')}`),
);
let previous = await observe(client, paths);
const { objects } = previous;
let counters;

async function visit(place, target, flags, hasMoved = true) {
  const server = await start(target, { flags: (scratch) => ({ ...sharedFlags(scratch), ...flags }) });
  const visitor = connect(server);
  const found = await observe(visitor, paths);
  assert.deepEqual(found.objects, objects, `an object differs in ${place}`);
  counters ??= found.counters;
  assert(counters.length >= 20 && counters.every((counter, at) => counter === at), 'the snapshot is not of one moment');
  assert.deepEqual(found.counters, counters);
  assert((hasMoved ? found.oldest : found.revision) >= previous.revision, `a resourceVersion went back in ${place}`);
  previous = found;
  console.log(`${place}: ${paths.length} samples equal, ${counters.length} of ${written} counters, revision ${found.revision}`);
  visitor.close();
  await server.process.stop('SIGTERM');
  await server.stop();
}

await pinnace('snapshot', 'restore', file, `--data-dir=${restored}`);
await visit('the restored store', 'product', { 'data-dir': restored });

const etcd = await etcdAbove(restored, original.dir);
await pinnace('migrate', '--to=etcd', `--data-dir=${restored}`, `--etcd-servers=${etcd.url}`);
await visit('etcd, read by kube-apiserver', 'reference', { 'etcd-servers': etcd.url });
await visit('etcd, read by Pinnace', 'product', { 'data-dir': undefined, 'etcd-servers': etcd.url }, false);

// A server's lease can outlast it by 15 seconds, and migration is refused until then.
const moveBack = () => pinnace('migrate', '--to=embedded', `--data-dir=${returned}`, `--etcd-servers=${etcd.url}`);
await moveBack().catch(() => sleep(17_000).then(moveBack));
await visit('the embedded store again', 'product', { 'data-dir': returned });

client.close();
await etcd.stop();
await original.stop();
