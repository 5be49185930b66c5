import { generateKeyPairSync, sign } from 'node:crypto';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { TestClock } from '../support/clock.ts';
import { scratchFolder } from '../support/files.ts';
import { serveGrpc } from '../support/grpc.ts';
import { ownServer } from '../support/server.ts';
import { whoIs } from './support.ts';

const newKey = (id, isUnpublished = false) => ({ id, isUnpublished, ...generateKeyPairSync('ec', { namedCurve: 'P-256' }) });

/** It signs with the first of `signer.keys`. */
async function serverWithSigner(version, flags = {}) {
  const signer = { keys: [newKey('one'), newKey('legacy', true)] };
  const socket = join(scratchFolder(), 'signer.sock');
  const stop = await serveGrpc(socket, {
    Metadata: (_, { path }) => (path.startsWith(`/${version}.`) ? { 1: 7200 } : Promise.reject({ code: 12, message: 'no' })),
    FetchKeys: () => ({
      1: signer.keys.map(({ id, publicKey, isUnpublished }) => ({
        1: id,
        2: publicKey.export({ type: 'spki', format: 'der' }),
        3: Number(isUnpublished),
      })),
      3: 60,
    }),
    Sign(request) {
      const [{ id, privateKey: key }] = signer.keys;
      const header = Buffer.from(JSON.stringify({ alg: 'ES256', kid: id, typ: 'JWT' })).toString('base64url');
      return {
        1: header,
        2: sign('sha256', Buffer.from(`${header}.${request.text(1)}`), { key, dsaEncoding: 'ieee-p1363' }).toString('base64url'),
      };
    },
  });
  onTestFinished(stop);
  const clock = new TestClock();
  const own = {
    'service-account-key-file': [],
    'service-account-signing-key-file': '',
    'service-account-signing-endpoint': socket,
  };
  const api = await ownServer({ clock, flags: { ...own, ...flags } });
  const path = `/api/v1/namespaces/${await api.namespace()}/serviceaccounts/default/token`;
  return { api, signer, clock, issue: async () => (await api.post(path, { spec: { expirationSeconds: 86_400 } })).body };
}

test.each(['v1', 'v1alpha1'])('a signer of %s issues tokens, within its limit', async (version) => {
  const { api, issue } = await serverWithSigner(version);
  const { spec, status } = await issue();
  expect(spec.expirationSeconds).toBe(7200);
  expect((await whoIs(api.as(status))).username).toMatch(/^system:serviceaccount:/);
  expect(JSON.stringify((await api.get('/openid/v1/jwks')).body).match(/one|legacy/g)).not.toContain('legacy');
});

test('a new key is known at once, and a withdrawn one ends its tokens', async () => {
  const { api, signer, clock, issue } = await serverWithSigner('v1');
  const early = api.as((await issue()).status);
  signer.keys.unshift(newKey('two'));
  expect(await whoIs(api.as((await issue()).status))).not.toBe(401);
  expect(await whoIs(early)).not.toBe(401);
  signer.keys.length = 1;
  clock.advance(60_000);
  await vi.waitFor(async () => expect(await whoIs(early)).toBe(401), { timeout: 4000 });
  signer.keys = [newKey('hidden', true)];
  await whoIs(early);
  expect((await issue()).message).toContain('keeps out of OpenID discovery');
}, 15_000);

test("a longer life than the signer's stops the start", async () => {
  await expect(serverWithSigner('v1', { 'service-account-max-token-expiration': 8_000_000 })).rejects.toThrow('7200s at most');
});
