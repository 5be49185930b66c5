import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { compileFunction, createContext, runInContext } from 'node:vm';
import { expect, test } from 'vitest';
import { fitsItsCaller } from '../../../checks/package/project/cases.cjs';
import { useFolder } from '../../support/files.ts';

const files = useFolder();
const ENTRY = resolve('dist/index.cjs');

test("in a sandbox like Jest's, plugins work and values are the sandbox's own", async () => {
  const [parsingContext, module] = [createContext({ URL }), { exports: {} }];
  const load = compileFunction(readFileSync(ENTRY, 'utf8'), ['module', 'require', '__filename'], { parsingContext });
  load(module, createRequire(ENTRY), ENTRY);
  await expect(fitsItsCaller(module.exports.startServer, runInContext('globalThis', parsingContext))).resolves.toBeUndefined();
});

test('a Node that cannot require an ES module loads the ciphers, in the library and in the command', () => {
  const config = { resources: ['secrets'], providers: [{ secretbox: { keys: [{ name: 'a', secret: btoa('k'.repeat(32)) }] } }] };
  const input = JSON.stringify({
    apiVersion: 'apiserver.config.k8s.io/v1',
    kind: 'EncryptionConfiguration',
    resources: [config],
  });
  const file = files.write('encryption.json', input);
  const run = (...args) => execFileSync(process.execPath, ['--no-experimental-require-module', ...args]).toString();
  const script = `require('${ENTRY}').startServer({ flags: { 'encryption-provider-config': '${file}' } }).then((server) => server.stop())`;
  expect(run('-e', `${script}.then(() => console.log('started'))`)).toBe('started\n');
  expect(run('dist/pinnace.js', 'exec', `--encryption-provider-config=${file}`, '--', 'echo', 'started')).toBe('started\n');
});
