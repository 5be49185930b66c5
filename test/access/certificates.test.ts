// A subject must be read as the signer reads it, and a client certificate as the real server does.
import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createAuthority, issueCertificate } from '../../src/config/pki/certificates.ts';
import { objectIdentifier, sequence } from '../../src/config/pki/der.ts';
import { readSigningRequest } from '../../src/config/pki/signing-request.ts';
import {
  AUTHORITY,
  bmp,
  CLIENT,
  CN,
  certificate,
  der,
  extension,
  intermediate,
  nameOf,
  O,
  pem,
  purposes,
  SERVER,
  signingRequest,
  UID,
  universal,
  utf8,
} from '../support/certificates.ts';
import { useFolder } from '../support/files.ts';
import { ca, useServer } from '../support/server.ts';
import { holderOf, named, rule, statusOf, whoIs } from './support.ts';

const api = useServer();
const files = useFolder();
const CSRS = '/apis/certificates.k8s.io/v1/certificatesigningrequests';
const FOR_CLIENTS = 'kubernetes.io/kube-apiserver-client';
const MASTERS = 'system:masters';

const asPem = (bytes) => pem('CERTIFICATE REQUEST', bytes);
const requestOf = (...attributes) => asPem(signingRequest(nameOf(...attributes)));
const objectOf = (text, signerName) =>
  named('one', { spec: { request: btoa(text), signerName, usages: ['client auth'], username: 'forged' } });
const submit = (text, signerName = FOR_CLIENTS, client = api) =>
  statusOf(client.post(`${CSRS}?dryRun=All`, objectOf(text, signerName)));
const EVE = [CN, utf8('eve')];
const [HARMLESS, MIGHTY] = [requestOf(EVE), requestOf([O, utf8(MASTERS)], EVE)];

test.each([
  ['UTF8String', utf8(MASTERS), 403],
  ['PrintableString', der(19, MASTERS), 403],
  ['T61String', der(20, MASTERS), 403],
  ['IA5String', der(22, MASTERS), 403],
  ['BMPString', bmp(MASTERS), 403],
  ['BMPString with a terminator', bmp(`${MASTERS}\0`), 403],
  ['UniversalString', universal(MASTERS), 422],
  ['VisibleString', der(26, MASTERS), 422],
  ['a UTF8String in pieces', der(0x2c, utf8('system:'), utf8('masters')), 422],
  ['a UTF8String with a long length', Buffer.concat([Buffer.of(12, 0x81, MASTERS.length), Buffer.from(MASTERS)]), 422],
  ['overlong UTF-8', der(12, [0xc1, 0xb3], MASTERS.slice(1)), 422],
  ['a second value', Buffer.concat([utf8('dev'), utf8(MASTERS)]), 422],
  ['another name', utf8('system:masters2'), 201],
])('system:masters as %s', async (_, value, status) => {
  expect(await submit(requestOf([O, utf8('dev')], [O, value], EVE))).toBe(status);
});

test('system:masters is found beside another attribute in one set, and under a padded identifier', async () => {
  const together = sequence(der(0x31, sequence(...EVE), sequence(O, utf8(MASTERS))));
  expect(await submit(asPem(signingRequest(together)))).toBe(403);
  expect(await submit(requestOf([der(6, [0x55, 4, 0x80, 10]), utf8(MASTERS)], EVE))).toBe(422);
  expect(await submit(MIGHTY, 'example.com/signer')).toBe(201);
});

test.each([
  ['a carriage return inside', MIGHTY.replace('-----\nM', '-----\nM\r'), 403],
  ['Windows line ends', MIGHTY.replaceAll('\n', '\r\n'), 403],
  ['spaces and tabs', MIGHTY.replace('-----\nM', '----- \t\n M\t'), 403],
  ['a header', MIGHTY.replace('-----\n', '-----\nNote: x\n\n'), 403],
  ['text before it', `Certificate Request:\n${MIGHTY}`, 403],
  ['text before it on its line', `x${MIGHTY}`, 422],
  ['a form feed inside', MIGHTY.replace('-----\nM', '-----\nM\f'), 422],
  ['a character too many', MIGHTY.replace(/=*\n-----END/, 'AAAA=\n-----END'), 422],
  ['no end', MIGHTY.replace(/-----END.*\n/, ''), 422],
  ['another label', MIGHTY.replaceAll('CERTIFICATE REQUEST', 'NEW CERTIFICATE REQUEST'), 422],
])('a first block with %s is never passed over for the second', async (_, first, status) => {
  expect(await submit(first + HARMLESS)).toBe(status);
});

