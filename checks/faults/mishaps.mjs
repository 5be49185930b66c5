// What the drills of the group "data" share: starts that may be refused, damage to files, and a comparison with what was
// acknowledged. Nothing here knows the store's format: its files are found by searching them for text that was stored.
import { cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { halt, killTree } from '../bench/lifecycle.mjs';
import { drive } from '../bench/load.mjs';
import { until } from '../bench/waiting.mjs';
import { connect } from '../harness/client.mjs';
import { launch } from '../harness/servers.mjs';
import { attempt, isFailureStatus, tally } from './drill.mjs';

const MIN_PATIENCE_MS = 10_000;

export const storeFolder = (server) => join(server.dir, server.etcd ? 'etcd' : 'data');

function filesIn(folder) {
  return readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile());
}

export const filesWith = (server, text) => filesIn(storeFolder(server)).filter((path) => readFileSync(path).includes(text));

/** The store's files that hold `text`, or its largest file when none shows it. */
export function filesHolding(server, text) {
  const found = filesWith(server, text);
  return found.length > 0
    ? found
    : filesIn(storeFolder(server))
        .sort((a, b) => statSync(b).size - statSync(a).size)
        .slice(0, 1);
}

/** Calls `change(bytes, at)` for each place in the store's files where `text` begins, or else for the middle of the largest. */
export function changeAt(server, text, change) {
  for (const path of filesHolding(server, text)) {
    const bytes = readFileSync(path);
    const places = [];
    for (let at = bytes.indexOf(text); at >= 0; at = bytes.indexOf(text, at + text.length)) places.push(at);
    for (const at of places.length > 0 ? places : [bytes.length >> 1]) change(bytes, at);
    writeFileSync(path, bytes);
  }
}

/** How a running server was started: `{program, flags}`, where `program` is the words that are not flags. */
export function commandOf(server) {
  const words = readFileSync(`/proc/${server.process.pid}/cmdline`, 'utf8').split('\0').slice(0, -1);
  const flags = words.map((word) => /^--([^=]+)=(.*)$/s.exec(word)?.slice(1)).filter(Boolean);
  return { program: words.filter((word) => !word.startsWith('--')), flags: Object.fromEntries(flags) };
}

export async function isReady(server) {
  const client = connect(server);
  const { status } = await attempt(client, 'GET', '/readyz', { timeoutMs: 2000 });
  client.close();
  return status === 200;
}

/** The length of the server's log, for `expectExplained`. */
export const logMark = (server) => statSync(server.process.logFile).size;

/** For a server that has exited or is not ready: expects a message after `mark`, and a non-zero code from any exit. Resolves to a figure. */
export async function expectExplained(drill, server, mark, when) {
  const said = readFileSync(server.process.logFile).subarray(mark).toString().trim();
  drill.expect(said !== '', `${when}, the server gave no message`);
  drill.note(`${when}, the log ends: ${said.slice(-300)}`);
  if (server.process.isRunning()) return 'not ready';
  const [code, signal] = await server.process.exited;
  drill.expect(code > 0, `${when}, the server ended with ${signal ?? 'exit code 0'}`);
  return signal ?? `exit ${code}`;
}

/**
 * Starts the stopped `server` with `command`, in which an undefined flag is left out. The server may refuse, by exiting
 * or by staying unready, if it says why. Resolves to 'ready', or to a figure for the refusal.
 */
export async function tryStart(drill, server, { program: [path, ...words], flags }, when) {
  const args = Object.entries(flags).flatMap(([name, value]) => (value === undefined ? [] : `--${name}=${value}`));
  const mark = logMark(server);
  server.process = launch(path, [...words, ...args], server.process.logFile);
  const timeoutMs = Math.max(MIN_PATIENCE_MS, 3 * server.readyMs);
  const settled = async () => (server.process.isRunning() ? (await isReady(server)) && 'ready' : 'exited');
  const state = await until('the server is ready or gone', settled, { timeoutMs, everyMs: 100 }).catch(() => 'unready');
  return state === 'ready' ? state : expectExplained(drill, server, mark, when);
}

/**
 * Reads the collection at `path` as a list and object by object. `truth` maps names to their `data`, or to undefined
 * for deleted objects. Any read may give a 500, but none a wrong answer. Resolves to 'right', or to a tally of the rest.
 */
export async function compare(drill, path, truth, when) {
  const client = drill.client(drill.server.pki.admin);
  const isRefusal = (reply) => isFailureStatus(reply) && reply.status >= 500;
  const findings = new Map();
  function check(name, object) {
    if (!object && truth.get(name)) findings.set(name, 'missing');
    if (object && !(truth.get(name) && isDeepStrictEqual(object.data, truth.get(name)))) findings.set(name, 'wrong');
  }
  function refuse(name, reply) {
    if (!findings.has(name)) findings.set(name, isRefusal(reply) ? 'refused' : `answered ${reply.status || 'with nothing'}`);
  }

  const list = await attempt(client, 'GET', path);
  if (list.status === 200) {
    const listed = new Map(list.body.items.map((object) => [object.metadata.name, object]));
    for (const name of truth.keys()) check(name, listed.get(name));
  } else refuse('the list', list);
  const names = [...truth.keys()];
  await drive({ clients: 8, count: names.length }, async (index) => {
    const reply = await attempt(client, 'GET', `${path}/${names[index]}`);
    if (reply.status === 200 || reply.status === 404) check(names[index], reply.status === 200 && reply.body);
    else refuse(names[index], reply);
  });
  client.close();

  const faults = [...findings.values()].filter((finding) => finding !== 'refused');
  drill.expect(faults.length === 0, `${when}, the server was ready, with objects ${tally(faults)}`);
  return tally([...findings.values()]) || 'right';
}

/** Starts the stopped server as `tryStart` does, compares if it is ready, and kills it. Resolves to the figure of either. */
export async function startAndCompare(drill, command, path, truth, when) {
  const state = await tryStart(drill, drill.server, command, when);
  const figure = state === 'ready' ? await compare(drill, path, truth, when) : state;
  await killTree(drill.server.process);
  return figure;
}

/** Stops the server and calls `prepare(command)`. Then does each of `damages` to a fresh copy of the store, and starts on it. */
export async function tryDamages(drill, { path, truth, damages, prepare }) {
  const { server } = drill;
  const command = commandOf(server);
  const [folder, intact] = [storeFolder(server), join(server.dir, 'intact')];
  drill.disconnect();
  await halt(server);
  prepare?.(command);
  cpSync(folder, intact, { recursive: true });
  function after(name, damage) {
    rmSync(folder, { recursive: true });
    cpSync(intact, folder, { recursive: true });
    damage?.();
    return startAndCompare(drill, command, path, truth, name);
  }

  const control = await after('undamaged');
  if (control !== 'right') throw new Error(`a copy of the undamaged store was not served: ${control}`);
  const figures = [];
  for (const [name, damage] of Object.entries(damages)) figures.push(`${name}: ${await after(name, damage)}`);
  return figures.join('; ');
}
