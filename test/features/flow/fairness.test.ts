import { expect, test } from 'vitest';
import { TestClock } from '../../support/clock.ts';
import { causes, ownServer, useServer } from '../../support/server.ts';

const SCHEMAS = '/apis/flowcontrol.apiserver.k8s.io/v1/flowschemas';
const LEVELS = '/apis/flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations';
const OPEN = { 'authorization-mode': ['AlwaysAllow'] };
const api = useServer({ flags: OPEN });

function schemaFor(name, level = name, more = {}) {
  const rule = {
    subjects: [{ kind: 'User', user: { name } }],
    resourceRules: [{ verbs: ['*'], apiGroups: ['*'], resources: ['*'], namespaces: ['*'] }],
    nonResourceRules: [{ verbs: ['get'], nonResourceURLs: ['/hold/*'] }],
  };
  return { metadata: { name }, spec: { priorityLevelConfiguration: { name: level }, rules: [rule], ...more } };
}

async function schemaOf(reply) {
  const { items } = (await api.get(SCHEMAS)).body;
  return items.find(({ metadata }) => metadata.uid === reply.headers['x-kubernetes-pf-flowschema-uid'])?.metadata.name;
}

/** Requests to the returned path keep their seats until `release`. */
function holding(server, name) {
  const held = [];
  let isReleased = false;
  const answer = (exchange) => exchange.send(200, 'text/plain', 'done');
  server.core.routes.add(`/hold/${name}`, (exchange) =>
    isReleased ? answer(exchange) : new Promise((done) => held.push(() => done(answer(exchange)))),
  );
  function release() {
    isReleased = true;
    for (const finish of held) finish();
  }
  return { path: `/hold/${name}`, held, release };
}

/** A user with a level of one seat. */
async function confine(server, name, limitResponse) {
  const limited = { nominalConcurrencyShares: 0, borrowingLimitPercent: 0, limitResponse };
  await server.post(LEVELS, { metadata: { name }, spec: { type: 'Limited', limited } });
  await server.post(SCHEMAS, schemaFor(name));
  return server.as({ user: name });
}

const ONE_PLACE = { type: 'Queue', queuing: { queues: 1, handSize: 1, queueLengthLimit: 1 } };
const dump = async (server, table) => (await server.get(`/debug/api_priority_and_fairness/dump_${table}`)).body;

test.each([
  ['exempt', { user: 'root', groups: ['system:masters'] }, '/version'],
  ['probes', { user: 'ann' }, '/livez/ping'],
  ['global-default', { user: 'ann' }, '/api/v1/pods'],
  ['system-node-high', { user: 'system:node:a', groups: ['system:nodes'] }, '/api/v1/nodes/a/status'],
  ['system-nodes', { user: 'system:node:a', groups: ['system:nodes'] }, '/api/v1/services'],
  ['system-leader-election', { user: 'system:kube-scheduler' }, '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/x'],
  ['kube-scheduler', { user: 'system:kube-scheduler' }, '/apis/coordination.k8s.io/v1/leases'],
  ['kube-system-service-accounts', { user: 'system:serviceaccount:kube-system:a' }, '/version'],
])('classifies as %s', async (name, identity, path) => {
  expect(await schemaOf(await api.as(identity).get(path))).toBe(name);
});

test('a schema is Dangling and ignored until its level exists, and then applies at once', async () => {
  const dangling = async () => (await api.get(`${SCHEMAS}/late`)).body.status.conditions?.[0].status;
  const classified = async () => schemaOf(await api.as({ user: 'late' }).get('/api/v1/namespaces/default/pods'));
  await api.post(SCHEMAS, schemaFor('late'));
  await expect.poll(dangling).toBe('True');
  expect(await classified()).toBe('global-default');
  await api.post(LEVELS, {
    metadata: { name: 'late' },
    spec: { type: 'Limited', limited: { limitResponse: { type: 'Reject' } } },
  });
  expect(await classified()).toBe('late');
  await expect.poll(dangling).toBe('False');
});

test('a full Reject level answers 429 while other levels go on', async () => {
  const caller = await confine(api, 'rejecting', { type: 'Reject' });
  const { path, held, release } = holding(api, 'rejecting');
  const first = caller.get(path);
  await expect.poll(() => held.length).toBe(1);
  expect(await caller.get(path)).toMatchObject({ status: 429, headers: { 'retry-after': '1' } });
  expect((await api.as({ user: 'ann' }).get('/version')).status).toBe(200);
  release();
  expect([(await first).status, (await caller.get(path)).status]).toEqual([200, 200]);
  expect((await api.get('/metrics')).body).toContain(
    'rejected_requests_total{flow_schema="rejecting",priority_level="rejecting",reason="concurrency-limit"} 1',
  );
});

