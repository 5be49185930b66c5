// The cluster that the controllers' tests run against. With PINNACE_REFERENCE=1 that is the real kube-apiserver and
// kube-controller-manager, which is how the tests themselves are checked: `npm run test:reference`.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, vi } from 'vitest';
import { startServer } from '../../../src/server/index.ts';
import { connect } from '../../support/client.ts';

const REAL_CONTROLLERS = [
  'garbage-collector-controller',
  'namespace-controller',
  'serviceaccount-controller',
  'root-ca-certificate-publisher-controller',
  'clusterrole-aggregation-controller',
  'resourcequota-controller',
  'persistentvolumeclaim-protection-controller',
  'persistentvolume-protection-controller',
];
/** The real controllers give no sign of being done, and one of them waits five seconds before it begins. */
const REAL_SETTLING_MS = 8000;

export const widgets = (plural = 'widgets', kind = 'Widget') => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${plural}.example.com` },
  spec: {
    group: 'example.com',
    scope: 'Namespaced',
    names: { plural, kind },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        subresources: { status: {} },
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
});

async function startReal() {
  const { launch, startReference, tool } = await import('../../../checks/harness/servers.mjs');
  const server = await startReference();
  const [ca, cert, key] = [server.pki.ca.cert, server.pki.admin.cert, server.pki.admin.key].map((path) =>
    readFileSync(path, 'utf8'),
  );
  const client = connect(server.url, ca, { cert, key });
  await client.post('/apis/apiextensions.k8s.io/v1/customresourcedefinitions', widgets());
  await vi.waitUntil(async () => (await client.get('/apis/example.com/v1/widgets')).status === 200, 30_000);
  const flags = [
    `--kubeconfig=${server.kubeconfig}`,
    `--root-ca-file=${server.pki.ca.cert}`,
    `--controllers=${REAL_CONTROLLERS}`,
  ];
  const unlimited = ['--leader-elect=false', '--secure-port=0', '--kube-api-qps=1000', '--kube-api-burst=1000'];
  const manager = launch(tool('kube-controller-manager'), [...flags, ...unlimited], join(server.dir, 'manager.log'));
  return { client, ca, settled: () => sleep(REAL_SETTLING_MS), stop: () => Promise.all([manager.stop(), server.stop()]) };
}

async function startOwn() {
  const { url, tls, settled, stop } = await startServer({ crds: widgets() });
  return { client: connect(url, tls.ca, tls), ca: tls.ca, settled, stop };
}

/** As `expect.poll`, which loses track of tests that run at once. */
function until(read) {
  const poll = (matcher) => (wanted) =>
    vi.waitFor(async () => expect(await read())[matcher](wanted), { timeout: 45_000, interval: 20 });
  return Object.fromEntries(
    ['toBe', 'toEqual', 'toBeDefined', 'toBeUndefined', 'toContainEqual'].map((name) => [name, poll(name)]),
  );
}

let namespaceCount = 0;

export function useCluster() {
  const cluster = {
    until,

    /** Gives the object that was created, with its `path`. */
    async create(collection, body) {
      const reply = await cluster.post(collection, body);
      expect(reply.status, reply.body.message).toBe(201);
      return { ...reply.body, path: `${collection}/${reply.body.metadata.name}` };
    },

    /** The object as it is now, or undefined. */
    async read({ path }) {
      const { status, body } = await cluster.get(path);
      return status === 404 ? undefined : body;
    },

    gone: (object) => cluster.until(() => cluster.read(object)).toBeUndefined(),
    release: ({ path }) => cluster.patch(path, 'merge', { metadata: { finalizers: null } }),

    /** A new namespace, once it has its default objects. */
    async namespace(spec = {}) {
      const namespace = await cluster.create('/api/v1/namespaces', { metadata: { name: `case-${++namespaceCount}` }, spec });
      for (const path of ['serviceaccounts/default', 'configmaps/kube-root-ca.crt'])
        await cluster.until(() => cluster.read({ path: `${namespace.path}/${path}` })).toBeDefined();
      return namespace;
    },
  };
  beforeAll(async () => {
    const { client, ...rest } = await (process.env.PINNACE_REFERENCE ? startReal() : startOwn());
    Object.assign(cluster, client, rest);
  }, 120_000);
  afterAll(() => {
    cluster.session?.destroy();
    return cluster.stop?.();
  });
  return cluster;
}

export const podNamed = (name, spec = {}, container = {}) => ({
  metadata: { name },
  spec: { containers: [{ name: 'main', image: 'nginx', ...container }], ...spec },
});

export const claimNamed = (name, storage = '1Gi') => ({
  metadata: { name },
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } },
});
