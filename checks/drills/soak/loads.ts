// The loads of the soak. Each prepares its objects, and gives one round, which leaves no more behind than it found.
import { setTimeout as sleep } from 'node:timers/promises';
import { PODS } from '../../bench/fixtures.mjs';
import { range } from '../../bench/load.mjs';
import { converter } from '../../faults/cases/conversion-list.mjs';
import { attempt, CONFIG_MAPS, type Drill, describe, MERGE_PATCH } from '../../faults/drill.mjs';
import { customObject, freeFormCrd, insist, rewriteBig, seed } from '../../faults/strain.mjs';
import { openWatch } from '../../faults/watcher.mjs';
import { connect } from '../../harness/client.mjs';

type Client = ReturnType<typeof connect>;
export type Round = (client: Client, turn: number) => Promise<unknown>;
interface WatchEvent {
  readonly type: string;
}

const MAPS = 5000;
const AGENTS = 100;
const INITIAL_EVENTS = 'sendInitialEvents=true&allowWatchBookmarks=true&resourceVersionMatch=NotOlderThan';

/** Sends again while told to, and throws unless it succeeds. */
async function succeed(drill: Drill, client: Client, method: string, path: string, options: object = {}): Promise<Buffer> {
  const reply = await insist(drill, (timeoutMs: number) => attempt(client, method, path, { ...options, timeoutMs }));
  if (reply.status !== 200 && reply.status !== 201) throw new Error(`${method} ${path} gave ${describe(reply)}`);
  return reply.bytes;
}

/** Throws unless the watch comes to an event of this type. */
async function watchUntil(drill: Drill, client: Client, query: string, wanted: string): Promise<void> {
  const watchOnce = (): Promise<{ status: number | string }> =>
    new Promise((resolve) => {
      const watch = openWatch(client, CONFIG_MAPS, query, ({ type }: WatchEvent) => {
        if (type === wanted || type === 'ERROR') resolve({ status: type });
      });
      void Promise.all([watch.started, watch.ended]).then(([status]) => resolve({ status }));
    });
  const { status } = await insist(drill, watchOnce);
  if (status !== wanted) throw new Error(`the watch ${query} ended with ${status}`);
}

async function manyCreates(drill: Drill, kind: string, count: number, spec: object): Promise<Round> {
  const path = await drill.install(freeFormCrd(kind));
  const body = Buffer.from(JSON.stringify(customObject(kind, { generateName: 'soak-' }, spec)));
  return async (client) => {
    await Promise.all(range(count).map(() => succeed(drill, client, 'POST', path, { body })));
    await drill.call('DELETE', path);
  };
}

const entries = (count: number, value: object): object => Object.fromEntries(range(count).map((at) => [`key-${at}`, value]));

export const LOADS: Readonly<Record<string, (drill: Drill) => Promise<Round>>> = {
  async 'initial events'(drill) {
    await seed(drill, CONFIG_MAPS, MAPS, (at: number) => ({
      metadata: { name: `map-${at}`, labels: { shard: `s${at % AGENTS}` } },
    }));
    const queryOf = (shard: number): string =>
      `${INITIAL_EVENTS}&labelSelector=${encodeURIComponent(`shard in (all,s${shard})`)}`;
    return (client) => Promise.all(range(AGENTS).map((shard) => watchUntil(drill, client, queryOf(shard), 'BOOKMARK')));
  },

  'dense bodies': (drill) => manyCreates(drill, 'Table', 4, { rows: range(400_000).map(() => ({})) }),

  'medium writes': (drill) =>
    manyCreates(drill, 'Report', 20, entries(2800, { result: 'pass', scored: true, source: { line: 1 } })),

  async 'a hot object'(drill) {
    const path = await drill.install(freeFormCrd('Fleet'));
    await drill.call('POST', path, customObject('Fleet', { name: 'shared' }, entries(1000, { phase: 'Ready', observed: 0 })));
    return (client, turn) => {
      const patch = (agent: number): object => ({
        body: { spec: { [`key-${agent}`]: { observed: turn } } },
        headers: MERGE_PATCH,
      });
      return Promise.all(range(30).map((agent) => succeed(drill, client, 'PATCH', `${path}/shared`, patch(agent))));
    };
  },

  async 'audited lists'(drill) {
    await drill.storePods(3000);
    return (client) => succeed(drill, client, 'GET', PODS);
  },

  async 'converted lists'(drill) {
    const crd = freeFormCrd('Essay');
    const versions = [...crd.spec.versions, { ...crd.spec.versions[0], name: 'v2', storage: false }];
    const webhook = { conversionReviewVersions: ['v1'], clientConfig: await converter(drill, []) };
    const path = await drill.install({ ...crd, spec: { ...crd.spec, versions, conversion: { strategy: 'Webhook', webhook } } });
    const body = customObject('Essay', { generateName: 'essay-' }, { text: 'y'.repeat(100_000) });
    return async (client) => {
      await Promise.all(range(40).map(() => succeed(drill, client, 'POST', path, { body })));
      await succeed(drill, client, 'GET', path.replace('/v1/', '/v2/'));
      await drill.call('DELETE', path);
    };
  },

  async 'history behind a busy object'(drill) {
    for (const name of ['big', 'small']) await drill.call('POST', CONFIG_MAPS, { metadata: { name } });
    return async (client, turn) => {
      const { metadata } = await drill.call('GET', `${CONFIG_MAPS}?limit=100`);
      await drill.call('PATCH', `${CONFIG_MAPS}/small`, { data: { turn: String(turn) } }, MERGE_PATCH);
      await rewriteBig(drill, 20);
      await succeed(drill, client, 'GET', `${CONFIG_MAPS}?limit=100&continue=${metadata.continue}`);
      await watchUntil(
        drill,
        client,
        `fieldSelector=metadata.name%3Dsmall&resourceVersion=${metadata.resourceVersion}`,
        'MODIFIED',
      );
    };
  },

  async 'clients that vanish'() {
    return async (client, turn) => {
      for (const path of [`${CONFIG_MAPS}?watch=true`, CONFIG_MAPS, `${CONFIG_MAPS}/big`, PODS, `${PODS}?watch=true`]) {
        client
          .open('GET', path)
          .on('error', () => {})
          .pause();
      }
      const options: object = { body: { metadata: { name: 'never' }, data: { text: 'x'.repeat(900_000) } } };
      for (const _ of range(5)) void attempt(client, 'POST', `${CONFIG_MAPS}?dryRun=All`, options);
      await sleep(10 ** (turn % 4));
    };
  },
};

/** Each round has a connection of its own, which then drops with all that is open on it. */
export async function runRound(drill: Drill, round: Round, turn: number): Promise<void> {
  const client = connect(drill.server, drill.operator);
  await round(client, turn).finally(() => client.close());
}
