// The server under test and a real kube-apiserver share one etcd, as during a change-over. Each reads what the other wrote.
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { connect } from '../../../harness/client.mjs';
import { startReference } from '../../../harness/servers.mjs';
import control from '../kinds/_samples/_control.mjs';
import core from '../kinds/_samples/_core.mjs';
import devices from '../kinds/_samples/_devices.mjs';
import networking from '../kinds/_samples/_networking.mjs';
import pods from '../kinds/_samples/_pods.mjs';
import storage from '../kinds/_samples/_storage.mjs';
import workloads from '../kinds/_samples/_workloads.mjs';
import { flags as sweepFlags } from '../kinds/_sweep.mjs';

export const store = 'etcd';
export const sharedNamespace = 'sweep';

const key = (provider) => ({ [provider]: { keys: [{ name: 'one', secret: randomBytes(32).toString('base64') }] } });
const encryption = JSON.stringify({
  apiVersion: 'apiserver.config.k8s.io/v1',
  kind: 'EncryptionConfiguration',
  resources: Object.entries({ secrets: 'aescbc', podtemplates: 'aesgcm', 'cronjobs.batch': 'secretbox' }).map(
    ([resource, provider]) => ({
      resources: [resource],
      providers: [key(provider), { identity: {} }],
    }),
  ),
});

export function flags({ dir }) {
  writeFileSync(join(dir, 'encryption.json'), encryption);
  return { ...sweepFlags, 'encryption-provider-config': join(dir, 'encryption.json') };
}

let peer;

/** A scenario's `prepare`: starts the real server of that release beside the one under test. */
export const joinedBy = (release) => async (t) => {
  const server = await startReference({
    release,
    flags: (scratch) => ({ ...flags(scratch), 'etcd-servers': t.server.etcd.url }),
  });
  peer = connect(server);
  const stopOwn = t.server.stop;
  t.server.stop = async () => {
    peer.close();
    await server.stop();
    await stopOwn();
  };
};

/** Creates through one server, then checks that the other gives the very same object and can change it. */
async function handOver(t, writer, reader, collection, object) {
  const created = await writer.request('POST', collection, { body: object });
  if (created.status !== 201) throw new Error(`the sample was refused: ${created.body.message}`);
  const path = `${collection}/${object.metadata.name}`;
  const agree = async () => {
    const [first, second] = await Promise.all([writer, reader].map((client) => client.request('GET', path)));
    return first.status === 200 && isDeepStrictEqual(first.body, second.body);
  };
  await t.eventually('both servers give the same object', agree, 5000);
  const change = {
    body: { metadata: { annotations: { 'example.com/seen': 'yes' } } },
    headers: { 'content-type': 'application/merge-patch+json' },
  };
  t.record('the other server changes it', (await reader.request('PATCH', path, change)).status);
  await t.eventually('both servers give the changed object', agree, 5000);
}

export function kindCase(kind) {
  const root = kind.apiVersion === 'v1' ? '/api/v1' : `/apis/${kind.apiVersion}`;
  const collection = `${root}${kind.cluster ? '' : `/namespaces/${sharedNamespace}`}/${kind.resource}`;
  const sample = kind.samples.rich ?? kind.samples.minimal;
  function object(copy) {
    const { status, metadata, ...rest } = typeof sample === 'function' ? sample(copy) : sample;
    const name = `${kind.apiVersion.replace(/\W/g, '-')}-${copy}`;
    return { apiVersion: kind.apiVersion, kind: kind.kind, metadata: { name, ...metadata }, ...rest };
  }
  return [
    `${kind.label ?? kind.kind} is stored as the real server stores it`,
    async (t) => {
      await handOver(t, t.client, peer, collection, object(1));
      await handOver(t, peer, t.client, collection, object(2));
    },
  ];
}

export const kinds = [pods, core, workloads, networking, storage, devices, control].flat();

export const fleetCases = {
  async 'custom resources are stored as the real server stores them'(t) {
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    await t.quietly.post('/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
      metadata: { name: 'boats.example.com' },
      spec: {
        group: 'example.com',
        scope: 'Cluster',
        names: { plural: 'boats', kind: 'Boat' },
        versions: [{ name: 'v1', served: true, storage: true, schema }],
      },
    });
    const boats = '/apis/example.com/v1/boats';
    const boat = (name) => ({ apiVersion: 'example.com/v1', kind: 'Boat', metadata: { name }, spec: { oars: 8 } });
    for (const client of [t.client, peer])
      await t.eventually('boats are served', async () => (await client.request('GET', boats)).status === 200);
    await handOver(t, t.client, peer, boats, boat('one'));
    await handOver(t, peer, t.client, boats, boat('two'));
  },

  async 'a list sees at once what the other server wrote, and a watch follows it'(t) {
    const collection = `/api/v1/namespaces/${t.ns}/configmaps`;
    const selected = `${collection}?labelSelector=fleet`;
    const watch = await t.watch(
      `${selected}&watch=1&resourceVersion=${(await t.quietly.get(selected)).body.metadata.resourceVersion}`,
    );
    for (let index = 0; index < 30; index++) {
      await peer.request('POST', collection, { body: { metadata: { name: `fleet-${index}`, labels: { fleet: 'yes' } } } });
      t.record('listed', (await t.quietly.get(selected)).body.items.length);
      t.record('watched', (await watch.next()).object?.metadata.name);
    }
  },

  async 'the two servers never hand out one address or port twice'(t) {
    const service = { metadata: { generateName: 'many-' }, spec: { type: 'NodePort', ports: [{ port: 80 }] } };
    const specs = [];
    for (let round = 0; round < 20; round++) {
      const replies = await Promise.all(
        [t.client, peer].map((client) => client.request('POST', `/api/v1/namespaces/${t.ns}/services`, { body: service })),
      );
      specs.push(...replies.map((reply) => reply.body.spec));
    }
    t.record('distinct', [
      new Set(specs.map((spec) => spec.clusterIP)).size,
      new Set(specs.map((spec) => spec.ports[0].nodePort)).size,
    ]);
    for (const [index, client] of [t.client, peer].entries()) {
      const taken = specs[1 - index];
      const rivals = [
        { clusterIP: taken.clusterIP, ports: [{ port: 80 }] },
        { type: 'NodePort', ports: taken.ports },
      ];
      for (const spec of rivals) {
        t.record(
          'asking for a taken one',
          (await client.request('POST', `/api/v1/namespaces/${t.ns}/services`, { body: { ...service, spec } })).status,
        );
      }
    }
  },
};
