import { afterEach, expect, test, vi } from 'vitest';
import { proxyFor } from '../../src/config/proxy-environment.ts';

afterEach(() => void vi.unstubAllEnvs());

function proxyWith(variables, host, port = 443, isSecure = true) {
  for (const name of ['HTTPS_PROXY', 'HTTP_PROXY', 'NO_PROXY'].flatMap((name) => [name, name.toLowerCase()]))
    vi.stubEnv(name, variables[name] ?? '');
  return proxyFor({ isSecure, host, port })?.href;
}

test.each([
  ['', 'example.test', true],
  ['', 'localhost', false],
  ['', '127.8.0.1', false],
  ['', '::1', false],
  ['*', 'example.test', false],
  ['example.test', 'EXAMPLE.test', false],
  ['example.test', 'a.example.test', false],
  ['example.test', 'badexample.test', true],
  ['.svc', 'hook.team.svc', false],
  ['.example.test', 'example.test', true],
  ['*.example.test', 'a.example.test', false],
  ['other, Example.Test:443', 'example.test', false],
  ['example.test:8443', 'example.test', true],
  ['192.0.2.0/24', '192.0.2.7', false],
  ['192.0.2.0/24', '198.51.100.7', true],
  ['192.0.2.7', '192.0.2.7', false],
  ['2.7', '192.0.2.7', true],
  ['2001:db8::/32', '2001:db8::5', false],
  ['[2001:db8::5]:443', '2001:db8:0::5', false],
  ['2001:db8::5', '2001:db8::6', true],
  [',,', 'example.test', true],
])('with NO_PROXY=%s, whether %s goes through the proxy is %s', (NO_PROXY, host, isProxied) => {
  expect(proxyWith({ HTTPS_PROXY: 'proxy.test:3128', NO_PROXY }, host)).toBe(isProxied ? 'http://proxy.test:3128/' : undefined);
});

test('each scheme has its own variable, in either case', () => {
  const variables = { https_proxy: 'https://secure.test', HTTP_PROXY: 'http://plain.test' };
  expect(proxyWith(variables, 'example.test')).toBe('https://secure.test/');
  expect(proxyWith(variables, 'example.test', 80, false)).toBe('http://plain.test/');
  expect(proxyWith({ HTTP_PROXY: 'http://plain.test' }, 'example.test')).toBeUndefined();
});

test('a proxy that cannot be understood fails the call, and its password is not shown', () => {
  expect(() => proxyWith({ HTTPS_PROXY: 'ftp://me:hunter2@proxy.test' }, 'example.test')).toThrow(/^HTTPS_PROXY must be [^@]*$/);
});
