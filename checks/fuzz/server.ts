// One of the two servers, as a case sees it: send a step, and get the reply as JSON whatever its format.
import { setTimeout as sleep } from 'node:timers/promises';
import { load } from 'js-yaml';
import type { Json, JsonObject } from '../../src/base/json.ts';
import { unwrap } from '../../src/model/codec/envelope.ts';
import { decodeProtobuf } from '../../src/model/codec/protobuf.ts';
import { builtinSchema } from '../../src/model/schema/builtin.ts';
import { encodeBody, JSON_TYPE, PATCH_TYPES, PROTOBUF_TYPE, type Step, urlOf, YAML_TYPE } from './step.ts';
import { textAt, valueAt } from './tree.ts';

export interface Reply {
  /** 0 when the server dropped the request. */
  readonly status: number;
  readonly headers: Readonly<Record<string, string | undefined>>;
  readonly body: Json;
}

export interface Client {
  request(method: string, path: string, options: object): Promise<Omit<Reply, 'body'> & { bytes: Buffer }>;
  close(): void;
}

function decodeBody(type: string, bytes: Buffer, isWatch: boolean): Json {
  const text = bytes.toString();
  if (type === PROTOBUF_TYPE) {
    const { apiVersion, kind, message } = unwrap(bytes);
    const schema = builtinSchema(kind === 'Status' ? 'meta.k8s.io/v1' : apiVersion, kind);
    const object = { apiVersion, kind, ...decodeProtobuf<JsonObject>(schema, message) };
    return JSON.parse(JSON.stringify(object, (_key, value) => (typeof value === 'bigint' ? Number(value) : value)));
  }
  if (type === YAML_TYPE) return load(text) as Json;
  if (!type.startsWith(JSON_TYPE)) return text;
  return JSON.parse(isWatch ? `[${text.trim().replaceAll('\n', ',')}]` : text);
}

export class Server {
  readonly #client: Client;
  readonly #stop: () => Promise<void>;

  constructor(client: Client, stop: () => Promise<void>) {
    this.#client = client;
    this.#stop = stop;
  }

  async stop(): Promise<void> {
    this.#client.close();
    await this.#stop();
  }

  async send(step: Step): Promise<Reply> {
    const body = encodeBody(step);
    const headers = {
      'user-agent': 'harness',
      ...(body && { 'content-type': body.type }),
      ...(step.accept && { accept: step.accept }),
    };
    const reply = await this.#client.request(step.method, urlOf(step), { body: body?.content, headers }).catch(() => undefined);
    if (!reply) return { status: 0, headers: {}, body: null };
    const isWatch = step.query?.watch !== undefined && reply.status === 200;
    try {
      return { ...reply, body: decodeBody(reply.headers['content-type'] ?? '', reply.bytes, isWatch) };
    } catch {
      return { ...reply, body: '<a body that cannot be decoded>' };
    }
  }

  get(path: string): Promise<Reply> {
    return this.send({ method: 'GET', path });
  }

  /** Reads an object until it passes the test. Undefined if it has not in time. */
  async await(path: string, test: (reply: Reply) => boolean, ms = 10_000): Promise<Reply | undefined> {
    for (const deadline = Date.now() + ms; Date.now() < deadline; await sleep(20)) {
      const reply = await this.get(path);
      if (test(reply)) return reply;
    }
    return undefined;
  }

  /** Deletes an object, whatever holds it. */
  async remove(path: string): Promise<void> {
    const query = { gracePeriodSeconds: '0', propagationPolicy: 'Background' };
    const { status, body } = await this.send({ method: 'DELETE', path, query });
    if (status === 404 || textAt(body, 'kind') === 'Status') return;
    const isNamespace = textAt(body, 'kind') === 'Namespace';
    const isHeld = valueAt(body, ['metadata', 'finalizers']) !== undefined;
    if (isHeld) await this.send({ method: 'PATCH', path, type: PATCH_TYPES.merge, body: { metadata: { finalizers: null } } });
    if (isNamespace) {
      const emptied = { metadata: { name: textAt(body, 'metadata', 'name') } };
      await this.send({ method: 'PUT', path: `${path}/finalize`, body: emptied });
    }
    if (isHeld || isNamespace) await this.send({ method: 'DELETE', path, query });
  }
}
