import { once } from 'node:events';
import { connect } from 'node:tls';
import { expect, test } from 'vitest';
import { ca, launch, ownServer } from '../support/server.ts';

test('--tls-curve-preferences limits the key exchanges', async () => {
  const { url } = await ownServer({ flags: { 'tls-curve-preferences': ['24', '4588'] } });
  const offering = (ecdhCurve) => {
    const socket = connect({ host: '127.0.0.1', port: Number(new URL(url).port), ca: ca.cert, ecdhCurve });
    return once(socket, 'secureConnect').finally(() => socket.destroy());
  };
  await offering('P-384');
  await expect(offering('X25519')).rejects.toThrow();
  await expect(launch({ flags: { 'tls-curve-preferences': ['7'] } })).rejects.toThrow('is not one of');
});

test('--min-compatibility-version lets a new expression use the libraries of the release itself', async () => {
  const policy = {
    metadata: { name: 'one' },
    spec: {
      matchConstraints: {
        resourceRules: [{ operations: ['CREATE'], apiGroups: [''], apiVersions: ['v1'], resources: ['pods'] }],
      },
      validations: [{ expression: "isSemver('1.0.0')" }],
    },
  };
  const schema = { type: 'object', 'x-kubernetes-validations': [{ rule: "isSemver('1.0.0')" }] };
  const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: schema } }];
  const definition = {
    metadata: { name: 'as.a.example' },
    spec: { group: 'a.example', scope: 'Cluster', names: { plural: 'as', kind: 'A' }, versions },
  };
  const flagsFor = (oldest) => ({ 'emulated-version': ['1.33'], 'min-compatibility-version': [`kube=1.${oldest}`] });
  for (const [oldest, status] of [
    ['32', 422],
    ['33', 201],
  ]) {
    const api = await ownServer({ flags: flagsFor(oldest) });
    expect((await api.get('/version')).body.minCompatibilityMinor).toBe(oldest);
    expect((await api.post('/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies', policy)).status).toBe(status);
    expect((await api.post('/apis/apiextensions.k8s.io/v1/customresourcedefinitions', definition)).status).toBe(status);
  }
  await expect(launch({ flags: flagsFor('30') })).rejects.toThrow('must be 1.32 or 1.33');
}, 20_000);

test('--permit-port-sharing shares the port, or says that Node cannot', async () => {
  const flags = { 'permit-port-sharing': true };
  if (Number.parseInt(process.versions.node, 10) < 24) return expect(launch({ flags })).rejects.toThrow('needs Node 24');
  const { url } = await ownServer({ flags });
  expect((await ownServer({ flags: { ...flags, 'secure-port': Number(new URL(url).port) } })).url).toBe(url);
});

test('with --enable-garbage-collector=false a deletion adds no finalizer', async () => {
  const api = await ownServer({ flags: { 'enable-garbage-collector': false } });
  const path = '/api/v1/namespaces/default/configmaps';
  await api.post(path, { metadata: { name: 'one' } });
  await api.delete(`${path}/one?propagationPolicy=Foreground`);
  expect((await api.get(`${path}/one`)).status).toBe(404);
});
