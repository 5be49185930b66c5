// One drill's run on one fresh server. A file in cases/ exports a function that takes a Drill and returns its
// figure. It may also export `flags` for the server, `heapMiB` to limit the product's heap, the one `store` that it is
// about, `needsEtcd`, `isProductOnly`, and an `obstacle` that keeps it from running here.
import { setTimeout as sleep } from 'node:timers/promises';
import { Cluster } from '../bench/cluster.mjs';
import { NAMESPACE } from '../bench/fixtures.mjs';
import { crash, makeRestartable } from '../bench/lifecycle.mjs';
import { within } from '../bench/waiting.mjs';
import { start } from '../harness/servers.mjs';

const TIME_LIMIT_MS = 240_000;
const MAX_REPEATS = 100_000;

export const CONFIG_MAPS = `/api/v1/namespaces/${NAMESPACE}/configmaps`;
export const MERGE_PATCH = { 'content-type': 'application/merge-patch+json' };

export const revision = (object) => Number(object.metadata.resourceVersion);
export const milliseconds = (ms) => `${Math.round(ms)} ms`;
export const seconds = (ms) => `${(ms / 1000).toFixed(1)} s`;
export const tally = (values) =>
  [...new Set(values)].map((value) => `${values.filter((other) => other === value).length} x ${value}`).join(', ');
export const describe = (reply) => reply.error ?? `${reply.status} ${reply.bytes.toString().slice(0, 200).trim()}`;

/** Neither `kind` nor the content type is checked: the reference sets neither on the Status for a timeout. */
export function isFailureStatus({ status, bytes }) {
  try {
    const body = JSON.parse(bytes);
    return status >= 400 && body.status === 'Failure' && body.code === status;
  } catch {
    return false;
  }
}

/** Like `client.request`, but resolves to `{status: 0, error}` when there is no reply. Adds `ms`. */
export async function attempt(client, method, path, { timeoutMs = 30_000, ...options } = {}) {
  const began = performance.now();
  const reply = await within(
    timeoutMs,
    'the reply',
    client.request(method, path, { timeoutMs: timeoutMs + 1000, ...options }),
  ).catch((error) => ({ status: 0, error: error.message }));
  return Object.assign(reply, { ms: performance.now() - began });
}

export class Drill extends Cluster {
  problems = new Set();
  notes = [];
  isOver = false;
  /** Called in turn once the server's processes are gone, before its folder is deleted. */
  cleanUps = [];

  /** Notes a problem unless `condition` holds, and goes on. */
  expect(condition, problem) {
    if (!condition) this.problems.add(problem);
    return condition;
  }

  note(text) {
    this.notes.push(text);
  }

  /** Repeats `step(turn)` in the background. Returns a function that stops it and waits for the last step. */
  repeat(step, pauseMs = 0) {
    let isStopped = false;
    const done = (async () => {
      for (let turn = 0; turn < MAX_REPEATS && !isStopped && !this.isOver; turn++) {
        await step(turn);
        if (pauseMs > 0) await sleep(pauseMs);
      }
    })().catch((error) => this.expect(false, error.message));
    return () => {
      isStopped = true;
      return done;
    };
  }

  /** Another client, reading a small object all along. Returns a function that stops it and gives its longest wait. */
  bystander() {
    const client = this.client();
    let longest = 0;
    const stop = this.repeat(async () => {
      const reply = await attempt(client, 'GET', `/api/v1/namespaces/${NAMESPACE}/serviceaccounts/default`);
      this.expect(reply.status === 200, `another client's read gave ${describe(reply)}`);
      longest = Math.max(longest, reply.ms);
    }, 25);
    return () => stop().then(() => longest);
  }
}

/** Resolves to `{figure, problems, notes}`. The drill holds when there are no problems. */
export async function runDrill({ default: perform, flags, heapMiB = 0, timeLimitMs = TIME_LIMIT_MS }, target, store) {
  let drill;
  const { NODE_OPTIONS = '' } = process.env;
  if (heapMiB) process.env.NODE_OPTIONS = `${NODE_OPTIONS} --max-old-space-size=${heapMiB}`;
  const onCrash = (error) => drill?.expect(false, `the drill choked on a reply: ${error.stack}`);
  process.on('uncaughtException', onCrash);
  try {
    drill = new Drill(makeRestartable(await start(target, { store, flags })));
    const figure = await within(
      timeLimitMs,
      'the drill',
      drill.setUp().then(() => perform(drill)),
    );
    return { figure, problems: [...drill.problems], notes: drill.notes };
  } catch (error) {
    return { figure: 'did not finish', problems: [error.message, ...(drill?.problems ?? [])], notes: drill?.notes ?? [] };
  } finally {
    if (drill) await finish(drill);
    if (heapMiB) process.env.NODE_OPTIONS = NODE_OPTIONS;
    process.off('uncaughtException', onCrash);
  }
}

async function finish(drill) {
  drill.isOver = true;
  drill.disconnect();
  await crash(drill.server);
  for (const cleanUp of drill.cleanUps) cleanUp();
  await drill.server.stop();
}