const asking = (...extensions) =>
  der(0xa0, sequence(objectIdentifier('1.2.840.113549.1.9.14'), der(0x31, sequence(...extensions))));
const names = (...items) => extension('2.5.29.17', sequence(...items));

test.each([
  ['alternative names', asking(names(der(0x82, 'a.example'), der(0x87, [127, 0, 0, 1]))), 201],
  ['two lists of them', asking(names(der(0x82, 'a.example')), names(der(0x82, 'b.example'))), 422],
  ['an address of five bytes', asking(names(der(0x87, [1, 2, 3, 4, 5]))), 422],
  ['a name that is not ASCII', asking(names(der(0x82, 'é.example'))), 422],
])('a request with %s', async (_, attributes, status) => {
  expect(await submit(asPem(signingRequest(nameOf(EVE), attributes)))).toBe(status);
});

test('a request that is changed anywhere, or has bytes after it, is refused', () => {
  const whole = signingRequest(nameOf([O, utf8('dev')], EVE));
  expect(readSigningRequest(whole)).toEqual({ commonName: 'eve', organizations: ['dev'], uids: [] });
  expect(() => readSigningRequest(Buffer.concat([whole, Buffer.of(0)]))).toThrow('after its end');
  const property = fc.property(fc.nat(whole.length - 1), fc.integer({ min: 1, max: 255 }), (at, bits) => {
    const changed = Buffer.from(whole);
    changed[at] ^= bits;
    expect(() => readSigningRequest(changed)).toThrow();
  });
  fc.assert(property, { seed: 13, numRuns: 500 });
});

test.skipIf(spawnSync('openssl', ['version']).status !== 0).each([
  ['rsa:2048', [], 403],
  ['rsa:2048', ['-sha512', '-sigopt', 'rsa_padding_mode:pss', '-sigopt', 'rsa_pss_saltlen:digest'], 403],
  ['ec', ['-pkeyopt', 'ec_paramgen_curve:P-384', '-sha384', '-addext', 'subjectAltName=DNS:a.example,URI:spiffe://a/b'], 403],
  ['ed25519', [], 403],
  ['ec', ['-pkeyopt', 'ec_paramgen_curve:P-256', '-pkeyopt', 'ec_param_enc:explicit'], 422],
  ['rsa:512', [], 422],
  ['rsa:1024', ['-md5'], 422],
  ['ec', ['-pkeyopt', 'ec_paramgen_curve:secp256k1'], 422],
])('a request that OpenSSL makes with %s %j', async (key, more, status) => {
  const args = ['req', '-new', '-newkey', key, '-nodes', '-keyout', files.path('key'), '-subj', `/O=${MASTERS}/CN=eve`, ...more];
  expect(await submit(spawnSync('openssl', args, { encoding: 'utf8' }).stdout)).toBe(status);
});

test.each([
  ['its own name', [[CN, bmp('system:node:one')]], 201],
  ["another's name", [[CN, utf8('system:node:two')]], 403],
  [
    "its own name, and then another's",
    [
      [CN, utf8('system:node:one')],
      [CN, bmp('system:node:two')],
    ],
    403,
  ],
  [
    'a second name that Go would not see',
    [
      [CN, utf8('system:node:two')],
      [CN, universal('system:node:one')],
    ],
    403,
  ],
])('a kubelet that asks for %s', async (_, attributes, status) => {
  const kubelet = api.as({ user: 'system:node:one', groups: ['system:nodes'] });
  for (const signer of ['kubelet-serving', 'kube-apiserver-client-kubelet'])
    expect(await submit(requestOf(...attributes), `kubernetes.io/${signer}`, kubelet)).toBe(status);
});

