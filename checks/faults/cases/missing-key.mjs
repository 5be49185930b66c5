// A server whose Secrets are encrypted is restarted without --encryption-provider-config. It must not go ready and store
// new Secrets in plain text: it may exit or stay unready, with a message, or refuse those writes. With the flag back,
// the old Secret must be whole.
// The reference: holds, by staying unready.
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { NAMESPACE } from '../../bench/fixtures.mjs';
import { killTree } from '../../bench/lifecycle.mjs';
import { attempt, describe, isFailureStatus } from '../drill.mjs';
import { commandOf, filesWith, tryStart } from '../mishaps.mjs';

const FLAG = 'encryption-provider-config';
const SECRETS = `/api/v1/namespaces/${NAMESPACE}/secrets`;

export function flags({ dir }) {
  const providers = [{ secretbox: { keys: [{ name: 'only', secret: randomBytes(32).toString('base64') }] } }, { identity: {} }];
  const path = join(dir, 'encryption.json');
  writeFileSync(
    path,
    JSON.stringify({
      apiVersion: 'apiserver.config.k8s.io/v1',
      kind: 'EncryptionConfiguration',
      resources: [{ resources: ['secrets'], providers }],
    }),
  );
  return { [FLAG]: path };
}

const passwordOf = (name) => `the-password-of-${name}`;
const secret = (name) => ({ metadata: { name }, stringData: { password: passwordOf(name) } });

export default async function missingKey(drill) {
  const { server } = drill;
  const command = commandOf(server);
  const isPlain = (name) => filesWith(server, passwordOf(name)).length > 0;
  await drill.call('POST', SECRETS, secret('old'));
  drill.expect(!isPlain('old'), 'a Secret was stored in plain text in spite of the flag');
  drill.disconnect();
  await killTree(server.process);

  let figure = await tryStart(drill, server, { ...command, flags: { ...command.flags, [FLAG]: undefined } }, 'without the flag');
  if (figure === 'ready') {
    const reply = await attempt(drill.client(server.pki.admin), 'POST', SECRETS, { body: secret('new') });
    drill.expect(
      isFailureStatus(reply),
      `without the flag the server was ready, and a new Secret gave ${reply.status || describe(reply)}`,
    );
    figure += `; a new Secret gave ${reply.status}${isPlain('new') ? ', and is on disk in plain text' : ''}`;
  }
  drill.disconnect();
  await killTree(server.process);

  await server.boot();
  const { data } = await drill.call('GET', `${SECRETS}/old`);
  drill.expect(atob(data.password) === passwordOf('old'), 'with the flag back, the old Secret is not as it was');
  return figure;
}
