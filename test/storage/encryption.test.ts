import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { silentLogger } from '../../src/base/log/logger.ts';
import { resolveFlags } from '../../src/config/flags.ts';
import { parseEncryptionConfiguration as parse } from '../../src/storage/encryption/configuration.ts';
import { loadEncryption } from '../../src/storage/encryption/index.ts';
import { KmsProvider } from '../../src/storage/encryption/kms.ts';
import { createMemoryStore } from '../../src/storage/memory.ts';
import type { Store } from '../../src/storage/store.ts';
import { TestClock } from '../support/clock.ts';
import { scratchFolder } from '../support/files.ts';
import { testStoreContract } from './contract.ts';
import { closedAfterTest, contents, put, record } from './helpers.ts';

const clock = new TestClock();
const secretOf = (name: string) => Buffer.alloc(32, name).toString('base64');
const keyed = (provider: string, ...names: string[]) => ({
  [provider]: { keys: names.map((name) => ({ name, secret: secretOf(name) })) },
});
const identity = { identity: {} };
const entry = (resources: string[], ...providers: object[]) => ({ resources, providers });
const configuration = (...resources: object[]) =>
  JSON.stringify({ apiVersion: 'apiserver.config.k8s.io/v1', kind: 'EncryptionConfiguration', resources });
const plainStore = () => closedAfterTest(createMemoryStore({ clock, compactionIntervalMs: 0 }));

function encrypt(inner: Store, ...entries: object[]) {
  const file = join(scratchFolder(), 'encryption.json');
  const configure = (...entries: object[]) => writeFileSync(file, configuration(...entries));
  configure(...entries);
  const flags = resolveFlags({ 'encryption-provider-config': file, 'encryption-provider-config-automatic-reload': true });
  return { store: closedAfterTest(loadEncryption(flags, { clock, log: silentLogger })(inner)), configure };
}

const parseEncryptionConfiguration = (text: string) => parse(text, (kms) => new KmsProvider(kms, { clock, log: silentLogger }));

const SECRET = '/registry/secrets/default/a';

describe('an encrypted store', () => {
  testStoreContract({
    open: () => encrypt(plainStore(), entry(['*.*'], keyed('aesgcm', 'one'))).store,
    passTime: () => clock.advance(1000),
  });

  test.each(['aescbc', 'aesgcm', 'secretbox'])('%s hides the chosen resources, and no others', async (provider) => {
    const inner = plainStore();
    const { store } = encrypt(inner, entry(['secrets'], keyed(provider, 'one')));
    const wanted = { [SECRET]: 'password', '/registry/pods/default/a': 'open' };
    for (const [key, text] of Object.entries(wanted)) await put(store, key, text);
    expect(await contents(store)).toEqual(wanted);
    const resting = await contents(inner);
    expect(resting).toEqual({ ...wanted, [SECRET]: expect.stringMatching(`^k8s:enc:${provider}:v1:one:`) });
    expect(resting[SECRET]).not.toContain('password');
  });

  test('aesgcm refuses a value that was moved to another key', async () => {
    const inner = plainStore();
    const { store } = encrypt(inner, entry(['secrets'], keyed('aesgcm', 'one'), identity));
    await put(store, SECRET, 'password');
    const [{ value }] = (await inner.range(SECRET)).values;
    await inner.commit([{ key: '/registry/secrets/default/b', value, expectedRevision: 0 }]);
    const [moved] = (await store.range('/registry/secrets/default/b')).values;
    expect(moved.value).toHaveLength(0);
    expect(moved.problem).toContain('it was written with the aesgcm key "one"');
  });

  test('a plain value is unreadable without the identity provider, and stale with it', async () => {
    const inner = plainStore();
    await put(inner, SECRET, 'password');
    const strict = encrypt(inner, entry(['secrets'], keyed('aescbc', 'one'))).store;
    expect((await strict.range(SECRET)).values[0].problem).toContain('identity');
    const lenient = encrypt(inner, entry(['secrets'], keyed('aescbc', 'one'), identity)).store;
    expect([await contents(lenient), lenient.isStale(SECRET)]).toEqual([{ [SECRET]: 'password' }, true]);
  });

  test('a reloaded key writes from then on, and the old one still reads', async () => {
    const inner = plainStore();
    const { store, configure } = encrypt(inner, entry(['secrets'], keyed('aescbc', 'one')));
    record(store, 1);
    const revision = await put(store, SECRET, 'password');
    expect(store.isStale(SECRET)).toBe(false);
    configure(entry(['secrets'], keyed('aescbc', 'two', 'one')));
    clock.advance(1000);
    await vi.waitFor(() => expect(store.isStale(SECRET)).toBe(true), 20_000);
    expect(await contents(store)).toEqual({ [SECRET]: 'password' });
    await put(store, SECRET, 'password', revision);
    expect([(await contents(inner))[SECRET], store.isStale(SECRET)]).toEqual([expect.stringContaining(':two:'), false]);
  });

  test('a follower that met an unreadable value starts again once its key has come', async () => {
    const inner = plainStore();
    const { store, configure } = encrypt(inner, entry(['secrets'], keyed('aescbc', 'one')));
    const seen = record(store, 1);
    await put(encrypt(inner, entry(['secrets'], keyed('aescbc', 'two'))).store, SECRET, 'password');
    expect(seen.changes[0].problem).toContain('the aescbc key "two"');
    configure(entry(['secrets'], keyed('aescbc', 'one', 'two')));
    clock.advance(1000);
    await vi.waitFor(() => expect(seen.lost).toBeDefined(), 20_000);
    expect(await contents(store)).toEqual({ [SECRET]: 'password' });

    // Until it follows again, neither a write nor a consistent read may count as delivered.
    const waiting = [put(store, `${SECRET}2`, 'later'), store.catchUp()];
    expect(await Promise.race([...waiting, setImmediate('still waiting')])).toBe('still waiting');
    const anew = record(store, seen.revision);
    await Promise.all(waiting);
    expect(anew.changes).toMatchObject([{ key: `${SECRET}2` }]);
  });
});