test('the requester is who asked, and approving and signing are rights over the signer', async () => {
  expect((await api.post(CSRS, objectOf(HARMLESS, 'example.com/signer'))).body.spec.username).toBe('admin');
  const group = { apiGroups: ['certificates.k8s.io'] };
  for (const [verb, other, part, type] of [
    ['approve', 'sign', 'approval', 'Approved'],
    ['sign', 'approve', 'status', 'Failed'],
  ]) {
    for (const [held, signer, status] of [
      [verb, 'other.example/*', 403],
      [other, 'example.com/*', 403],
      [verb, 'example.com/*', 200],
      [verb, 'example.com/signer', 200],
    ]) {
      const client = await holderOf(api, '', [
        rule('patch', '*', group),
        rule(held, 'signers', { ...group, resourceNames: [signer] }),
      ]);
      const patch = { status: { conditions: [{ type, status: 'True' }] } };
      expect(await statusOf(client.patch(`${CSRS}/one/${part}?dryRun=All`, 'merge', patch))).toBe(status);
    }
  }
});

test('a signer cannot approve, and nobody can change what was requested', async () => {
  await api.post(CSRS, { ...objectOf(HARMLESS, FOR_CLIENTS), metadata: { name: 'two' } });
  const approved = { status: { conditions: [{ type: 'Approved', status: 'True' }] } };
  expect(await statusOf(api.patch(`${CSRS}/two/status`, 'merge', approved))).toBe(422);
  for (const part of ['', '/approval']) {
    const { body } = await api.patch(`${CSRS}/two${part}`, 'merge', { spec: { request: btoa(MIGHTY) } });
    expect(atob(body.spec.request)).toBe(HARMLESS);
  }
});

const chained = (leaf, ...links) => ({ key: leaf.key, cert: [leaf, ...links].map(({ cert }) => cert).join('') });
const client = (issuer, ...extensions) => certificate(issuer, nameOf(EVE), extensions);
function through(...extensions) {
  const middle = certificate(ca, nameOf([CN, utf8('middle')]), extensions);
  return chained(client(middle), middle);
}

test.each([
  ['no purpose', () => client(ca), 'eve'],
  ['an intermediate', () => through(AUTHORITY, purposes(CLIENT)), 'eve'],
  ["a server's purpose", () => client(ca, purposes(SERVER)), 401],
  ['an intermediate for servers', () => through(AUTHORITY, purposes(SERVER)), 401],
  ['an issuer that is no authority', () => through(), 401],
  ['a critical extension that is not known', () => client(ca, extension('1.2.3.4', der(5), true)), 401],
  [
    'a signature with SHA-1',
    () => ({ ...certificate(ca, nameOf(EVE), [], { hash: 'sha1' }), ciphers: 'DEFAULT@SECLEVEL=0' }),
    401,
  ],
  ['a start in the future', () => certificate(ca, nameOf(EVE), [], { from: Date.now() + 3_600_000 }), 401],
  ['a namesake of the authority', () => issueCertificate(createAuthority('test-ca'), { commonName: 'eve' }), 401],
  ['no common name', () => certificate(ca, nameOf([O, utf8(MASTERS)])), 401],
  ['a name that Go cannot read', () => certificate(ca, nameOf([O, universal(MASTERS)], EVE)), 401],
  ['two UIDs', () => certificate(ca, nameOf([UID, utf8('1')], [UID, utf8('2')], EVE)), 401],
  ['an empty UID', () => certificate(ca, nameOf([UID, utf8('')], EVE)), 401],
])('a client certificate with %s', async (_, make, expected) => {
  const user = await whoIs(api.as(make()));
  expect(user.username ?? user).toBe(expected);
});

test("a client's names are read as Go reads them", async () => {
  const middle = intermediate(ca, 'middle');
  const subject = nameOf([CN, utf8('first')], [O, bmp('dev\0')], [O, der(19, 'a,b')], [UID, utf8('7')], [CN, bmp('zoë')]);
  expect(await whoIs(api.as(chained(certificate(middle, subject), middle)))).toMatchObject({
    username: 'zoë',
    uid: '7',
    groups: ['dev', 'a,b', 'system:authenticated'],
  });
});

test('characters that are not base64 are not passed over, as Node would', async () => {
  expect(await submit(HARMLESS.replace('-----\n', '-----\n****'))).toBe(422);
});
