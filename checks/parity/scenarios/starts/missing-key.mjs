// A server that starts without the key of the stored Secrets must not tell a load balancer that it is ready.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

function writeKey(dir, name) {
  const providers = [{ secretbox: { keys: [{ name, secret: Buffer.alloc(32, name).toString('base64') }] } }];
  const contents = {
    apiVersion: 'apiserver.config.k8s.io/v1',
    kind: 'EncryptionConfiguration',
    resources: [{ resources: ['secrets'], providers }],
  };
  writeFileSync(join(dir, 'encryption.json'), JSON.stringify(contents));
  return join(dir, 'encryption.json');
}

export const flags = ({ dir }) => ({ 'encryption-provider-config': writeKey(dir, 'right') });

export default {
  async 'with the wrong key the server is alive and not ready'(t) {
    await t.quietly.post(`/api/v1/namespaces/${t.ns}/secrets`, { metadata: { name: 'one' }, stringData: { a: 'b' } });
    await t.server.process.stop();
    writeKey(t.server.dir, 'wrong');
    t.server.boot().catch(() => {});
    const status = (path) =>
      t
        .as({ token: 'admin-token' })
        .quietly.get(path)
        .then(
          ({ status }) => status,
          () => 0,
        );
    await t.eventually('it is alive', async () => (await sleep(500).then(() => status('/livez'))) === 200, 90_000);
    await sleep(8000);
    t.record('/readyz', await status('/readyz'));
  },
};
