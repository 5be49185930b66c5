// What the server writes to disk: the audit log, and secrets under an encryption configuration.
import { randomBytes, randomUUID } from 'node:crypto';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { base64, core, make, named, outcome, pod, RBAC, withoutFingerprints } from '../access/_common.mjs';
import { securedBy } from '../admission/_admission.mjs';

const resources = (...names) => ({ resources: [{ group: '', resources: names }] });
const POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  rules: [
    { level: 'None', users: ['unlogged'] },
    { level: 'None', nonResourceURLs: ['/readyz*', '/livez*'] },
    { level: 'None', resources: [{ group: '', resources: ['configmaps'], resourceNames: ['noisy'] }] },
    {
      level: 'Request',
      ...resources('configmaps'),
      userGroups: ['auditors'],
      verbs: ['create'],
      omitStages: ['RequestReceived'],
    },
    { level: 'RequestResponse', ...resources('configmaps'), omitStages: ['RequestReceived'], omitManagedFields: true },
    { level: 'Request', ...resources('pods/status'), omitStages: ['RequestReceived'] },
    { level: 'Metadata', ...resources('secrets') },
    { level: 'Metadata', omitStages: ['RequestReceived'] },
  ],
};

const newKey = (name) => ({ keys: [{ name, secret: randomBytes(32).toString('base64') }] });
const FIRST_PROVIDER = { aescbc: newKey('first') };

function writeEncryptionConfig(dir, ...providers) {
  const config = {
    apiVersion: 'apiserver.config.k8s.io/v1',
    kind: 'EncryptionConfiguration',
    resources: [{ resources: ['secrets'], providers }],
  };
  writeFileSync(join(dir, 'encryption.json'), JSON.stringify(config));
  return join(dir, 'encryption.json');
}

export function flags({ dir }) {
  writeFileSync(join(dir, 'audit-policy.json'), JSON.stringify(POLICY));
  return {
    'audit-policy-file': join(dir, 'audit-policy.json'),
    'audit-log-path': join(dir, 'audit.log'),
    'encryption-provider-config': writeEncryptionConfig(dir, FIRST_PROVIDER, { identity: {} }),
  };
}

function eventsOf(t, { headers }) {
  const completeLines = readFileSync(join(t.server.dir, 'audit.log'), 'utf8').split('\n').slice(0, -1);
  return completeLines.filter((line) => line.includes(headers['audit-id'])).map((line) => JSON.parse(line));
}

/** An event without prose and timings. The keys of the annotations that hold prose stay. */
function comparable({ annotations = {}, responseStatus, ...event }) {
  const kept = Object.entries(annotations).filter(([key]) => !key.startsWith('apiserver.latency.k8s.io/'));
  return withoutFingerprints({
    ...event,
    annotations: Object.fromEntries(kept.map(([key, value]) => [key, /reason|violations/.test(key) ? '<text>' : value])),
    responseStatus: responseStatus && { code: responseStatus.code, reason: responseStatus.reason },
  });
}

/** Records the events of a request once its `lastStage` is in the log. */
async function showEvents(t, request, lastStage = 'ResponseComplete') {
  const reply = await request;
  await t.eventually(`${lastStage} is logged`, () => eventsOf(t, reply).some(({ stage }) => stage === lastStage));
  t.record('events', eventsOf(t, reply).map(comparable), { managedFields: true });
}

function isOnDisk(dir, text) {
  const files = readdirSync(dir, { recursive: true })
    .map((name) => join(dir, name))
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
  return files.map((path) => readFileSync(path)).some((bytes) => bytes.includes(text) || bytes.includes(base64(text)));
}

const settings = named('settings', { data: { a: '1' } });

