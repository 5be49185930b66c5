// Short ways to make and change objects in the cases outside the sweeps.
import { container, selector, template } from './_samples/_parts.mjs';
import { changed } from './_tree.mjs';

/** The collection of `resource` in the case's namespace. */
export const within = (t, resource, apiVersion = 'v1') =>
  `${apiVersion === 'v1' ? '/api' : '/apis'}/${apiVersion}/namespaces/${t.ns}/${resource}`;

export const spec = { pick: (body) => body.spec };
export const status = { pick: (body) => body.status };
export const outcome = { pick: () => 'accepted' };

/** Creates an object that the case builds on, unrecorded, and returns its path. */
export async function given(t, collection, object) {
  const reply = await t.quietly.post(collection, object);
  if (reply.status !== 201) throw new Error(`POST ${collection} gave ${reply.status}: ${reply.body.message}`);
  return `${collection}/${reply.body.metadata.name}`;
}

export async function givenStatus(t, path, value) {
  const reply = await t.quietly.patch(`${path}/status`, 'merge', { status: value });
  if (reply.status !== 200) throw new Error(`PATCH ${path}/status gave ${reply.status}: ${reply.body.message}`);
}

export const read = async (t, path) => (await t.quietly.get(path)).body;

/** Reads the object at `path`, edits it as `changed` does, and PUTs it there or to `options.subresource`. */
export async function update(t, path, edits, { subresource, ...options } = {}) {
  return t.put(subresource ? `${path}/${subresource}` : path, changed(await read(t, path), edits), options);
}

export const pod = (name, podSpec, metadata) => ({
  metadata: { name, ...metadata },
  spec: { containers: [container], ...podSpec },
});
export const givenPod = (t, ...description) => given(t, within(t, 'pods'), pod(...description));
export const service = (name, serviceSpec) => ({ metadata: { name }, spec: { ports: [{ port: 80 }], ...serviceSpec } });
export const workload = (name, workloadSpec) => ({
  metadata: { name },
  spec: { selector, template: template(), ...workloadSpec },
});
export const job = (name, jobSpec) => ({
  metadata: { name },
  spec: { template: { spec: { containers: [container], restartPolicy: 'Never' } }, ...jobSpec },
});
export const containerStatus = (name, state, more) => ({
  name,
  image: 'image',
  imageID: 'id',
  ready: false,
  restartCount: 0,
  state,
  ...more,
});

/** Picks what a DELETE did to a pod. */
export const deletion = {
  pick: ({ kind, metadata }) => ({
    kind,
    gracePeriod: metadata.deletionGracePeriodSeconds,
    hasDeadline: Boolean(metadata.deletionTimestamp),
    generation: metadata.generation,
  }),
};
