// Small valid objects, and short ways to store and change them.
import { expect } from 'vitest';
import { useServer } from '../../support/server.ts';

export const container = { name: 'app', image: 'registry.example/app:1' };
export const selector = { matchLabels: { app: 'web' } };
export const template = (spec = {}) => ({ metadata: { labels: { app: 'web' } }, spec: { containers: [container], ...spec } });
export const claimSpec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
export const warningsOf = (reply) => reply.headers.warning?.match(/299 - "[^ ]+/g).map((text) => text.slice(7, -1)) ?? [];

/** A server without the admission plugins that would add to an object, or answer before its own rules. */
export function useKinds(flags = {}) {
  const plugins = ['ServiceAccount', 'DefaultTolerationSeconds', 'Priority', 'RuntimeClass', 'PersistentVolumeClaimResize'];
  const api = useServer({ flags: { 'disable-admission-plugins': [...plugins, 'StorageObjectInUseProtection'], ...flags } });
  let count = 0;

  /** `prefix` is such as `/apis/apps/v1`. */
  function collection(prefix, resource, namespace = 'default') {
    const url = `${prefix}${namespace && `/namespaces/${namespace}`}/${resource}`;
    const named = (object) => ({ ...object, metadata: { name: `object-${++count}`, ...object.metadata } });
    return {
      url,
      attempt: (object) => api.post(`${url}?dryRun=All`, named(object)),
      /** Stores it, and gives its path. */
      async given(object, status) {
        const reply = await api.post(url, named(object));
        expect(reply.status, reply.body.message).toBe(201);
        const path = `${url}/${reply.body.metadata.name}`;
        if (status) expect((await api.patch(`${path}/status`, 'merge', { status })).status).toBe(200);
        return path;
      },
    };
  }
  return { api, collection, change: (path, patch) => api.patch(path, 'merge', patch) };
}

/** `path: Invalid` as `causes` gives it. */
export const expand = (short, prefix = '') => short.map((cause) => prefix + cause.replace(': ', ': FieldValue'));
