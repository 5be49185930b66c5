// Mutating and validating admission webhooks, answered by mocks.
import { casesFrom, groupOf, install, integer, object, string, succeeded, version } from '../crd/_custom.mjs';
import {
  add,
  allow,
  configMap,
  core,
  deny,
  deployment,
  inNamespace,
  patched,
  podSpec,
  REGISTRATION,
  rule,
  webhooks,
} from './_admission.mjs';
import { backendService, bundleOf, CREDENTIAL_ID, claimAddress, mock, reply, serviceHost } from './_mock.mjs';

export const concurrency = 4;
export const observing = { ignore: [CREDENTIAL_ID] };

const create = (t, body = configMap('one'), options = {}) => t.post(core(t, 'configmaps'), body, options);
const seed = async (t, resource, body) => succeeded(await t.quietly.post(core(t, resource), body));
const one = (t) => core(t, 'configmaps/one');
const sign =
  (mark) =>
  ({ object }) =>
    patched({ op: 'add', path: '/data/trail', value: (object.data.trail ?? '') + mark });
const answering = (edit) => ({
  raw: (response, { apiVersion, kind, request }) =>
    reply(response, 200, edit({ apiVersion, kind, response: { uid: request.uid, allowed: true } })),
});
const labelled = (value) => ({ objectSelector: { matchLabels: { policy: value } } });
const viaService = (t) => (hook, port) => ({ service: { namespace: t.ns, name: 'backend', port, path: `/${hook}` } });

/** Each row gives the fields of a mutating webhook that cannot be used; it is tried under both failure policies. */
const failureCases = casesFrom(
  {
    'failurePolicy covers a refused connection': async (t) => {
      const { url, caBundle, stop } = await mock(t, () => {}, { address: '127.0.0.2' });
      stop();
      return { clientConfig: { url, caBundle } };
    },
    'failurePolicy covers a missing service': (t) => ({ clientConfig: { service: { namespace: t.ns, name: 'absent' } } }),
    'failurePolicy covers a certificate from another authority': (t, hooks) => ({
      clientConfig: { url: `${hooks.url}/strict`, caBundle: bundleOf(t.server.pki.frontProxyCa) },
    }),
    'failurePolicy covers a timeout': () => ({ timeoutSeconds: 1, raw: () => {} }),
    'failurePolicy covers an HTTP error': () => ({ raw: (response) => reply(response, 403, 'go away') }),
    'failurePolicy covers a reply that is not a review': () => ({
      raw: (response) => reply(response, 200, '<html>', { 'content-type': 'application/json' }),
    }),
    'failurePolicy covers a wrong uid': () => ({ answer: allow({ uid: 'another' }) }),
    'failurePolicy covers a review without apiVersion and kind': () => answering(({ response }) => ({ response })),
    'failurePolicy covers a patch without a patch type': () => ({
      answer: () => ({ ...add('/data/b', '2')(), patchType: undefined }),
    }),
    'failurePolicy Ignore does not cover a patch that cannot be applied': () => ({ answer: add('/absent/deep', 'x') }),
    'failurePolicy Ignore does not cover a denial': () => ({ answer: deny({ code: 500, message: 'broken' }) }),
  },
  async (t, fieldsFor) => {
    const hooks = await webhooks(t);
    const fields = await fieldsFor(t, hooks);
    await hooks.mutating({
      strict: { ...fields, ...labelled('fail') },
      lenient: { ...fields, ...labelled('ignore'), failurePolicy: 'Ignore' },
    });
    for (const policy of ['fail', 'ignore'])
      await create(t, configMap(policy, {}, { labels: { policy } }), { says: ['failed calling webhook'] });
  },
);

