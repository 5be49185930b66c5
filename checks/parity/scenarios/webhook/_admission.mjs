// Registers admission webhooks and policies that apply to one case's namespace, and waits until they are in force.
import { succeeded } from '../crd/_custom.mjs';
import { mock, reply } from './_mock.mjs';

export const REGISTRATION = '/apis/admissionregistration.k8s.io/v1';
const PROBE = 'in-force-probe';
let registered = 0;

export const core = (t, resource) => `/api/v1/namespaces/${t.ns}/${resource}`;
export const configMap = (name, data = { a: '1' }, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, ...metadata },
  data,
});
export const podSpec = { containers: [{ name: 'main', image: 'app:1' }], automountServiceAccountToken: false };
export const deployment = (name, replicas) => ({
  metadata: { name },
  spec: { replicas, selector: { matchLabels: { app: name } }, template: { metadata: { labels: { app: name } }, spec: podSpec } },
});
export const rule = (resources, operations = ['*'], more = {}) => ({
  apiGroups: ['*'],
  apiVersions: ['*'],
  resources,
  operations,
  ...more,
});
export const inNamespace = (t, matchLabels) => ({ matchLabels: { 'kubernetes.io/metadata.name': t.ns, ...matchLabels } });

export const allow = (more) => () => ({ allowed: true, ...more });
export const deny = (status, more) => () => ({ allowed: false, status, ...more });
export const patched = (...operations) => ({
  allowed: true,
  patchType: 'JSONPatch',
  patch: Buffer.from(JSON.stringify(operations)).toString('base64'),
});
export const add = (path, value) => () => patched({ op: 'add', path, value });

/** Repeats a dry run of a LimitRange that only a sentinel refuses, until it is refused. */
function untilInForce(t, name) {
  return t.eventually(
    'the configuration is in force',
    async () => {
      const { body } = await t.quietly.post(`${core(t, 'limitranges')}?dryRun=All`, {
        metadata: { name: PROBE, labels: { [PROBE]: name } },
      });
      return body.message?.includes(PROBE);
    },
    30_000,
  );
}

async function register(t, resource, body) {
  succeeded(await t.quietly.post(`${REGISTRATION}/${resource}`, body));
  t.defer(() => t.quietly.delete(`${REGISTRATION}/${resource}/${body.metadata.name}`));
}

const sentinelMatch = (t, name) => ({ namespaceSelector: inNamespace(t), objectSelector: { matchLabels: { [PROBE]: name } } });

/**
 * Starts a mock for webhooks. `mutating(hooks)` and `validating(hooks)` register `{name: fields}`, which by default
 * match every write of a ConfigMap. Besides the fields of a webhook there are:
 *   answer(request)          gives the review's response; the default allows
 *   raw(response, review)    writes the HTTP reply itself
 */
export async function webhooks(t, { clientConfig, ...serving } = {}) {
  const behaviours = { sentinel: { answer: deny({ message: PROBE }) } };
  const calls = [];
  const backend = await mock(
    t,
    async (request, response, text) => {
      const hook = request.url.match(/^\/([^?]*)/)[1];
      const review = JSON.parse(text);
      if (review.request.name !== PROBE)
        calls.push({ hook, review, url: request.url, headers: request.headers, serverName: request.socket.servername });
      const { answer = allow(), raw } = behaviours[hook];
      if (raw) return raw(response, review);
      reply(response, 200, {
        apiVersion: review.apiVersion,
        kind: review.kind,
        response: { uid: review.request.uid, ...(await answer(review.request)) },
      });
    },
    serving,
  );
  const reach = (hook) => ({
    caBundle: backend.caBundle,
    ...(clientConfig?.(hook, backend.port) ?? { url: `${backend.url}/${hook}` }),
  });

  const configure =
    (resource) =>
    async (hooks, prefix = 'hooks') => {
      const name = `${prefix}-${t.ns}-${++registered}`;
      const all = { ...hooks, sentinel: { ...behaviours.sentinel, ...sentinelMatch(t, name), rules: [rule(['limitranges'])] } };
      const entries = Object.entries(all).map(([hook, { answer, raw, ...fields }]) => {
        behaviours[hook] = { answer, raw };
        const usual = {
          rules: [rule(['configmaps'])],
          namespaceSelector: inNamespace(t),
          sideEffects: 'None',
          admissionReviewVersions: ['v1'],
        };
        return { name: `${hook}.example.com`, clientConfig: reach(hook), ...usual, ...fields };
      });
      await register(t, resource, { metadata: { name }, webhooks: entries });
      await untilInForce(t, name);
      return `${REGISTRATION}/${resource}/${name}`;
    };

  return {
    ...backend,
    calls,
    mutating: configure('mutatingwebhookconfigurations'),
    validating: configure('validatingwebhookconfigurations'),
    /** Records the calls since the last record, by default as whole reviews. */
    recordCalls: (pick = (_request, { review }) => review) =>
      t.record(
        'calls',
        calls.splice(0).map((call) => pick(call.review.request, call)),
      ),
    /** Records, in no particular order, which webhook was asked about which name. */
    recordMatches: () =>
      t.record(
        'matches',
        [
          ...new Set(calls.splice(0).map(({ hook, review }) => `${hook}: ${review.request.operation} ${review.request.name}`)),
        ].sort(),
      ),
  };
}

/** Registers a ValidatingAdmissionPolicy, by default about ConfigMaps, with one binding for each further argument. */
export async function policy(t, { rules = [rule(['configmaps'])], validations, ...spec }, ...bindings) {
  async function pair(name, policySpec, bindingSpecs) {
    await register(t, 'validatingadmissionpolicies', { metadata: { name }, spec: policySpec });
    for (const [index, { matchResources, ...binding }] of bindingSpecs.entries()) {
      const scoped = {
        policyName: name,
        validationActions: ['Deny'],
        matchResources: { namespaceSelector: inNamespace(t), ...matchResources },
        ...binding,
      };
      await register(t, 'validatingadmissionpolicybindings', { metadata: { name: `${name}-${index}` }, spec: scoped });
    }
  }
  const checks = validations.map((entry) => (typeof entry === 'string' ? { expression: entry } : entry));
  await pair(
    t.ns,
    { matchConstraints: { resourceRules: rules }, validations: checks, ...spec },
    bindings.length > 0 ? bindings : [{}],
  );
  const sentinel = {
    matchConstraints: { resourceRules: [rule(['limitranges'])] },
    validations: [{ expression: 'false', message: PROBE }],
  };
  await pair(`sentinel-${t.ns}`, sentinel, [{ matchResources: sentinelMatch(t, t.ns) }]);
  await untilInForce(t, t.ns);
}
