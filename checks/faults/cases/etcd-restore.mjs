// etcd is restored from an older snapshot, and other writers take it past its old revision before this server reaches it
// again. Within 20 s, gets and writes must agree with etcd. Or the server may say why it exits or is not ready, and then
// must agree after a restart. Lists are only noted, since the reference's stay stale.
// The reference: holds.
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { killTree, resume } from '../../bench/lifecycle.mjs';
import { until } from '../../bench/waiting.mjs';
import { freePort, launch, tool } from '../../harness/servers.mjs';
import { attempt, CONFIG_MAPS, revision } from '../drill.mjs';
import { expectExplained, isReady, logMark, storeFolder } from '../mishaps.mjs';

export const store = 'etcd';

const GRACE_MS = 20_000;
const OTHER_WRITES = 30;

const run = (name, ...args) => execFileSync(tool(name, 'etcd'), args, { stdio: 'pipe', timeout: 30_000 });
const map = (name, text) => ({ metadata: { name }, data: { text } });

// Each is a request and its right answer.
const READS = [
  ['GET', 'deleted', undefined, '200 early'],
  ['GET', 'changed', undefined, '200 early'],
  ['GET', 'added', undefined, '404'],
];
const WRITES = [
  ['PUT', 'changed', map('changed', 'new'), '200 new'],
  ['DELETE', 'added', undefined, '404'],
];

/** Restores etcd, makes `writes` writes on a port that the server does not know, and only then puts it back in its place. */
async function restore(drill, snapshot, writes) {
  const { server } = drill;
  const [command, ...args] = server.etcd.commandLine;
  await killTree(server.etcd);
  rmSync(storeFolder(server), { recursive: true });
  run('etcdutl', 'snapshot', 'restore', snapshot, ...args.filter((arg) => /^--(data-dir|initial-)/.test(arg)));

  const url = `http://127.0.0.1:${await freePort()}`;
  const aside = launch(command, [...args, `--listen-client-urls=${url}`], server.etcd.logFile);
  drill.cleanUps.push(aside.stop);
  await until('the restored etcd is healthy', async () => (await fetch(`${url}/health`)).ok);
  const body = JSON.stringify({ key: btoa('/another/writer'), value: btoa('x') });
  for (let write = 0; write < writes; write++) await (await fetch(`${url}/v3/kv/put`, { method: 'POST', body })).text();
  await aside.stop('SIGTERM');
  server.etcd = { ...server.etcd, ...launch(command, args, server.etcd.logFile) };
  await until('etcd is back in its place', async () => (await fetch(`${server.etcd.url}/health`)).ok);
}

async function wrongAnswers(drill, questions) {
  const client = drill.client(drill.server.pki.admin);
  const wrong = [];
  for (const [method, name, body, right] of questions) {
    const reply = await attempt(client, method, `${CONFIG_MAPS}/${name}`, { body, timeoutMs: 5000 });
    const answer = `${reply.status} ${reply.body?.data?.text ?? ''}`.trim();
    if (answer !== right) wrong.push(`${method} of "${name}" gave ${answer}, not ${right}`);
  }
  client.close();
  return wrong;
}

export default async function etcdRestore(drill) {
  const { server } = drill;
  const snapshot = join(server.dir, 'snapshot');
  await drill.call('POST', CONFIG_MAPS, map('deleted', 'early'));
  const saved = await drill.call('POST', CONFIG_MAPS, map('changed', 'early'));
  run('etcdctl', `--endpoints=${server.etcd.url}`, 'snapshot', 'save', snapshot);
  await drill.call('DELETE', `${CONFIG_MAPS}/deleted`);
  await drill.call('PUT', `${CONFIG_MAPS}/changed`, map('changed', 'late'));
  const last = await drill.call('POST', CONFIG_MAPS, map('added', 'late'));
  const mark = logMark(server);
  await restore(drill, snapshot, revision(last) - revision(saved) + OTHER_WRITES);

  const hasSettled = async () => !server.process.isRunning() || (await wrongAnswers(drill, READS)).length === 0;
  await until('reads agree with etcd', hasSettled, { timeoutMs: GRACE_MS, everyMs: 500 }).catch(() => {});
  let state = 'ready';
  if (!(await isReady(server))) {
    state = `${await expectExplained(drill, server, mark, 'after the restore')}, then restarted`;
    drill.disconnect();
    await killTree(server.process);
    await resume(server);
  }
  const list = await attempt(drill.client(server.pki.admin), 'GET', CONFIG_MAPS, { timeoutMs: 5000 });
  drill.note(
    `a list, which should hold changed and deleted, gave ${list.body?.items?.map(({ metadata }) => metadata.name).join(' and ') ?? list.status}`,
  );
  const wrong = await wrongAnswers(drill, [...READS, ...WRITES]);
  for (const answer of wrong) drill.expect(false, answer);
  return `${state}; ${wrong.length} of ${READS.length + WRITES.length} answers disagree with etcd`;
}