test('a Queue level holds what does not fit, and refuses what overflows', async () => {
  const caller = await confine(api, 'queuing', ONE_PLACE);
  const { path, release } = holding(api, 'queuing');
  const replies = [1, 2, 3].map(() => caller.get(path));
  expect((await Promise.race(replies)).status).toBe(429);
  expect(await dump(api, 'priority_levels')).toMatch(/^queuing, +1, +false, +false, +1, +1, +1, +1,/m);
  expect(await dump(api, 'queues')).toMatch(/^queuing, +0, +1,/m);
  expect(await dump(api, 'requests?includeRequestDetails=1')).toContain(path);
  release();
  expect((await Promise.all(replies)).map(({ status }) => status).sort()).toEqual([200, 200, 429]);
});

test('an open watch holds no seat', async () => {
  const caller = await confine(api, 'watching', { type: 'Reject' });
  await caller.watch('/api/v1/namespaces/default/configmaps?watch=1');
  expect((await caller.get('/api/v1/namespaces/default/configmaps')).status).toBe(200);
});

test('a request waits for a quarter of its time at most', async () => {
  const clock = new TestClock();
  const server = await ownServer({ flags: OPEN, clock });
  const caller = await confine(server, 'waiting', ONE_PLACE);
  const { path, release } = holding(server, 'waiting');
  const replies = [caller.get(path), caller.get(path)];
  await expect.poll(() => dump(server, 'queues')).toMatch(/^waiting, +0, +1,/m);
  clock.advance(15_000);
  expect((await Promise.race(replies)).status).toBe(429);
  release();
  await Promise.all(replies);
});

test('the built-in objects are repaired, unless an operator has taken one over', async () => {
  const clock = new TestClock();
  const server = await ownServer({ clock });
  const autoUpdate = (value) => ({ annotations: { 'apf.kubernetes.io/autoupdate-spec': value } });
  const precedence = async (name) => (await server.get(`${SCHEMAS}/${name}`)).body.spec?.matchingPrecedence;
  await server.delete(`${SCHEMAS}/catch-all`);
  await server.patch(`${SCHEMAS}/probes`, 'merge', { spec: { matchingPrecedence: 7 } });
  await server.patch(`${SCHEMAS}/system-nodes`, 'merge', { metadata: autoUpdate('false'), spec: { matchingPrecedence: 7 } });
  await server.post(SCHEMAS, { ...schemaFor('obsolete'), metadata: { name: 'obsolete', ...autoUpdate('true') } });
  clock.advance(60_000);
  await expect
    .poll(() => Promise.all(['catch-all', 'probes', 'system-nodes', 'obsolete'].map(precedence)))
    .toEqual([10_000, 2, 7, undefined]);
});

test('without priority and fairness, reads in flight are limited for all but system:masters', async () => {
  const server = await ownServer({ flags: { ...OPEN, 'enable-priority-and-fairness': false, 'max-requests-inflight': 1 } });
  const { path, held, release } = holding(server, 'plain');
  const first = server.as({ user: 'ann' }).get(path);
  await expect.poll(() => held.length).toBe(1);
  expect([(await server.as({ user: 'bob' }).get('/version')).status, (await server.get('/version')).status]).toEqual([429, 200]);
  release();
  await first;
});

test('a bad schema or level is refused with every cause, and mandatory specs are fixed', async () => {
  const rules = [
    { subjects: [{ kind: 'User', group: { name: 'a' } }], nonResourceRules: [{ verbs: ['*', 'get'], nonResourceURLs: ['/a*'] }] },
  ];
  expect(causes(await api.post(SCHEMAS, schemaFor('bad', 'a', { matchingPrecedence: 1, rules })))).toEqual([
    'spec.matchingPrecedence: FieldValueInvalid',
    'spec.rules[0].nonResourceRules[0].nonResourceURLs[0]: FieldValueInvalid',
    'spec.rules[0].nonResourceRules[0].verbs: FieldValueInvalid',
    'spec.rules[0].subjects[0].group: FieldValueForbidden',
    'spec.rules[0].subjects[0].user: FieldValueRequired',
  ]);
  const limited = { lendablePercent: 101, limitResponse: { type: 'Queue', queuing: { queues: 4 } } };
  expect(causes(await api.post(LEVELS, { metadata: { name: 'bad' }, spec: { type: 'Limited', limited } }))).toEqual([
    'spec.limited.lendablePercent: FieldValueInvalid',
    'spec.limited.limitResponse.queuing.handSize: FieldValueInvalid',
  ]);
  expect(causes(await api.patch(`${LEVELS}/catch-all`, 'merge', { spec: { limited: { lendablePercent: 1 } } }))).toEqual([
    'spec: FieldValueInvalid',
  ]);
});
