// Sharing an etcd with a real kube-apiserver under another prefix, with everything encrypted and a key in mid-rotation.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from '../../../harness/client.mjs';
import { start } from '../../../harness/servers.mjs';

export const store = 'etcd';

const key = (name) => ({ name, secret: Buffer.alloc(32, name).toString('base64') });

function flagsWriting(keys) {
  return ({ dir }) => {
    const resources = [{ resources: ['*.*'], providers: [{ aesgcm: { keys: keys.map(key) } }] }];
    const file = join(dir, 'encryption.json');
    writeFileSync(file, JSON.stringify({ apiVersion: 'apiserver.config.k8s.io/v1', kind: 'EncryptionConfiguration', resources }));
    return { 'encryption-provider-config': file, 'etcd-prefix': '/clusters/one/' };
  };
}

export const flags = flagsWriting(['new', 'old']);

let peer;

export async function prepare(t) {
  const peerFlags = (scratch) => ({ ...flagsWriting(['old', 'new'])(scratch), 'etcd-servers': t.server.etcd.url });
  const server = await start('reference', { flags: peerFlags });
  peer = connect(server);
  const stopOwn = t.server.stop;
  t.server.stop = async () => {
    peer.close();
    await server.stop();
    await stopOwn();
  };
}

async function sealingOf(t, storedKey) {
  const body = JSON.stringify({ key: btoa(`/clusters/one/${storedKey}`) });
  const { kvs } = await (await fetch(`${t.server.etcd.url}/v3/kv/range`, { method: 'POST', body })).json();
  return /^k8s:enc:\w+:v1:\w+/.exec(atob(kvs[0].value))?.[0] ?? 'plain';
}

/** An update that changes nothing must still move the object to the writer's key. */
async function rotate(t, collection, storedUnder, object = {}) {
  await peer.request('POST', collection, { body: { metadata: { name: 'a' }, ...object } });
  const { body, status } = await t.quietly.get(`${collection}/a`);
  t.record('read', [status, await sealingOf(t, `${storedUnder}/a`)]);
  await t.quietly.put(`${collection}/a`, body);
  t.record('rewritten', [(await peer.request('GET', `${collection}/a`)).status, await sealingOf(t, `${storedUnder}/a`)]);
}

export default {
  'a Secret': (t) => rotate(t, `/api/v1/namespaces/${t.ns}/secrets`, `secrets/${t.ns}`),
  'a Node': (t) => rotate(t, '/api/v1/nodes', 'minions'),
  'an Event': (t) => rotate(t, `/api/v1/namespaces/${t.ns}/events`, `events/${t.ns}`, { involvedObject: { namespace: t.ns } }),

  async 'a Service, and the record of its port'(t) {
    const spec = { type: 'NodePort', ports: [{ port: 80 }] };
    await rotate(t, `/api/v1/namespaces/${t.ns}/services`, `services/specs/${t.ns}`, { spec });
    await t.quietly.post(`/api/v1/namespaces/${t.ns}/services`, { metadata: { name: 'b' }, spec });
    t.record('records', [await sealingOf(t, 'ranges/servicenodeports'), await sealingOf(t, 'masterleases/192.0.2.1')]);
  },

  async 'a custom resource'(t) {
    const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }];
    await t.quietly.post('/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
      metadata: { name: 'boats.example.com' },
      spec: { group: 'example.com', scope: 'Cluster', names: { plural: 'boats', kind: 'Boat' }, versions },
    });
    const boats = '/apis/example.com/v1/boats';
    for (const client of [t.client, peer])
      await t.eventually('boats are served', async () => (await client.request('GET', boats)).status === 200);
    await rotate(t, boats, 'example.com/boats', { apiVersion: 'example.com/v1', kind: 'Boat' });
  },
};
