// ClusterTrustBundles and PodCertificateRequests.
import { createPublicKey, generateKeyPairSync, sign, X509Certificate } from 'node:crypto';
import { beforeAll, expect, test } from 'vitest';
import { issueCertificate } from '../../src/config/pki/certificates.ts';
import { nameOf, signingRequest } from '../support/certificates.ts';
import { ca, causes, useServer } from '../support/server.ts';
import { holderOf, named, pod, rule, statusOf } from './support.ts';

const api = useServer({ flags: { 'emulated-version': ['1.37'], 'runtime-config': { 'certificates.k8s.io/v1beta1': 'true' } } });
const GROUP = '/apis/certificates.k8s.io';
const BUNDLES = `${GROUP}/v1/clustertrustbundles`;
const SIGNER = 'example.com/pods';
const apiGroups = ['certificates.k8s.io'];
const leaf = issueCertificate(ca, { commonName: 'leaf' }).cert;

test.each([
  ['roots', { trustBundle: `a note\n${ca.cert}` }, []],
  ['example.com:pods:roots', { signerName: SIGNER, trustBundle: ca.cert }, []],
  ['roots', { signerName: SIGNER, trustBundle: ca.cert }, ['metadata.name: FieldValueInvalid']],
  ['example.com:pods:roots', { trustBundle: ca.cert }, ['metadata.name: FieldValueInvalid']],
  ['roots', { trustBundle: ca.cert + ca.cert }, ['spec.trustBundle: FieldValueInvalid']],
  ['roots', { trustBundle: leaf }, ['spec.trustBundle: FieldValueInvalid']],
  ['roots', { trustBundle: '' }, ['spec.trustBundle: FieldValueInvalid']],
])('the bundle %s, case %#', async (name, spec, expected) => {
  const reply = await api.post(`${BUNDLES}?dryRun=All`, named(name, { spec }));
  expect([reply.status, causes(reply)]).toEqual([expected.length > 0 ? 422 : 201, expected]);
});

test("a signer's bundle needs the right to attest for it, except to change its finalizers", async () => {
  const writing = rule('create patch', 'clustertrustbundles', { apiGroups });
  const writer = await holderOf(api, '', [writing]);
  const attester = await holderOf(api, '', [writing, rule('attest', 'signers', { apiGroups, resourceNames: ['example.com/*'] })]);
  const bundle = named('example.com:pods:one', { spec: { signerName: SIGNER, trustBundle: ca.cert } });
  expect([await statusOf(writer.post(BUNDLES, bundle)), await statusOf(attester.post(BUNDLES, bundle))]).toEqual([403, 201]);
  const change = (metadata) => statusOf(writer.patch(`${BUNDLES}/example.com:pods:one`, 'merge', { metadata }));
  expect([await change({ labels: { a: 'b' } }), await change({ finalizers: ['example.com/kept'] })]).toEqual([403, 200]);
});

let requests = (_version?: string) => '';
let [spec] = [];
const others = {};

beforeAll(async () => {
  const namespace = await api.namespace();
  const inside = `/api/v1/namespaces/${namespace}`;
  const uidOf = async (reply) => (await reply).body.metadata.uid;
  const volumes = [
    { name: 'id', projected: { sources: [{ podCertificate: { signerName: SIGNER, keyType: 'ECDSAP256', keyPath: 'key' } }] } },
  ];
  requests = (version = 'v1') => `${GROUP}/${version}/namespaces/${namespace}/podcertificaterequests`;
  spec = {
    signerName: SIGNER,
    nodeName: 'one',
    nodeUID: await uidOf(api.post('/api/v1/nodes', named('one'))),
    podName: 'web',
    podUID: await uidOf(api.post(`${inside}/pods`, pod('web', { nodeName: 'one', volumes }))),
    serviceAccountName: 'default',
    serviceAccountUID: await uidOf(api.get(`${inside}/serviceaccounts/default`)),
    stubPKCS10Request: signingRequest(nameOf()).toString('base64'),
  };
  others.account = await uidOf(api.post(`${inside}/serviceaccounts`, named('admin')));
  others.pod = await uidOf(api.post(`${inside}/pods`, pod('other', { nodeName: 'two', volumes })));
});

const requestWith = (changes, name = 'one') => named(name, { spec: { ...spec, ...changes } });