/** Each row lists changes to an otherwise valid webhook. */
const configurationCases = casesFrom(
  {
    'a webhook needs a qualified name, a side-effect class and a known review version': [
      { name: 'short' },
      { sideEffects: undefined },
      { sideEffects: 'Some' },
      { admissionReviewVersions: [] },
      { admissionReviewVersions: ['v7'] },
    ],
    'a webhook needs exactly one of a plain https URL and a service': [
      {},
      { url: 'http://localhost' },
      { url: 'https://localhost/?a=b' },
      { url: 'https://me@localhost' },
      { url: 'https://localhost', service: { namespace: 'a', name: 'b' } },
      { service: { namespace: 'a', name: 'b', path: 'relative', port: 70000 } },
    ].map((clientConfig) => ({ clientConfig })),
    'wildcards in a rule must stand alone': [
      rule(['*', 'pods']),
      rule(['pods'], ['*', 'CREATE']),
      rule(['pods'], ['PATCH']),
      rule(['pods/*', 'pods/log']),
      rule(['pods'], ['*'], { scope: 'Both' }),
    ].map((only) => ({ rules: [only] })),
    'timeouts, policies and match conditions are checked': [
      { timeoutSeconds: 31 },
      { failurePolicy: 'Retry', matchPolicy: 'Loose', reinvocationPolicy: 'Always' },
      { matchConditions: [{ name: 'a', expression: '1 + 1' }] },
      {
        matchConditions: [
          { name: 'a', expression: 'true' },
          { name: 'a', expression: 'params.a' },
        ],
      },
    ],
    'a webhook gets its defaults': [{ rules: [rule(['pods'])] }],
  },
  async (t, changes) => {
    const valid = {
      name: 'a.example.com',
      sideEffects: 'None',
      admissionReviewVersions: ['v1'],
      clientConfig: { service: { namespace: 'a', name: 'b' } },
    };
    for (const change of changes) {
      await t.post(`${REGISTRATION}/mutatingwebhookconfigurations?dryRun=All`, {
        metadata: { name: t.ns },
        webhooks: [{ ...valid, ...change }],
      });
    }
  },
);

