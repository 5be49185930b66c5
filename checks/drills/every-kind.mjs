// A cluster with a sample of every kind.
import assert from 'node:assert/strict';
import { kinds, sharedNamespace } from '../parity/scenarios/etcd/_fleet.mjs';

export async function call(client, method, path, body) {
  const reply = await client.request(method, path, { body });
  assert(reply.status < 300, `${method} ${path} gave ${reply.status}: ${reply.body?.message}`);
  return reply.body;
}

/** Creates a sample of each kind, and returns their paths. */
export async function fill(client) {
  await call(client, 'POST', '/api/v1/namespaces', { metadata: { name: sharedNamespace } });
  const paths = [];
  for (const { apiVersion, kind, resource, cluster, samples } of kinds) {
    const root = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
    const collection = `${root}${cluster ? '' : `/namespaces/${sharedNamespace}`}/${resource}`;
    const sample = samples.rich ?? samples.minimal;
    const { status: _, metadata, ...rest } = typeof sample === 'function' ? sample(1) : sample;
    const object = { apiVersion, kind, metadata: { name: apiVersion.replace(/\W/g, '-'), ...metadata }, ...rest };
    paths.push(`${collection}/${(await call(client, 'POST', collection, object)).metadata.name}`);
  }
  return paths;
}