describe('an encryption configuration', () => {
  test.each([
    ['minions/a', 'exact'],
    ['services/endpoints/default/a', 'exact'],
    ['ingress/default/a', 'exact'],
    ['example.com/boats/a', 'exact'],
    ['services/specs/default/a', 'core'],
    ['deployments/default/a', 'apps'],
    ['example.com/oars/a', 'all'],
    ['leases/default/a', 'all'],
  ])('gives /registry/%s the key %s', (key, name) => {
    const providersOf = parseEncryptionConfiguration(
      configuration(
        entry(['nodes', 'endpoints', 'ingresses.networking.k8s.io', 'boats.example.com'], keyed('aescbc', 'exact')),
        entry(['*.'], keyed('aescbc', 'core')),
        entry(['*.apps'], keyed('aescbc', 'apps')),
        entry(['*.*'], keyed('aescbc', 'all')),
      ),
    );
    expect(providersOf(`/registry/${key}`).map(({ prefix }) => prefix)).toEqual([`k8s:enc:aescbc:v1:${name}:`]);
  });

  test.each([
    ['the KMS provider "vault"', configuration(entry(['secrets'], { kms: { name: 'vault', endpoint: 'unix:///kms' } }))],
    ['exactly one provider', configuration(entry(['secrets'], { ...identity, ...keyed('aescbc', 'one') }))],
    ['32 bytes in base64', configuration(entry(['secrets'], { secretbox: { keys: [{ name: 'a', secret: 'c2hvcnQ=' }] } }))],
    ['at least one item', configuration(entry(['secrets']))],
    ['in lower case', configuration(entry(['Secrets'], identity))],
    ['already covered by *.*', configuration(entry(['*.*'], identity), entry(['secrets'], identity))],
    ['write "events"', configuration(entry(['events.events.k8s.io'], identity))],
    ['unknown field', configuration(entry(['secrets'], { aescbd: {} }))],
  ])('is refused with: %s', (message, text) => {
    expect(() => parseEncryptionConfiguration(text)).toThrow(message);
  });

  test("leaves the servers' own records plain", () => {
    const providersOf = parseEncryptionConfiguration(configuration(entry(['*.*'], keyed('aescbc', 'all'))));
    const providers = ['/registry/masterleases/192.0.2.1', '/registry/ranges/servicenodeports'].flatMap(providersOf);
    expect(providers.map(({ prefix }) => prefix)).toEqual(['', '']);
  });

  test('that does not parse is not quoted', () => {
    expect(() => parseEncryptionConfiguration('secret: "hunter2\n  - : [')).toThrow(
      /^it is not valid YAML or JSON( \(line \d+\))?$/,
    );
  });
});
