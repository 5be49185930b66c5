// Callers that flow control treats differently from the operator.
import { lease } from '../bench/fixtures.mjs';
import { issue } from '../harness/pki.mjs';
import { attempt } from './drill.mjs';

const LEASES = '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases';

/** A user who may read, at the priority level global-default. */
export async function plainReader(drill) {
  const identity = { token: 'user-token' };
  const rules = [{ apiGroups: [''], resources: ['pods', 'configmaps'], verbs: ['get', 'list', 'watch'] }];
  await drill.grant(identity, { apiGroup: 'rbac.authorization.k8s.io', kind: 'User', name: 'plain-user' }, rules);
  return identity;
}

/**
 * kube-controller-manager holding its leader lease. Resolves to a function that renews the lease once, as client-go
 * does: with ?timeout=5s, and reading the lease first only after a failure. It gives the last reply, with the total `ms`.
 */
export async function leader(drill) {
  const { dir, pki } = drill.server;
  const client = drill.client(issue(dir, 'controller-manager', pki.ca, { user: 'system:kube-controller-manager' }));
  const path = `${LEASES}/kube-controller-manager?timeout=5s`;
  let held = await drill.call('POST', LEASES, lease('kube-controller-manager'));
  return async () => {
    const read = held ? { status: 200, body: held, ms: 0 } : await attempt(client, 'GET', path);
    if (read.status !== 200) return read;
    const { body } = read;
    body.spec.renewTime = new Date().toISOString().replace('Z', '000Z');
    const reply = await attempt(client, 'PUT', path, { body });
    held = reply.status === 200 ? reply.body : undefined;
    return Object.assign(reply, { ms: read.ms + reply.ms });
  };
}
