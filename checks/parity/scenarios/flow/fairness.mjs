// API Priority and Fairness: which level a request lands in, what happens when a level is full, and request timeouts.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import {
  accountToken,
  base64,
  core,
  holderOf,
  make,
  named,
  outcome,
  read,
  remove,
  rule,
  until,
  visitor,
} from '../access/_common.mjs';
import { FLOW, hasConditions, ownObject, showWhen } from '../bootstrap/_objects.mjs';

const SCHEMAS = `${FLOW}/flowschemas`;
const LEVELS = `${FLOW}/prioritylevelconfigurations`;
const WEBHOOKS = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations';
const EVERYTHING = { verbs: ['*'], apiGroups: ['*'], resources: ['*'], namespaces: ['*'], clusterScope: true };
const lease = (namespace, name) => `/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases/${name}`;

/** The names of the flow schema and the priority level whose uids a reply carries. */
async function classOf(t, { headers }) {
  const nameIn = async (path, uid) =>
    (await read(t, path)).items.find(({ metadata }) => metadata.uid === uid)?.metadata.name ?? 'none';
  return `${await nameIn(SCHEMAS, headers['x-kubernetes-pf-flowschema-uid'])} -> ${await nameIn(LEVELS, headers['x-kubernetes-pf-prioritylevel-uid'])}`;
}

async function classify(t, caller, ...paths) {
  for (const path of paths) t.record(path, await classOf(t, await caller.quietly.get(path)));
}

const untilClassified = (t, caller, path, name) =>
  t.eventually(`${path} falls under ${name}`, async () =>
    (await classOf(t, await caller.quietly.get(path))).startsWith(`${name} `),
  );

function schema(name, user, level, { matchingPrecedence = 500, ...rules } = { resourceRules: [EVERYTHING] }) {
  const subjects = [{ kind: 'User', user: { name: user } }];
  return named(name, {
    spec: { matchingPrecedence, priorityLevelConfiguration: { name: level }, rules: [{ subjects, ...rules }] },
  });
}

