import { expect, test } from 'vitest';
import { serverFlags } from '../../../src/config/flags.ts';
import { parseArguments } from '../../../src/server/cli/arguments.ts';

const parse = (...args) => parseArguments(serverFlags, args);

test.each([
  [['--secure-port=1'], { 'secure-port': 1 }],
  [['--secure_port', '1', '--secure-port', '2'], { 'secure-port': 2 }],
  [['-v2'], { v: 2 }],
  [['-v=2'], { v: 2 }],
  [['-v', '2'], { v: 2 }],
  [['--allow-privileged', '--anonymous-auth=F'], { 'allow-privileged': true, 'anonymous-auth': false }],
  [['--request-timeout=1m30.5s'], { 'request-timeout': 90_500 }],
  [['--api-audiences=a,"b,c"', '--api-audiences', 'd'], { 'api-audiences': ['a', 'b,c', 'd'] }],
  [['--service-account-issuer=a,b', '--service-account-issuer=c'], { 'service-account-issuer': ['a,b', 'c'] }],
  [['--runtime-config=a=true, b', '--runtime-config=c=false'], { 'runtime-config': { a: 'true', b: '', c: 'false' } }],
  [['--oidc-required-claim=a=b,c=d'], { 'oidc-required-claim': { a: 'b,c=d' } }],
  [['--etcd-prefix=', '--etcd-servers='], { 'etcd-prefix': '', 'etcd-servers': [] }],
])('reads %j', (args, given) => {
  expect(parse(...args)).toEqual({ given, operands: [] });
});

test('a switch takes no separate value, and -- ends the flags', () => {
  expect(parse('--profiling', 'false', '--', '--v=1')).toEqual({ given: { profiling: true }, operands: ['false', '--v=1'] });
});

test.each([
  ['--nope=secret', /^unknown flag: --nope \(/],
  ['--secure-prot=secret', /^unknown flag: --secure-prot; did you mean --secure-port\?$/],
  ['-data-dir', /did you mean --data-dir/],
  ['--constructor', /^unknown flag/],
  ['--secure-port', /needs an argument/],
  ['--secure-port=x', /"x" for --secure-port: must be a whole number/],
  ['--request-timeout=30', /with a unit/],
  ['--profiling=yes', /true or false/],
  ['--api-audiences=a"b', /double quote/],
])('refuses %s', (argument, message) => {
  expect(() => parse(argument)).toThrow(message);
});
