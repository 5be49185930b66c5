// Only the check is called here, so none of these addresses is dialled even if it is broken.
import { expect, test } from 'vitest';
import { checkProxyable } from '../../../src/kinds/proxy/proxyable.ts';

test.each([
  ...['', 'localhost', '0177.0.0.1', '2130706433', '0.0.0.0', '127.9.9.9', '169.254.1.1', '239.1.1.1', '255.255.255.255'],
  ...['::', '::1', 'fe80::1', 'ff02::1', '::ffff:127.0.0.1', '::ffff:a9fe:101'],
])('%j is refused', (address) => {
  expect(() => checkProxyable(address)).toThrow('address not allowed');
});

test.each(['192.0.2.7', '2001:db8::7'])('%s is allowed', (address) => {
  expect(checkProxyable(address)).toBe(address);
});