export default {
  ...failureCases,
  ...configurationCases,

  async 'a creation is reviewed before and after the server fills in metadata'(t) {
    const hooks = await webhooks(t);
    await hooks.mutating({ early: {} });
    await hooks.validating({ late: {} });
    await create(t, { metadata: { generateName: 'made-' } });
    hooks.recordCalls((request) => ({ ...request, name: request.name?.length }));
  },

  async 'a review is posted as JSON with the timeout in the query'(t) {
    const hooks = await webhooks(t);
    await hooks.validating({ check: { timeoutSeconds: 7 } });
    await create(t);
    hooks.recordCalls((_request, { url, headers }) => ({
      url,
      type: headers['content-type'],
      authorization: headers.authorization,
    }));
  },

  async 'a patch is reviewed as an update with the old object'(t) {
    const hooks = await webhooks(t);
    await seed(t, 'configmaps', configMap('one'));
    await hooks.validating({ check: {} });
    await t.as({ token: 'admin-token' }).patch(`${one(t)}?fieldManager=editor`, 'merge', { data: { a: '2' } });
    hooks.recordCalls();
  },

  async 'a deletion is reviewed with the old object and the options'(t) {
    const hooks = await webhooks(t);
    await seed(t, 'configmaps', configMap('one'));
    await hooks.validating({ check: { answer: deny({ message: 'keep it' }) } });
    await t.delete(one(t), { body: { propagationPolicy: 'Background', gracePeriodSeconds: 3 }, says: ['keep it'] });
    hooks.recordCalls();
    await t.get(one(t));
  },

  async 'the first known review version is spoken'(t) {
    const hooks = await webhooks(t);
    await hooks.mutating({
      old: {
        admissionReviewVersions: ['v5', 'v1beta1', 'v1'],
        ...answering(() => ({ response: { ...add('/data/b', '2')(), patchType: undefined } })),
      },
    });
    await create(t);
    hooks.recordCalls((_request, { review }) => review.apiVersion);
  },

  async 'mutating webhooks run by configuration name, then in listed order'(t) {
    const hooks = await webhooks(t);
    await hooks.mutating({ third: { answer: sign('3') } }, 'zebra');
    await hooks.mutating({ one: { answer: sign('1') }, another: { answer: sign('2') } }, 'aardvark');
    await hooks.validating({ last: {} });
    await create(t);
    hooks.recordCalls(({ object }, { hook }) => [hook, object.data.trail]);
  },

  async 'a webhook is reinvoked once if a later one changed the object'(t) {
    const hooks = await webhooks(t);
    const again = { reinvocationPolicy: 'IfNeeded' };
    await hooks.mutating({ a: { answer: sign('a'), ...again }, b: { answer: sign('b') }, c: { answer: sign('c'), ...again } });
    await create(t);
  },

  async 'a webhook is not reinvoked for its own change or a patch that changes nothing'(t) {
    const hooks = await webhooks(t);
    await hooks.mutating({ a: { answer: sign('a'), reinvocationPolicy: 'IfNeeded' }, b: { answer: add('/data/a', '1') } });
    await create(t);
  },

  async 'an injected container gets defaults and the service account mount'(t) {
    const hooks = await webhooks(t);
    await hooks.mutating({
      inject: { rules: [rule(['pods'])], answer: add('/spec/containers/-', { name: 'side', image: 'side' }) },
    });
    const pick = ({ spec }) =>
      spec.containers.map(({ volumeMounts, ...rest }) => ({ ...rest, mounts: volumeMounts?.map(({ mountPath }) => mountPath) }));
    await t.post(core(t, 'pods'), { metadata: { name: 'one' }, spec: { containers: podSpec.containers } }, { pick });
  },

  async 'a patched object is validated before validating webhooks see it'(t) {
    const hooks = await webhooks(t);
    await hooks.mutating({ spoil: { answer: add('/data/bad key', 'x') } });
    await hooks.validating({ check: {} });
    await create(t);
    hooks.recordMatches();
  },

  async 'fields added by a webhook belong to no manager'(t) {
    const hooks = await webhooks(t);
    await hooks.mutating({ stamp: { answer: add('/metadata/labels', { 'example.com/seen': 'yes' }) } });
    await create(t, configMap('one'), { managedFields: true });
  },

  async 'a patch to a custom resource is pruned and defaulted'(t) {
    const widgets = await install(t, { spec: object({ a: string(), n: integer({ default: 4 }) }) });
    const hooks = await webhooks(t);
    await hooks.mutating({ swap: { rules: [rule(['widgets'])], answer: add('/spec', { a: 'patched', unknown: true }) } });
    await widgets.create({ a: 'sent', n: 1 });
  },

  async 'a denial keeps its code and reason, but never a code below 400'(t) {
    const hooks = await webhooks(t);
    await hooks.validating({
      judge: { answer: ({ object }) => ({ allowed: false, status: JSON.parse(object.data.status) ?? undefined }) },
    });
    const says = ['admission webhook "judge.example.com" denied the request', 'not today'];
    const details = { name: 'x', causes: [{ field: 'data.a', reason: 'FieldValueInvalid', message: 'odd' }] };
    for (const status of [
      null,
      { code: 200, message: 'not today' },
      { code: 409, reason: 'Conflict', message: 'not today' },
      { code: 422, reason: 'Invalid', details },
    ]) {
      await create(t, configMap('one', { status: JSON.stringify(status) }), { says });
    }
  },

  async 'a mutating denial stops the chain'(t) {
    const hooks = await webhooks(t);
    await hooks.mutating({ first: { answer: deny({ code: 403 }) }, second: {} });
    await create(t);
    hooks.recordMatches();
  },

  async 'validating webhooks are called at the same time'(t) {
    const hooks = await webhooks(t);
    const answer = async () => ({ allowed: await t.eventually('both were called', () => hooks.calls.length === 2) });
    await hooks.validating({ left: { answer }, right: { answer } });
    await create(t);
  },

  async 'a validating webhook may not patch'(t) {
    const hooks = await webhooks(t);
    await hooks.validating({ check: { answer: add('/data/b', '2') } });
    await create(t);
  },

  async 'warnings are passed on once each, also with a denial'(t) {
    const hooks = await webhooks(t);
    await hooks.mutating({ early: { answer: allow({ warnings: ['mind the "gap"', 'twice'] }) } });
    await hooks.validating({ late: { answer: ({ name }) => ({ allowed: name === 'one', warnings: ['twice', 'last'] }) } });
    for (const name of ['one', 'two']) await create(t, configMap(name), { headers: ['warning'] });
  },

  async 'a dry run is reviewed as one and stores nothing'(t) {
    const hooks = await webhooks(t);
    await hooks.mutating({ stamp: { sideEffects: 'NoneOnDryRun', answer: add('/data/b', '2') } });
    await t.post(`${core(t, 'configmaps')}?dryRun=All`, configMap('one'));
    hooks.recordCalls(({ dryRun, options }) => ({ dryRun, options }));
    await t.get(one(t));
  },

  async 'rules select by operation, group and scope'(t) {
    const hooks = await webhooks(t);
    await hooks.validating({
      updates: { rules: [rule(['configmaps'], ['UPDATE'])] },
      apps: { rules: [rule(['configmaps'], ['*'], { apiGroups: ['apps'] })] },
      cluster: { rules: [rule(['configmaps'], ['*'], { scope: 'Cluster' })] },
      namespaced: { rules: [rule(['*'], ['CREATE', 'DELETE'], { scope: 'Namespaced' })] },
    });
    await seed(t, 'configmaps', configMap('one'));
    await t.quietly.put(one(t), configMap('one', { a: '2' }));
    await t.quietly.delete(one(t));
    hooks.recordMatches();
  },

  async 'an object selector matches the old or the new labels'(t) {
    const hooks = await webhooks(t);
    await hooks.validating({ picky: labelled('on') });
    await seed(t, 'configmaps', configMap('one'));
    for (const labels of [{ policy: 'on' }, { policy: 'off' }, { policy: 'still-off' }]) {
      const { metadata } = succeeded(await t.quietly.patch(one(t), 'merge', { metadata: { labels } }));
      await t.quietly.get(`${one(t)}?resourceVersion=${metadata.resourceVersion}`); // the next patch must not start from a stale copy
      hooks.recordMatches();
    }
  },

  async 'a namespace selector follows the labels of the namespace, and of a Namespace under review'(t) {
    const hooks = await webhooks(t);
    await hooks.validating({
      picky: { rules: [rule(['configmaps', 'namespaces'])], namespaceSelector: inNamespace(t, { guarded: 'yes' }) },
    });
    await seed(t, 'configmaps', configMap('before'));
    await t.quietly.patch(`/api/v1/namespaces/${t.ns}`, 'merge', { metadata: { labels: { guarded: 'yes' } } });
    await t.eventually('the label counts', async () => {
      await t.quietly.post(`${core(t, 'configmaps')}?dryRun=All`, configMap('after'));
      return hooks.calls.some(({ review }) => review.request.name === 'after');
    });
    hooks.recordMatches();
  },

  async 'all match conditions must hold'(t) {
    const hooks = await webhooks(t);
    const matchConditions = [
      { name: 'named', expression: 'request.name.startsWith("app-")' },
      {
        name: 'powerful',
        expression:
          'oldObject == null && authorizer.group("").resource("secrets").check("get").allowed() && object.data.a == "1"',
      },
    ];
    await hooks.validating({ picky: { matchConditions } });
    for (const body of [configMap('app-one'), configMap('other'), configMap('app-two', { a: '2' })])
      await seed(t, 'configmaps', body);
    hooks.recordMatches();
  },

  async 'a match condition that errs fails the request unless another is false'(t) {
    const hooks = await webhooks(t);
    const matchConditions = [
      { name: 'errs', expression: 'object.data.absent == "x"' },
      { name: 'named', expression: 'request.name == "one"' },
    ];
    await hooks.validating({ picky: { matchConditions } });
    await create(t, configMap('one'));
    await create(t, configMap('two'));
    hooks.recordMatches();
  },

  async 'matchPolicy Equivalent converts a built-in object to the version of the rule'(t) {
    const hooks = await webhooks(t);
    const rules = [rule(['horizontalpodautoscalers'], ['CREATE'], { apiVersions: ['v1'] })];
    await hooks.mutating({
      exact: { rules, matchPolicy: 'Exact' },
      equivalent: { rules, answer: add('/spec/targetCPUUtilizationPercentage', 55) },
    });
    const spec = { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'app' }, maxReplicas: 3 };
    await t.post(`/apis/autoscaling/v2/namespaces/${t.ns}/horizontalpodautoscalers`, { metadata: { name: 'one' }, spec });
    hooks.recordCalls();
  },

  async 'matchPolicy Equivalent converts a custom resource'(t) {
    const widgets = await install(t, { versions: [version('v2'), version('v1')] });
    const hooks = await webhooks(t);
    await hooks.validating({ check: { rules: [rule(['widgets'], ['*'], { apiGroups: [groupOf(t)], apiVersions: ['v1'] })] } });
    await widgets.create({ a: 1 });
    hooks.recordCalls();
  },

  async 'a subresource needs a rule with a slash, and pods/* matches pods too'(t) {
    const hooks = await webhooks(t);
    await seed(t, 'pods', { metadata: { name: 'one' }, spec: podSpec });
    // Without a scope, the server's own late write to an earlier case's CRD would match too.
    const matching = (resource) => ({ rules: [rule([resource], ['UPDATE'], { scope: 'Namespaced' })] });
    await hooks.validating({
      plain: matching('pods'),
      star: matching('*'),
      under: matching('pods/*'),
      status: matching('*/status'),
    });
    await t.quietly.patch(core(t, 'pods/one/status'), 'merge', { status: { message: 'hello' } });
    hooks.recordMatches();
    await t.quietly.patch(core(t, 'pods/one'), 'merge', { metadata: { labels: { a: 'b' } } });
    hooks.recordMatches();
  },

  async 'scaling is reviewed and patched as a Scale'(t) {
    const hooks = await webhooks(t);
    const deployments = `/apis/apps/v1/namespaces/${t.ns}/deployments`;
    succeeded(await t.quietly.post(deployments, deployment('one', 1)));
    await hooks.mutating({ cap: { rules: [rule(['deployments/scale'])], answer: add('/spec/replicas', 5) } });
    await t.patch(`${deployments}/one/scale`, 'merge', { spec: { replicas: 50 } });
    hooks.recordCalls();
  },

  async 'exec is reviewed as CONNECT with its options'(t) {
    const hooks = await webhooks(t);
    await seed(t, 'pods', { metadata: { name: 'one' }, spec: podSpec });
    await hooks.validating({
      guard: { rules: [rule(['pods/exec'], ['CONNECT'])], answer: deny({ code: 403, message: 'no shells' }) },
    });
    await t.post(core(t, 'pods/one/exec?command=sh&command=-i&stdin=true&container=main'), undefined, { says: ['no shells'] });
    hooks.recordCalls();
  },

  async 'webhook configurations are never sent to webhooks'(t) {
    const hooks = await webhooks(t);
    await hooks.validating({ all: { rules: [rule(['*'])], ...labelled(t.ns), answer: deny({ code: 403 }) } });
    const metadata = { name: `bare-${t.ns}`, labels: { policy: t.ns } };
    await t.post(`${REGISTRATION}/validatingwebhookconfigurations`, { metadata });
    await t.post('/apis/rbac.authorization.k8s.io/v1/clusterroles', { metadata });
  },

  async 'a deleted configuration stops applying'(t) {
    const hooks = await webhooks(t);
    const path = await hooks.validating({ wall: { answer: deny({ code: 403 }) } });
    await create(t);
    await t.quietly.delete(path);
    await t.eventually('writes pass', async () => (await t.quietly.post(core(t, 'configmaps'), configMap('one'))).status === 201);
    await t.get(one(t));
  },

  async 'an ExternalName service is reached under the name of the service'(t) {
    await backendService(t);
    const hooks = await webhooks(t, { hosts: [serviceHost(t)], clientConfig: viaService(t) });
    await hooks.mutating({ stamp: { answer: add('/data/b', '2') } });
    await create(t);
    hooks.recordCalls((_request, { url, serverName, headers }) => ({ url, serverName, host: headers.host.split(':')[0] }));
  },

  async 'a service is reached at its cluster IP without endpoints'(t) {
    const address = claimAddress(t, '10.96.0.71');
    const hooks = await webhooks(t, { address, hosts: [serviceHost(t)], clientConfig: viaService(t) });
    await backendService(t, { clusterIP: address, ports: [{ port: hooks.port }] });
    await hooks.mutating({ stamp: { answer: add('/data/b', '2') } });
    await create(t);
  },
};