test.each([
  [{ stubPKCS10Request: undefined }, 'spec'],
  [{ stubPKCS10Request: 'AAAA' }, 'spec.stubPKCS10Request'],
  [{ maxExpirationSeconds: 3599 }, 'spec.maxExpirationSeconds'],
  [{ signerName: 'kubernetes.io/pods', maxExpirationSeconds: 86_401 }, 'spec.maxExpirationSeconds'],
  [{ unverifiedUserAnnotations: { plain: 'x' } }, 'spec.unverifiedUserAnnotations'],
])('a request with %j is refused at %s', async (changes, field) => {
  expect(causes(await api.post(requests(), requestWith(changes)))).toEqual([`${field}: FieldValueInvalid`]);
});

test('a stub must be signed with its own key', async () => {
  const forged = Buffer.from(spec.stubPKCS10Request, 'base64');
  forged[forged.length - 1] ^= 1;
  expect(await statusOf(api.post(requests(), requestWith({ stubPKCS10Request: forged.toString('base64') })))).toBe(422);
});

test.each([
  ['its own pod', () => ({}), 201],
  ['another node', () => ({ nodeName: 'two' }), 403],
  ['a former node of its name', () => ({ nodeUID: 'old' }), 403],
  ['a former pod of that name', () => ({ podUID: 'old' }), 403],
  ["another node's pod", () => ({ podName: 'other', podUID: others.pod }), 403],
  ['a former service account', () => ({ serviceAccountUID: 'old' }), 403],
  ['another service account', () => ({ serviceAccountName: 'admin', serviceAccountUID: others.account }), 403],
  ['a signer that the pod does not use', () => ({ signerName: 'example.com/admins' }), 403],
])('a kubelet that asks for %s', async (_title, changes, status) => {
  const kubelet = api.as({ user: 'system:node:one', groups: ['system:nodes'] });
  expect(await statusOf(kubelet.post(`${requests()}?dryRun=All`, requestWith(changes())))).toBe(status);
});

test('only its signer answers a request, once, and with a certificate for its key', async () => {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const proving = (text) => ({
    stubPKCS10Request: undefined,
    pkixPublicKey: createPublicKey(privateKey).export({ type: 'spki', format: 'der' }).toString('base64'),
    proofOfPossession: sign('sha256', Buffer.from(text), privateKey).toString('base64'),
  });
  expect(causes(await api.post(requests('v1beta1'), requestWith(proving('other'))))).toEqual([
    'spec.proofOfPossession: FieldValueInvalid',
  ]);
  expect((await api.post(requests('v1beta1'), requestWith(proving(spec.podUID)))).body.spec.maxExpirationSeconds).toBe(86_400);

  const iso = (time) => new Date(time).toISOString().replace(/\.\d+/, '');
  function issued(key?) {
    // Its validity begins an hour before the time that is given.
    const { cert } = issueCertificate(ca, { commonName: 'web' }, 0.001, Date.now() + 3_600_000, key);
    const { validFrom, validTo } = new X509Certificate(cert);
    const conditions = [{ type: 'Issued', status: 'True', reason: 'Signed', lastTransitionTime: iso(validFrom) }];
    const times = { notBefore: iso(validFrom), notAfter: iso(validTo), beginRefreshAt: iso(Date.now() + 3_600_000) };
    return { status: { conditions, certificateChain: cert, ...times } };
  }
  const answer = async (client, body) => causes(await client.patch(`${requests('v1beta1')}/one/status`, 'merge', body));
  const right = issued(privateKey.export({ type: 'pkcs8', format: 'pem' }));
  const stranger = await holderOf(api, '', [rule('patch', 'podcertificaterequests/status', { apiGroups })]);
  expect(await answer(api, issued())).toEqual(['status.certificateChain: FieldValueInvalid']);
  expect(await answer(stranger, right)).toEqual(['spec.signerName: FieldValueForbidden']);
  expect(await answer(api, right)).toEqual([]);
  expect(await answer(api, { status: { beginRefreshAt: iso(Date.now() + 7_200_000) } })).toEqual(['status: FieldValueInvalid']);
  expect((await api.get(`${requests()}/one`)).body.status.certificateChain).toBe(right.status.certificateChain);
});
