import { expect, test } from 'vitest';
import { causes, useServer } from '../support/server.ts';

const api = useServer();

test('a deleted namespace stays until it is finalized', async () => {
  const path = `/api/v1/namespaces/${await api.namespace()}`;
  expect((await api.delete(path)).body.status.phase).toBe('Terminating');
  const { body } = await api.patch(path, 'merge', { spec: { finalizers: [] } });
  expect(body.spec.finalizers).toEqual(['kubernetes']);
  await api.put(`${path}/finalize`, { ...body, spec: {} });
  expect((await api.get(path)).status).toBe(404);
});

test('an Event is one object in both groups, and has no dependents to wait for', async () => {
  const newer = '/apis/events.k8s.io/v1/namespaces/default/events/a';
  await api.post('/api/v1/namespaces/default/events', { metadata: { name: 'a' }, message: 'pulled', count: 2 });
  expect((await api.get(newer)).body).toMatchObject({ note: 'pulled', deprecatedCount: 2 });
  const refusal = await api.patch(newer, 'merge', { note: 'changed' });
  expect([refusal.body.details.group, causes(refusal)]).toEqual([undefined, ['message: FieldValueInvalid']]);
  await api.delete(`${newer}?propagationPolicy=Foreground`);
  expect((await api.get('/api/v1/namespaces/default/events/a')).status).toBe(404);
});

test.each([
  ['/api/v1/nodes', 400],
  ['/api/v1/namespaces', 400],
  ['/apis/storage.k8s.io/v1/storageclasses', 200],
  ['/api/v1/secrets', 200],
])('selecting %s by namespace answers %i', async (path, status) => {
  expect((await api.get(`${path}?fieldSelector=metadata.namespace=a`)).status).toBe(status);
});

test('a ComponentStatus is computed by name', async () => {
  expect((await api.get('/api/v1/componentstatuses/etcd-0')).body.conditions[0].status).toBe('True');
  expect((await api.get('/api/v1/componentstatuses/absent')).body.details).toEqual({ name: 'absent', kind: 'componentstatus' });
});

test('a system priority class cannot be deleted', async () => {
  expect((await api.delete('/apis/scheduling.k8s.io/v1/priorityclasses/system-node-critical')).status).toBe(403);
});

const REQUEST = `-----BEGIN CERTIFICATE REQUEST-----
MIGQMEQCAQAwETEPMA0GA1UEAwwGc2FtcGxlMCowBQYDK2VwAyEA0SFuPVZC1l8e
jmM/zUwBi0fMapf7rLFsrJpLIFvd5x2gADAFBgMrZXADQQD6Q2o6iZZcv1ql9EFz
aM8Jwec8jqZspi/AQ8siYeNe6fBNI8y+FQru+aRPmhtuMPfQL8oLzlJ+WeCSfywZ
UYcF
-----END CERTIFICATE REQUEST-----
`;

test('a CertificateSigningRequest is decided once, and only through its approval', async () => {
  const requests = '/apis/certificates.k8s.io/v1/certificatesigningrequests';
  const spec = { request: btoa(REQUEST), signerName: 'example.com/signer', usages: ['client auth'], username: 'forged' };
  const { body } = await api.post(requests, { metadata: { name: 'a' }, spec });
  expect([body.spec.username, body.metadata.managedFields]).toEqual(['admin', undefined]);

  async function write(subresource, ...types) {
    const conditions = types.map((type) => ({ type, status: 'True' }));
    return causes(await api.patch(`${requests}/a/${subresource}`, 'merge', { status: { conditions } }));
  }
  expect(await write('status', 'Approved')).toEqual(['status.conditions: FieldValueForbidden']);
  expect(await write('approval', 'Approved', 'Denied')).toEqual(['status.conditions: FieldValueInvalid']);
  expect(await write('approval', 'Approved')).toEqual([]);
  expect(await write('approval', 'Denied')).toEqual(['status.conditions: FieldValueForbidden']);
  expect(await write('status', 'Approved', 'Failed')).toEqual([]);
});
