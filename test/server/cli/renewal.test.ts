// Certificates over the years. A server begins in the past, so that clients can check the renewed ones against the real date.
import { X509Certificate } from 'node:crypto';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { silentLogger } from '../../../src/base/log/logger.ts';
import { resolveFlags } from '../../../src/config/flags.ts';
import { createAuthority } from '../../../src/config/pki/certificates.ts';
import { keepSelfSigned } from '../../../src/config/pki/self-signed.ts';
import { kubeletClientIdentity, proxyClientIdentity } from '../../../src/kinds/proxy/client-identity.ts';
import { LocalCredentials } from '../../../src/server/cli/local-credentials.ts';
import { MovableClock } from '../../../src/server/library/clock.ts';
import { runServer } from '../../../src/server/server.ts';
import { connect } from '../../support/client.ts';
import { scratchFolder } from '../../support/files.ts';
import { ownServer } from '../../support/server.ts';

const DAY_MS = 24 * 3_600_000;
const daysLeft = (cert: string) => Math.round((Date.parse(new X509Certificate(cert).validTo) - Date.now()) / DAY_MS);

async function up(folder: string, daysAgo: number) {
  const clock = new MovableClock(-daysAgo * DAY_MS);
  const credentials = new LocalCredentials(folder, { 'secure-port': 0, 'data-dir': folder }, clock);
  const { url, core, stop } = await runServer({ flags: resolveFlags(credentials.flags), log: silentLogger, clock });
  onTestFinished(stop);
  const path = credentials.keepFresh(core, url);
  function kubeconfig() {
    const { clusters, users } = JSON.parse(readFileSync(path, 'utf8'));
    const [cert, key] = ['client-certificate-data', 'client-key-data'].map((name) => atob(users[0].user[name]));
    return { ca: atob(clusters[0].cluster['certificate-authority-data']), cert, key };
  }
  function get(path: string, { ca, ...pair } = kubeconfig()) {
    const client = connect(url, ca, pair);
    return client.get(path).finally(() => client.session.destroy());
  }
  return { clock, core, stop, kubeconfig, get, warning: credentials.warning };
}

test('a running server renews its certificates and its kubeconfig in good time', async () => {
  const { clock, core, kubeconfig, get } = await up(scratchFolder(), 400);
  const clients = () => [kubeletClientIdentity, proxyClientIdentity].map((identity) => daysLeft(core.use(identity)().cert));
  await expect(get('/readyz')).rejects.toThrow('expired');
  clock.advance(200 * DAY_MS);
  expect([daysLeft(kubeconfig().cert), ...clients()]).toEqual([-35, -35, -35]);
  clock.advance(50 * DAY_MS);
  expect(daysLeft(kubeconfig().cert)).toBe(215);
  await vi.waitFor(async () => expect((await get('/api/v1/namespaces')).status).toBe(200), 20_000);
  await vi.waitFor(() => expect(clients()).toEqual([215, 215]), 20_000);

  const lines = (await get('/metrics')).body.matchAll(
    /^pinnace_certificate_expiration_timestamp_seconds\{certificate="(.*)"\} (.*)/gm,
  );
  expect(
    Object.fromEntries(Array.from(lines, ([, name, time]) => [name, Math.round((time * 1000 - Date.now()) / DAY_MS)])),
  ).toEqual({
    'admin.kubeconfig': 215,
    'tls-cert-file': 215,
    'kubelet-client-certificate': 215,
    'proxy-client-cert-file': 215,
    'client-ca-file': 3250,
    'requestheader-client-ca-file': 3250,
  });
});

test('they are renewed when the clock is set back before their issue', async () => {
  const { clock, get } = await up(scratchFolder(), 1);
  clock.advance(300 * DAY_MS);
  await vi.waitFor(() => expect(get('/readyz')).rejects.toThrow('not yet valid'), 20_000);
  clock.offsetMs = 0;
  await vi.waitFor(async () => expect((await get('/readyz')).status).toBe(200), 30_000);
});

test('an old authority gets new dates at start, and those who trust the old one notice nothing', async () => {
  const folder = scratchFolder();
  const before = await up(folder, 8 * 365);
  const { ca } = before.kubeconfig();
  await before.stop();
  const { kubeconfig, get, warning } = await up(folder, 0);
  expect([daysLeft(ca), daysLeft(kubeconfig().ca), warning]).toEqual([730, 3650, undefined]);
  expect((await get('/api/v1/namespaces', { ...kubeconfig(), ca })).status).toBe(200);
});

test('an authority whose certificate is lost is the same afterwards', async () => {
  const folder = scratchFolder();
  const before = await up(folder, 0);
  const old = before.kubeconfig();
  await before.stop();
  rmSync(join(folder, 'pki/ca.crt'));
  expect((await (await up(folder, 0)).get('/api/v1/namespaces', old)).status).toBe(200);
});

test("the user's own authority is left alone, and lost keys are reported", async () => {
  const folder = scratchFolder();
  await (await up(folder, 0)).stop();
  const own = createAuthority('own-ca', 10, Date.now() - 8 * 365 * DAY_MS);
  writeFileSync(join(folder, 'pki/ca.crt'), own.cert);
  writeFileSync(join(folder, 'pki/ca.key'), own.key);
  rmSync(join(folder, 'pki/sa.key'));
  const { kubeconfig, warning } = await up(folder, 0);
  expect([kubeconfig().ca, warning]).toEqual([own.cert, expect.stringContaining('pki/ lacked sa.key')]);
});

test('a self-signed certificate is renewed at start and while running, under the same authority', async () => {
  const folder = scratchFolder();
  const flags = { 'cert-dir': folder, 'tls-cert-file': '', 'tls-private-key-file': '' };
  const read = () => readFileSync(join(folder, 'apiserver.crt'), 'utf8');
  keepSelfSigned(join(folder, 'apiserver'), resolveFlags(flags), silentLogger, Date.now() - 300 * DAY_MS);
  const trusted = read();
  const clock = new MovableClock(0);
  const api = await ownServer({ flags, clock });
  expect([daysLeft(trusted), daysLeft(read())]).toEqual([65, 365]);
  const client = connect(api.url, trusted);
  expect((await client.get('/livez').finally(() => client.session.destroy())).status).toBe(200);
  clock.advance(300 * DAY_MS);
  expect(daysLeft(read())).toBe(665);
});