export default {
  async 'Metadata logs both stages of a request and neither body'(t) {
    await showEvents(
      t,
      t.quietly.post(core(t, 'secrets?fieldManager=harness'), named('one', { stringData: { password: 'hunter2' } })),
    );
  },

  async 'Request adds the request body, and the first matching rule decides'(t) {
    await showEvents(
      t,
      t.as({ user: 'ann', groups: ['auditors', 'system:masters'] }).quietly.post(core(t, 'configmaps'), settings),
    );
  },

  async 'RequestResponse adds the response, without managed fields when the rule omits them'(t) {
    await showEvents(t, t.quietly.post(core(t, 'configmaps'), settings));
    await showEvents(t, t.quietly.patch(core(t, 'configmaps/settings'), 'json', [{ op: 'remove', path: '/data/a' }]));
    await showEvents(t, t.quietly.delete(core(t, 'configmaps/settings')));
  },

  async 'None rules match by user, URL and resource name'(t) {
    const replies = [
      await t.as({ user: 'unlogged' }).quietly.get('/version'),
      await t.quietly.get('/livez/ping'),
      await t.quietly.get(core(t, 'configmaps/noisy')),
    ];
    await showEvents(t, t.quietly.get('/version'));
    t.record(
      'events of the others',
      replies.map((reply) => eventsOf(t, reply).length),
    );
  },

  async 'objectRef names the group, the subresource and the name in a field selector'(t) {
    await make(t, core(t, 'pods'), pod('web'));
    await showEvents(t, t.quietly.patch(core(t, 'pods/web/status'), 'merge', { status: { phase: 'Running' } }));
    await showEvents(t, t.quietly.get(`${RBAC}/clusterroles?fieldSelector=metadata.name%3Dview`));
    await showEvents(t, t.quietly.get(`/api/v1/namespaces/${t.ns}`));
  },

  async 'a refused request is logged with the decision, and an unauthenticated one without a user'(t) {
    await showEvents(t, t.as({ token: 'user-token' }).quietly.get(core(t, 'pods')));
    await showEvents(t, t.as({ token: 'unknown' }).quietly.get(core(t, 'pods')), 'ResponseStarted');
  },

  async 'an impersonated request is logged with both users'(t) {
    await showEvents(t, t.quietly.get('/apis', { send: { 'impersonate-user': 'mia', 'impersonate-group': 'ops' } }));
  },

  async 'a watch is logged when it starts and when it ends'(t) {
    await showEvents(t, t.watch(core(t, 'secrets?watch=1&resourceVersion=0&timeoutSeconds=1')));
  },

  async 'the Audit-ID and the forwarded addresses of a caller are taken over'(t) {
    const send = { 'audit-id': `chosen-${t.ns}`, 'x-forwarded-for': '192.0.2.7, 192.0.2.8', 'user-agent': 'probe/1.0' };
    await showEvents(t, t.get('/version', { send, headers: ['audit-id'], ...outcome }));
  },

  async 'pod security adds its policy and its findings to the event'(t) {
    const secured = await securedBy(t, { enforce: 'baseline', audit: 'restricted' });
    await showEvents(t, t.quietly.post(core(secured, 'pods'), pod('web')));
  },

  async 'an encrypted secret reads back, and its value is nowhere on disk'(t) {
    const password = randomUUID();
    await make(t, core(t, 'secrets'), named('one', { stringData: { password } }));
    await t.get(core(t, 'secrets'), { pick: ({ items }) => items.map(({ data }) => data.password === base64(password)) });
    t.record('found on disk', isOnDisk(t.server.dir, password));
  },

  // Last, because the restart ends the connection that the cases share.
  async 'writing secrets back unchanged moves them to a new key, and the old one can then go'(t) {
    async function restartWith(...providers) {
      await t.server.process.stop();
      writeEncryptionConfig(t.server.dir, ...providers);
      await t.server.boot();
      return t.as(t.server.pki.admin);
    }
    const data = { pick: (secret) => secret.data };
    await make(t, core(t, 'secrets'), named('one', { stringData: { a: '1' } }));
    const second = { secretbox: newKey('second') };
    const rotating = await restartWith(second, FIRST_PROVIDER);
    await rotating.get(core(t, 'secrets/one'), data);
    for (const secret of (await rotating.quietly.get('/api/v1/secrets')).body.items) {
      await rotating.quietly.put(`/api/v1/namespaces/${secret.metadata.namespace}/secrets/${secret.metadata.name}`, secret);
    }
    await (await restartWith(second)).get(core(t, 'secrets/one'), data);
  },
};
