// Clients that read, write and watch a few ConfigMaps through both servers, and note what they see.
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Server } from './cluster.ts';
import type { Operation, WatchEvent } from './history.ts';

export const NAMESPACE = 'drill';
export const COLLECTION = `/api/v1/namespaces/${NAMESPACE}/configmaps`;
const KEYS = ['a', 'b', 'c', 'd'];
const OUTCOMES: Record<number, Operation['outcome']> = { 200: 'ok', 201: 'ok', 404: 'absent', 409: 'conflict' };

export interface ConfigMap {
  metadata?: { name: string; resourceVersion?: string };
  data?: { value: string };
}

const pick = <T>(choices: readonly T[]): T => choices[Math.floor(Math.random() * choices.length)] as T;
const revisionOf = (object: ConfigMap | undefined): number | undefined => Number(object?.metadata?.resourceVersion) || undefined;

async function perform(
  server: Server,
  verb: Operation['verb'],
  key: string,
  value: string,
  expected?: number,
): Promise<Operation> {
  const resourceVersion = expected?.toString();
  const object = { metadata: { name: key, resourceVersion }, data: { value } };
  const path = `${COLLECTION}/${key}`;
  const requests = {
    get: ['GET', path, undefined],
    create: ['POST', COLLECTION, object],
    update: ['PUT', path, object],
    delete: ['DELETE', path, { preconditions: { resourceVersion } }],
  } as const;
  const [method, target, sent] = requests[verb];
  const began = performance.now();
  const { status, body } = await server.call<ConfigMap>(method, target, sent);
  if (!OUTCOMES[status] && status > 0 && status < 500 && status !== 429) throw new Error(`${verb} gave ${JSON.stringify(body)}`);
  const outcome = OUTCOMES[status] ?? 'unknown';
  const reply = { outcome, revision: revisionOf(body), began, ended: performance.now() };
  return { verb, key, expected, value: verb === 'get' ? body?.data?.value : value, ...reply };
}

/** Reads through one server, and acts on that through either. */
export async function runClient(
  name: string,
  servers: readonly Server[],
  operations: Operation[],
  stop: AbortSignal,
): Promise<void> {
  for (let serial = 0; !stop.aborted; serial++) {
    const key = pick(KEYS);
    const read = await perform(pick(servers), 'get', key, '');
    operations.push(read);
    if (read.outcome !== 'unknown') {
      const verb = read.outcome === 'absent' ? 'create' : pick(['update', 'update', 'update', 'delete'] as const);
      operations.push(await perform(pick(servers), verb, key, `${name}-${serial}`, read.revision));
    }
    await sleep(Math.random() * 20);
  }
}

/** Keeps dropping its watch, and resuming on either server from the last event that it got. */
export async function runWatcher(
  servers: readonly Server[],
  from: number,
  events: WatchEvent[],
  stop: AbortSignal,
): Promise<void> {
  while (!stop.aborted) {
    const path = `${COLLECTION}?watch=1&resourceVersion=${events.at(-1)?.revision ?? from}`;
    try {
      const response = await pick(servers).open('GET', path, AbortSignal.timeout(200 + Math.floor(Math.random() * 1500)));
      for await (const line of createInterface(response)) {
        const { type, object } = JSON.parse(line);
        // A server that has just started may lack the history, which the other one has.
        if (response.statusCode !== 200 || type === 'ERROR') break;
        events.push({
          type,
          key: object.metadata.name,
          value: object.data.value,
          revision: Number(object.metadata.resourceVersion),
        });
      }
    } catch {
      // The watch was dropped, or its server is down.
    }
    await sleep(20);
  }
}
