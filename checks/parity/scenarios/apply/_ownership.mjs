// Writing as a named field manager, and recording who owns what.
import { must, only, query } from '../rest/_objects.mjs';

const label = ({ manager = '', operation, subresource = '', apiVersion }) =>
  [manager, operation, subresource, apiVersion].join(' ');

/** The server orders entries by the second in which they were written, so they are recorded by manager. */
export const owners = ({ metadata }) => metadata.managedFields?.toSorted((a, b) => (label(a) < label(b) ? -1 : 1));

/** Reply options that record the field owners and the given dotted paths of the body. */
export const owned = (...paths) => ({ pick: (body) => ({ ...only(...paths).pick(body), owners: owners(body) }) });

/** The writes of one field manager to `path`. Each takes a body and, optionally, more query parameters. */
export function manager(t, fieldManager, path, options) {
  const url = (parameters, base = path) => base + query({ fieldManager, ...parameters });
  const patch = (type) => (body, parameters) => t.patch(url(parameters), type, body, options);
  return {
    apply: patch('apply'),
    force: (body) => patch('apply')(body, { force: true }),
    merge: patch('merge'),
    strategic: patch('strategic'),
    json: patch('json'),
    put: (body, parameters) => t.put(url(parameters), body, options),
    create: (body) => t.post(url({}, path.slice(0, path.lastIndexOf('/'))), body, options),
    /** An apply that a case depends on but does not record. */
    seed: (body) => must(t.quietly.patch(url(), 'apply', body)),
  };
}

/** Two managers of one object, which record the owners and the given dotted paths. */
export const pair = (t, path, ...shown) => ['alice', 'bob'].map((name) => manager(t, name, path, owned(...shown)));

export const partial = (kind, spec, rest) => ({ apiVersion: 'apps/v1', kind, metadata: { name: 'web' }, spec, ...rest });
export const ofPod = (spec) => partial('Deployment', { template: { spec } });
export const ofMain = (fields) => ofPod({ containers: [{ name: 'main', ...fields }] });
