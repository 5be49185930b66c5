import { createPrivateKey, X509Certificate } from 'node:crypto';
import { expect, test } from 'vitest';
import { createAuthority, issueCertificate } from '../../../src/config/pki/certificates.ts';
import { time } from '../../../src/config/pki/der.ts';

const authority = createAuthority('test, "ca"');
const root = new X509Certificate(authority.cert);

test('an authority signs itself', () => {
  expect([root.ca, root.verify(root.publicKey), root.checkPrivateKey(createPrivateKey(authority.key))]).toEqual([
    true,
    true,
    true,
  ]);
});

test('a client certificate names its user and groups, and is good for nothing else', () => {
  const leaf = new X509Certificate(issueCertificate(authority, { commonName: 'zoë', organizations: ['a', 'b'] }).cert);
  expect(leaf.toLegacyObject().subject).toEqual({ O: ['a', 'b'], CN: 'zoë' });
  expect([leaf.ca, leaf.checkIssued(root), leaf.verify(root.publicKey)]).toEqual([false, true, true]);
  expect(leaf.keyUsage).toEqual(['1.3.6.1.5.5.7.3.2']);
  expect(Date.parse(leaf.validFrom)).toBeLessThan(Date.now());
});

test('a serving certificate carries host names and both families of address', () => {
  const addresses = ['127.0.0.1', '::1', 'fd00:10::', '1:2:3:4:5:6:7:8', '::ffff:10.0.0.1'];
  const names = Array.from({ length: 30 }, (_, index) => `host-${index}.example`);
  const leaf = new X509Certificate(issueCertificate(authority, { commonName: 'server', hosts: [...names, ...addresses] }).cert);
  expect(addresses.map((address) => leaf.checkIP(address))).toEqual(addresses);
  expect([leaf.checkHost('host-29.example'), leaf.checkHost('other.example')]).toEqual(['host-29.example', undefined]);
  expect(leaf.keyUsage).toEqual(['1.3.6.1.5.5.7.3.1']);
});

test('times from 2050 on have four-digit years', () => {
  expect(time(Date.UTC(2049, 11, 31)).toString('latin1')).toBe('\x17\x0d491231000000Z');
  expect(time(Date.UTC(2050, 0, 1)).toString('latin1')).toBe('\x18\x0f20500101000000Z');
});
