import { createPrivateKey, sign } from 'node:crypto';
import { TestClock } from '../support/clock.ts';
import { ownServer } from '../support/server.ts';

export const RBAC = '/apis/rbac.authorization.k8s.io/v1';
export const AUTHN = '/apis/authentication.k8s.io/v1';
export const AUTHZ = '/apis/authorization.k8s.io/v1';

export const statusOf = async (reply) => (await reply).status;
export const named = (name, fields = {}, metadata = {}) => ({ metadata: { name, ...metadata }, ...fields });
export const pod = (name, spec = {}, metadata = {}) =>
  named(name, { spec: { containers: [{ name: 'app', image: 'app:1' }], ...spec } }, metadata);
export const rule = (verbs, resources, fields = {}) => ({
  verbs: verbs.split(' '),
  resources: resources.split(' '),
  apiGroups: [''],
  ...fields,
});

/** Who the server takes a client to be, or the status with which it refuses. */
export async function whoIs(client, headers) {
  const { status, body } = await client.post(`${AUTHN}/selfsubjectreviews`, {}, headers);
  return status === 201 ? body.status.userInfo : status;
}

let holderCount = 0;

/** A client whose only rights are these rules, in the namespace or without one everywhere. */
export async function holderOf(api, namespace, rules) {
  const user = `holder-${++holderCount}`;
  const [kind, path] = namespace ? ['Role', `${RBAC}/namespaces/${namespace}/role`] : ['ClusterRole', `${RBAC}/clusterrole`];
  await api.post(`${path}s`, named(user, { rules }));
  await api.post(`${path}bindings`, named(user, { roleRef: { kind, name: user }, subjects: [{ kind: 'User', name: user }] }));
  return { ...api.as({ user }), user };
}

/** Signs with a P-256 key in PEM. */
export function signToken(key, claims, header = {}) {
  const signed = [{ alg: 'ES256', ...header }, claims]
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');
  const signature = sign('sha256', Buffer.from(signed), { key: createPrivateKey(key), dsaEncoding: 'ieee-p1363' });
  return `${signed}.${signature.toString('base64url')}`;
}

/** A server for one test, with a clock that the test moves and its log as lines. */
export async function controlledServer(flags) {
  const clock = new TestClock();
  const lines = [];
  const keep = (message, fields) => lines.push(`${message} ${JSON.stringify(fields)}`);
  const api = await ownServer({ flags, clock, log: { info: keep, warn: keep, error: keep, isVerbose: () => true } });
  /** For `expect.poll`: lets the server look at its files, and then asks. */
  const afterReload = (ask) => () => {
    clock.advance(1000);
    return ask();
  };
  return { ...api, clock, lines, afterReload };
}
