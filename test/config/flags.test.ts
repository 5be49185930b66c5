import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatDuration, parseDuration } from '../../src/base/go-duration.ts';
import { checkRuntimeConfig, featuresOf, namedRelease } from '../../src/config/features.ts';
import { flagNotes, resolveFlags } from '../../src/config/flags.ts';

test('AlwaysAllow is the default, and turns anonymous access off', () => {
  expect(resolveFlags({})).toMatchObject({ 'authorization-mode': ['AlwaysAllow'], 'anonymous-auth': false, 'secure-port': 6443 });
  expect(resolveFlags({ 'authorization-mode': ['RBAC'] })['anonymous-auth']).toBe(true);
});

test.each([
  [{ nope: 1 }, /unknown flag: --nope/],
  [{ 'secure-port': 70_000 }, /from 0 to 65535/],
  [{ 'authorization-mode': 'RBAC' }, /JavaScript list/],
  [{ 'bind-address': 'localhost' }, /IPv4 or IPv6/],
  [{ 'tls-cert-file': 'a' }, /must be given together/],
  [{ 'data-dir': 'a', 'etcd-servers': ['http://a'] }, /not both/],
  [{ 'enable-logs-handler': true }, /not supported: /],
  [{ 'emulated-version': ['1.27'] }, /from 1.28 to 1.37/],
  [{ 'feature-gates': { Nope: 'true' } }, /unrecognized feature gate: Nope/],
  [{ 'feature-gates': { CBORServingAndStorage: 'true' } }, /CBORServingAndStorage=true is not supported/],
  [{ 'feature-gates': { SidecarContainers: 'false' }, 'emulated-version': ['1.33'] }, /locked to true in 1.33/],
])('refuses %j', (given, message) => {
  expect(() => resolveFlags(given)).toThrow(message);
});

test("accepts a gate at its default, another program's gate, and a refused flag at its default", () => {
  const gates = { 'kube:WatchList': 'true', ImageVolume: 'false', KubeletInUserNamespace: 'true' };
  expect(resolveFlags({ 'feature-gates': gates, 'enable-logs-handler': false })['feature-gates']).toEqual(gates);
  expect(namedRelease(resolveFlags({ 'emulated-version': ['kube=1.30'] }))).toBe(30);
});

test('a flag without effect is noted only when it is given', () => {
  expect(flagNotes(resolveFlags({}))).toEqual([]);
  expect(flagNotes(resolveFlags({ 'watch-cache': false }))).toEqual([expect.stringMatching(/^--watch-cache has no effect: /)]);
});

test('--runtime-config: the most specific setting wins, and what is not served cannot be turned on', () => {
  const available = [
    { group: '', version: 'v1', resource: 'pods' },
    { group: 'batch', version: 'v1', resource: 'jobs' },
    { group: 'batch', version: 'v1', resource: 'cronjobs' },
  ];
  function served(settings) {
    const features = featuresOf(resolveFlags({ 'runtime-config': settings }), 34);
    checkRuntimeConfig(features, available);
    return available.filter((name) => features.switchOf(name) !== false).map(({ resource }) => resource);
  }
  expect(served({ 'batch/v1': 'false', 'batch/v1/jobs': '' })).toEqual(['pods', 'jobs']);
  expect(served({ 'api/all': 'false', v1: 'true' })).toEqual(['pods']);
  expect(served({ 'api/alpha': 'false', 'gone/v1beta1': 'false' })).toHaveLength(3);
  expect(() => served({ 'api/alpha': 'true' })).toThrow(/api\/alpha cannot be turned on/);
  expect(() => served({ 'batch/v1beta1': 'true' })).toThrow(/batch\/v1beta1 cannot/);
});

test('durations', () => {
  expect(['0', '1h30m', '-1.5s', '.5ms', '250µs'].map(parseDuration)).toEqual([0, 5_400_000, -1500, 0.5, 0.25]);
  expect(['', '5', 's', '1s ', '1d', '1..s'].map(parseDuration)).toEqual(Array(6).fill(undefined));
  fc.assert(
    fc.property(fc.nat(), (ms) => Math.abs(parseDuration(formatDuration(ms)) - ms) < 1e-3),
    { seed: 1 },
  );
});
