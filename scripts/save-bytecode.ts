// Has the built command check a manifest, starts it on loopback and a throwaway folder, asks it for /readyz, and saves the
// bytecode of all that ran.
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:http2';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { bytecodePath, loadBundle } from '../src/server/cli/bundle.ts';

const MANIFEST = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - {name: web, image: "web", ports: [{containerPort: 80}], resources: {limits: {cpu: 1}}}
`;

const folder = mkdtempSync(join(tmpdir(), 'pinnace-build-'));
process.on('exit', () => rmSync(folder, { recursive: true, force: true }));

// Bytecode is accepted only under the engine settings with which it was saved, so the command must not change them here.
const require = createRequire(import.meta.url);
const untuned = (name: string): unknown => (name === 'node:v8' ? { ...require(name), setFlagsFromString() {} } : require(name));
const script = loadBundle(import.meta.dirname);
function start(...args: string[]): void {
  process.argv = [...process.argv.slice(0, 2), ...args];
  script.runInThisContext()(untuned, import.meta.url);
}

writeFileSync(join(folder, 'web.yaml'), MANIFEST);
start('check', join(folder, 'web.yaml'));
while (process.exitCode === undefined) await sleep(10);
rmSync(join(folder, 'web.yaml'));
start('up', `--data-dir=${folder}`, '--secure-port=0');

const kubeconfig = join(folder, 'admin.kubeconfig');
while (!existsSync(kubeconfig)) await sleep(10);
const [url = ''] = /https:[^\s"]+/.exec(readFileSync(kubeconfig, 'utf8')) ?? [];
const session = connect(url, { ca: readFileSync(join(folder, 'pki', 'ca.crt')) });
await once(session.request({ ':path': '/readyz' }).resume(), 'end');
session.destroy();
writeFileSync(bytecodePath(import.meta.dirname), script.createCachedData());
process.emit('SIGTERM');