/** Makes every creation of a config map in the case's namespace wait in a webhook until `release` is called. */
async function stallCreations(t) {
  const { serving, ca } = t.server.pki;
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const webhook = createServer(
    { cert: readFileSync(serving.cert), key: readFileSync(serving.key) },
    async (incoming, outgoing) => {
      const { apiVersion, kind, request } = await json(incoming);
      if (!request.dryRun) await released;
      outgoing.writeHead(200, { 'content-type': 'application/json' });
      outgoing.end(
        JSON.stringify({
          apiVersion,
          kind,
          response: { uid: request.uid, allowed: !request.dryRun, ...(request.dryRun && { status: { code: 418 } }) },
        }),
      );
    },
  ).listen(0, '127.0.0.1');
  await once(webhook, 'listening');
  t.defer(() => {
    release();
    return webhook.close();
  });
  await make(
    t,
    WEBHOOKS,
    named(t.ns, {
      webhooks: [
        {
          name: 'stall.example.com',
          clientConfig: { url: `https://127.0.0.1:${webhook.address().port}`, caBundle: base64(readFileSync(ca.cert)) },
          rules: [{ operations: ['CREATE'], apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'] }],
          namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': t.ns } },
          admissionReviewVersions: ['v1'],
          sideEffects: 'None',
          timeoutSeconds: 30,
        },
      ],
    }),
  );
  await until(t, 418, () => t.quietly.post(core(t, 'configmaps?dryRun=All'), named('probe')));
  return release;
}

/** A caller with a priority level of its own, as small as a level can be. */
async function confinedCaller(t, limitResponse) {
  const caller = await holderOf(t, { local: [rule('*', 'configmaps')] });
  const limited = { nominalConcurrencyShares: 1, lendablePercent: 0, borrowingLimitPercent: 0, limitResponse };
  await make(t, LEVELS, named(t.ns, { spec: { type: 'Limited', limited } }));
  await make(t, SCHEMAS, schema(t.ns, `user-${t.ns}`, t.ns));
  await untilClassified(t, caller, core(t, 'configmaps'), t.ns);
  return caller;
}

const flood = (t, caller, count) =>
  Array.from({ length: count }, (_, index) => caller.quietly.post(core(t, 'configmaps'), named(`load-${index}`)));
const distinctStatuses = async (requests) => [...new Set((await Promise.all(requests)).map(({ status }) => status))].sort();

export async function prepare(t) {
  await t.eventually('the suggested schemas apply', async () =>
    (await classOf(t, await t.as({ token: 'user-token' }).quietly.get('/api'))).startsWith('global-default'),
  );
}

export default {
  async 'system:masters is exempt, and other users share global-default even when refused'(t) {
    await classify(t, t, core(t, 'pods'), '/version');
    await classify(t, t.as({ user: 'ann' }), core(t, 'pods'), '/version');
  },

  async 'health probes are exempt for anyone, but other anonymous requests are not'(t) {
    await classify(t, visitor(t, {}), '/healthz', '/readyz', '/livez', '/livez/ping', '/version', core(t, 'pods'));
  },

  async 'a request that fails authentication is not classified'(t) {
    await classify(t, t.as({ token: 'unknown' }), '/version');
  },

  async 'the heartbeats of a node rank above its other requests'(t) {
    const kubelet = t.as({ user: 'system:node:a', groups: ['system:nodes'] });
    await classify(
      t,
      kubelet,
      '/api/v1/nodes/a',
      '/api/v1/nodes/a/status',
      lease('kube-node-lease', 'a'),
      '/api/v1/services',
      '/version',
    );
  },

  async 'the leases of the controller manager and the scheduler count as leader election'(t) {
    for (const name of ['kube-controller-manager', 'kube-scheduler']) {
      await classify(
        t,
        t.as({ user: `system:${name}` }),
        lease('kube-system', name),
        '/apis/coordination.k8s.io/v1/leases',
        core(t, 'endpoints'),
      );
    }
  },

  async 'service accounts of kube-system rank above the others'(t) {
    const system = { ...t, ns: 'kube-system' };
    await make(t, core(system, 'serviceaccounts'), named('default'));
    for (const home of [system, t])
      await classify(t, t.as({ token: await accountToken(home) }), core(t, 'pods'), lease('kube-system', 'lock'));
  },

  async 'an impersonated request is classified as the impersonated user'(t) {
    t.record(
      'class',
      await classOf(t, await t.quietly.get('/version', { send: { 'impersonate-user': 'system:serviceaccount:apps:robot' } })),
    );
  },

  async 'the lowest precedence wins, and then the first name'(t) {
    const caller = t.as({ user: t.ns });
    const path = core(t, 'pods');
    for (const [name, matchingPrecedence] of [
      ['tie-b', 400],
      ['loser', 401],
      ['tie-a', 400],
    ]) {
      await make(t, SCHEMAS, schema(name, t.ns, 'workload-low', { matchingPrecedence, resourceRules: [EVERYTHING] }));
    }
    await untilClassified(t, caller, path, 'tie-a');
    await classify(t, caller, path);
    await remove(t, `${SCHEMAS}/tie-a`);
    await untilClassified(t, caller, path, 'tie-b');
    await classify(t, caller, path);
  },

  async 'a rule matches on verb, resource, namespace and URL'(t) {
    const caller = t.as({ user: t.ns });
    await make(
      t,
      SCHEMAS,
      schema(t.ns, t.ns, 'workload-high', {
        resourceRules: [
          { verbs: ['get'], apiGroups: [''], resources: ['pods'], namespaces: [t.ns] },
          { verbs: ['list'], apiGroups: [''], resources: ['secrets'], namespaces: ['*'] },
        ],
        nonResourceRules: [{ verbs: ['get'], nonResourceURLs: ['/custom/*'] }],
      }),
    );
    await untilClassified(t, caller, core(t, 'pods/web'), t.ns);
    await classify(
      t,
      caller,
      core(t, 'pods/web'),
      core(t, 'pods'),
      core(t, 'pods/web/status'),
      '/api/v1/namespaces/default/pods/web',
    );
    await classify(t, caller, core(t, 'secrets'), '/api/v1/secrets', '/custom/a/b', '/customer');
  },

  async 'a schema is Dangling and ignored until its level exists'(t) {
    const caller = t.as({ user: t.ns });
    const path = `${SCHEMAS}/${t.ns}`;
    await make(t, SCHEMAS, schema(t.ns, t.ns, t.ns));
    await showWhen(t, path, hasConditions);
    await classify(t, caller, core(t, 'pods'));
    await t.post(
      LEVELS,
      named(t.ns, { spec: { type: 'Limited', limited: { limitResponse: { type: 'Queue', queuing: {} } } } }),
      ownObject(t),
    );
    await showWhen(t, path, ({ status }) => status.conditions[0].status === 'False');
    await untilClassified(t, caller, core(t, 'pods'), t.ns);
    await classify(t, caller, core(t, 'pods'));
  },

  async 'a full Reject level answers 429 with Retry-After, and other levels go on'(t) {
    const release = await stallCreations(t);
    const caller = await confinedCaller(t, { type: 'Reject' });
    const load = flood(t, caller, 30);
    await Promise.race(load);
    const refused = await caller.get(core(t, 'configmaps/absent'));
    t.record('Retry-After is in seconds', /^[1-9]\d*$/.test(refused.headers['retry-after']));
    t.record('class', await classOf(t, refused));
    await t.as({ user: 'ann' }).get('/version', outcome);
    release();
    t.record('the load got', await distinctStatuses(load));
    await until(t, 404, () => caller.quietly.get(core(t, 'configmaps/absent')));
  },

  async 'a Queue level holds what does not fit, and refuses only what overflows the queue'(t) {
    const release = await stallCreations(t);
    const caller = await confinedCaller(t, { type: 'Queue', queuing: { queues: 1, handSize: 1, queueLengthLimit: 20 } });
    const load = flood(t, caller, 50);
    t.record('the first reply', (await Promise.race(load)).status);
    release();
    t.record('the load got', await distinctStatuses(load));
    t.record('more than a queue of them got through', (await read(t, core(t, 'configmaps'))).items.length > 20);
  },

  async 'open watches do not use up a level'(t) {
    const caller = await confinedCaller(t, { type: 'Queue', queuing: { queues: 1, handSize: 1, queueLengthLimit: 5 } });
    const statuses = new Set();
    for (let count = 0; count < 20; count += 1)
      statuses.add((await caller.watch(core(t, 'configmaps?watch=1&resourceVersion=0'))).status);
    t.record('the watches got', [...statuses]);
    await caller.get(core(t, 'configmaps'), outcome);
  },

  async 'a request that outlasts its ?timeout= gets 504'(t) {
    await stallCreations(t);
    // Now and then the real server resets the stream before it has answered.
    const attempt = () => t.quietly.post(core(t, 'configmaps?timeout=1s'), named('slow')).catch(() => undefined);
    t.record('status', (await t.eventually('an answer', attempt)).status);
  },

  async '?timeout= is a duration with a unit, and zero or a long one is accepted'(t) {
    for (const timeout of ['32s', '0', '1h30m', '30', 'soon']) await t.get(core(t, `configmaps?timeout=${timeout}`), outcome);
  },
};
