// Builds and installs CustomResourceDefinitions. Each has an API group of its own.
import { expect } from 'vitest';

export const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';

const scalar = (type) => (more?) => ({ type, ...more });
export const [string, integer, number] = ['string', 'integer', 'number'].map(scalar);
export const object = (properties, more?) => ({ type: 'object', properties, ...more });
export const map = (additionalProperties, more?) => ({ type: 'object', additionalProperties, ...more });
export const list = (items, more?) => ({ type: 'array', items, ...more });
export const set = (items, more?) => list(items, { 'x-kubernetes-list-type': 'set', ...more });
export const open = (more?) => ({ type: 'object', 'x-kubernetes-preserve-unknown-fields': true, ...more });
export const keyedList = (key, properties, more?) =>
  list(object(properties, { required: [key] }), {
    'x-kubernetes-list-type': 'map',
    'x-kubernetes-list-map-keys': [key],
    ...more,
  });
export const rules = (...all) => ({
  'x-kubernetes-validations': all.map((rule) => (typeof rule === 'string' ? { rule } : rule)),
});

/** v1 is the stored version. */
export function version(name, { spec = open(), ...more } = {}) {
  return { name, served: true, storage: name === 'v1', schema: { openAPIV3Schema: object({ spec, status: open() }) }, ...more };
}

let groupCount = 0;

/** Options that are not named here go to its only version. */
export function definition({ group = `g${++groupCount}.example.com`, names, conversion, versions, ...only } = {}) {
  const allNames = { plural: 'widgets', kind: 'Widget', ...names };
  return {
    metadata: { name: `${allNames.plural}.${group}` },
    spec: { group, scope: 'Namespaced', names: allNames, conversion, versions: versions ?? [version('v1', only)] },
  };
}

/** Resolves to the definition once `holds` is true of it, or to undefined once it is gone. */
export async function awaitDefinition(api, name, holds) {
  const watch = await api.watch(`${CRDS}?watch=true&fieldSelector=metadata.name%3D${name}`);
  try {
    for (;;) {
      const { type, object } = await watch.next();
      if (type === 'DELETED') return undefined;
      if (holds(object)) return object;
    }
  } finally {
    watch.close();
  }
}

export const conditionOf = ({ status }, wanted) => status.conditions?.find(({ type }) => type === wanted);
export const isEstablished = (crd) => conditionOf(crd, 'Established')?.status === 'True';

/** Installs a definition, and gives the paths and verbs of its first version. `at(name)` gives those of another. */
export async function install(api, options?) {
  const crd = definition(options);
  const { group, names, versions } = crd.spec;
  const crdPath = `${CRDS}/${crd.metadata.name}`;
  const created = await api.post(CRDS, crd);
  expect(created.status, created.body.message).toBe(201);
  await awaitDefinition(api, crd.metadata.name, isEstablished);

  function at(name) {
    const path = `/apis/${group}/${name}/namespaces/default/${names.plural}`;
    const make = (spec, more?) => ({
      apiVersion: `${group}/${name}`,
      kind: names.kind,
      spec,
      ...more,
      metadata: { name: 'one', ...more?.metadata },
    });
    return {
      at,
      group,
      path,
      one: `${path}/one`,
      crdName: crd.metadata.name,
      crdPath,
      make,
      create: (spec, more?) => api.post(path, make(spec, more)),
      attempt: (spec) => api.post(`${path}?dryRun=All`, make(spec)),
      change: (spec) => api.patch(`${path}/one`, 'merge', { spec }),
      apply: (manager, spec, query = '') => api.patch(`${path}/one?fieldManager=${manager}${query}`, 'apply', make(spec)),
      async redefine(only) {
        const changed = await api.patch(crdPath, 'merge', { spec: { versions: only.versions ?? [version('v1', only)] } });
        expect(changed.status, changed.body.message).toBe(200);
      },
    };
  }
  return at(versions[0].name);
}
