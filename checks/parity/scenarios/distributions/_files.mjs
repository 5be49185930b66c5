// Reads what a server wrote to its audit log and to etcd.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { file, stored } from './_setup.mjs';

export const audited = (dir, policy) => ({
  'audit-policy-file': file(dir, 'audit-policy.yaml', policy),
  'audit-log-path': join(dir, 'audit.log'),
});

/** Waits for the last audit event of a reply, and records the stage and level of each. */
export async function recordAudit(t, { headers }) {
  const events = () =>
    readFileSync(join(t.server.dir, 'audit.log'), 'utf8')
      .split('\n')
      .slice(0, -1)
      .filter((text) => text.includes(headers['audit-id']))
      .map((text) => JSON.parse(text));
  await t.eventually('the request is in the audit log', () => events().some(({ stage }) => stage === 'ResponseComplete'));
  t.record(
    'its events',
    events().map(({ stage, level, requestObject, responseObject }) => ({
      stage,
      level,
      bodies: [requestObject?.kind, responseObject?.kind],
    })),
  );
}

/** Records how the object "one" of `resource` begins in etcd, and whether `text` can be read there. */
export async function recordStored(t, resource, text) {
  const bytes = await stored(t, `/registry/${resource}/${t.ns}/one`);
  t.record('in etcd', {
    prefix: bytes.toString('latin1').match(/^k8s:enc:\w+:v\d:[\w-]+:|^k8s/)?.[0],
    isReadable: bytes.includes(text),
  });
}
