// Cases in our own words, made from public bug reports and files. A comment names the report that led to the case.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import https from 'node:https';
import { text as readAll } from 'node:stream/consumers';

const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const ADMISSION = '/apis/admissionregistration.k8s.io/v1';
const YAML = { send: { 'content-type': 'application/yaml' } };
const TABLE = { accept: 'application/json;as=Table;v=v1;g=meta.k8s.io' };
const core = (t, plural) => `/api/v1/namespaces/${t.ns}/${plural}`;
const inGroup = (t, groupVersion, plural) => `/apis/${groupVersion}/namespaces/${t.ns}/${plural}`;
const object = (properties, more) => ({ type: 'object', properties, ...more });
const open = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
const text = { type: 'string' };
const whole = { type: 'integer' };
const rules = (...all) => ({ 'x-kubernetes-validations': all.map((rule) => (typeof rule === 'string' ? { rule } : rule)) });
const names = { pick: (list) => list.items?.map((item) => item.metadata.name) ?? list };
const nothing = { pick: () => 'accepted' };
const template = (container) => ({
  metadata: { labels: { app: 'a' } },
  spec: { containers: [{ name: 'main', image: 'app:1', ...container }] },
});
const workload = (kind, container, spec) => ({
  apiVersion: 'apps/v1',
  kind,
  metadata: { name: 'one' },
  spec: { selector: { matchLabels: { app: 'a' } }, template: template(container), ...spec },
});

/** The object with its managers in a fixed order: the real order depends on the clock's seconds. */
const owners = {
  managedFields: true,
  pick: (body) => ({
    ...body,
    metadata: {
      ...body.metadata,
      managedFields: body.metadata?.managedFields?.toSorted((a, b) =>
        `${a.manager} ${a.operation} ${a.apiVersion} ${a.subresource}`.localeCompare(
          `${b.manager} ${b.operation} ${b.apiVersion} ${b.subresource}`,
        ),
      ),
    },
  }),
};
const apply = (t, path, manager, body, options) =>
  t.patch(`${path}?fieldManager=${manager}`, 'apply', body, { ...owners, ...options });

function must(reply) {
  if (reply.status >= 300) throw new Error(`set-up got ${reply.status}: ${reply.body.message}`);
  return reply.body;
}

const versionOf = (name, spec, more = {}) => ({
  name,
  served: true,
  storage: name === 'v1',
  schema: { openAPIV3Schema: object({ spec, status: more.status ?? open }) },
  ...more,
  status: undefined,
});
const definition = (t, versions, more) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `boats.${t.ns}.example.com` },
  spec: { group: `${t.ns}.example.com`, scope: 'Namespaced', names: { plural: 'boats', kind: 'Boat' }, versions, ...more },
});

/** Defines Boats, and gives their URLs, a maker of them, and `redefine`, which returns once new versions are in force. */
async function boats(t, versions, more) {
  const group = `${t.ns}.example.com`;
  const url = (version = 'v1') => inGroup(t, `${group}/${version}`, 'boats');
  must(await t.quietly.post(CRDS, definition(t, [versions].flat(), more)));
  await t.eventually('boats are served', async () => (await t.quietly.get(url())).status === 200, 60_000);
  let changes = 0;
  async function redefine(next, spec) {
    const column = { name: `change${++changes}`, type: 'string', jsonPath: '.kind' };
    must(
      await t.quietly.patch(`${CRDS}/boats.${group}`, 'merge', {
        spec: { ...spec, versions: [next].flat().map((one) => ({ ...one, additionalPrinterColumns: [column] })) },
      }),
    );
    await t.eventually(
      'the change is served',
      async () => (await t.quietly.get(url(), { send: TABLE })).body.columnDefinitions?.some(({ name }) => name === column.name),
      60_000,
    );
  }
  const boat = (spec, rest = {}, version = 'v1') => ({
    apiVersion: `${group}/${version}`,
    kind: 'Boat',
    ...rest,
    metadata: { name: 'one', ...rest.metadata },
    spec,
  });
  const raw = (spec) => JSON.stringify(boat('SPEC')).replace('"SPEC"', () => spec);
  return { url, one: `${url()}/one`, dry: `${url()}?dryRun=All`, boat, raw, redefine };
}

/** An HTTPS server on loopback. `answer(review)` gives `{body, status, headers}`; a body that is not text is sent as JSON. */
async function hookServer(t, answer) {
  const { serving, ca } = t.server.pki;
  const server = https.createServer(
    { cert: readFileSync(serving.cert), key: readFileSync(serving.key) },
    async (request, response) => {
      const sent = await readAll(request).catch(() => undefined);
      if (sent === undefined) return;
      const { body, status = 200, headers = { 'content-type': 'application/json' } } = answer(JSON.parse(sent));
      response.writeHead(status, headers).end(typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body));
    },
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = () => server.close().closeAllConnections();
  t.defer(stop);
  return {
    stop,
    clientConfig: { url: `https://127.0.0.1:${server.address().port}`, caBundle: readFileSync(ca.cert).toString('base64') },
  };
}

/** A mutating webhook on this namespace's ConfigMaps. The result sends one ConfigMap, to which the webhook answers `reply(uid)`. */
async function mutating(t) {
  let calls = 0;
  let current = (uid) => ({ body: review({ uid, allowed: true }) });
  const { clientConfig } = await hookServer(t, ({ request }) => {
    calls++;
    return current(request.uid);
  });
  const rule = { apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['CREATE'] };
  const hook = {
    name: 'hook.example.com',
    clientConfig,
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
    rules: [rule],
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': t.ns } },
  };
  must(await t.quietly.post(`${ADMISSION}/mutatingwebhookconfigurations`, { metadata: { name: t.ns }, webhooks: [hook] }));
  t.defer(() => t.quietly.delete(`${ADMISSION}/mutatingwebhookconfigurations/${t.ns}`));
  const path = `${core(t, 'configmaps')}?dryRun=All`;
  await t.eventually(
    'the webhook is called',
    async () => (await t.quietly.post(path, { metadata: { name: 'one' } })) && calls > 0,
  );
  return (label, reply, options) => {
    current = reply;
    return t.post(`${path}&case=${encodeURIComponent(label)}`, { metadata: { name: 'one' }, data: { a: '1' } }, options);
  };
}
const review = (response) => ({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response });

const yamlBoat = (b, spec) => `apiVersion: ${b.boat().apiVersion}\nkind: Boat\nmetadata: {name: one}\nspec:\n${spec}\n`;

/** Boats in v1 (stored) and v2, whose webhook passes each object through `edit`. */
async function convertedBoats(t, edit) {
  const convert = ({ request, ...type }) => {
    const convertedObjects = request.objects.map((one) => edit({ ...one, apiVersion: request.desiredAPIVersion }));
    return { body: { ...type, response: { uid: request.uid, result: { status: 'Success' }, convertedObjects } } };
  };
  const { clientConfig, stop } = await hookServer(t, convert);
  return {
    stop,
    b: await boats(t, [versionOf('v1', open), versionOf('v2', open)], {
      conversion: { strategy: 'Webhook', webhook: { clientConfig, conversionReviewVersions: ['v1'] } },
    }),
  };
}

export const concurrency = 4;

export default {
  // kyverno/policies, other-vpol/require-qos-guaranteed and require-emptydir-requests-limits
  async 'orValue and or on a value that is not optional give that value'(t) {
    const expressions = [
      "object.data.orValue({}).a == '1'",
      'object.metadata.finalizers.orValue([]).size() == 1',
      "dyn(object.data.a.or(optional.of('2'))) == '1'",
      'oldObject.orValue(1) == dyn(null)',
    ];
    const rule = { apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['CREATE'] };
    const matchConstraints = {
      resourceRules: [rule],
      namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': t.ns } },
    };
    const validations = [...expressions, 'false'].map((expression, index) => ({ expression, message: `false${index}.` }));
    must(
      await t.quietly.post(`${ADMISSION}/validatingadmissionpolicies`, {
        metadata: { name: t.ns },
        spec: { matchConstraints, validations },
      }),
    );
    must(
      await t.quietly.post(`${ADMISSION}/validatingadmissionpolicybindings`, {
        metadata: { name: t.ns },
        spec: { policyName: t.ns, validationActions: ['Warn'] },
      }),
    );
    const warnings = await t.eventually(
      'the policy applies',
      async () =>
        (
          await t.quietly.post(core(t, 'configmaps?dryRun=All'), {
            metadata: { name: 'one', finalizers: ['example.com/x'] },
            data: { a: '1' },
          })
        ).headers.warning,
      60_000,
    );
    for (const [index, expression] of expressions.entries())
      t.record(expression, warnings.includes(`'${expression}'`) ? 'error' : !warnings.includes(`false${index}.`));
  },

  // kubernetes/kubernetes#132528, kroxylicious/kroxylicious#3315, open-telemetry/opentelemetry-operator#4582; the test suites of openshift/api and istio/api
  async 'a failed rule shows the type of its field, as it does until 1.35'(t) {
    const never = rules({ rule: 'self != self', message: 'no' });
    const b = await boats(
      t,
      versionOf(
        'v1',
        object({
          s: { ...text, ...never },
          n: { ...whole, ...never },
          l: { type: 'array', items: whole, ...never },
          o: object({ a: whole }, never),
        }),
      ),
    );
    for (const [field, value, type] of [
      ['s', 'a', 'string'],
      ['n', 1, 'integer'],
      ['l', [1], 'array'],
      ['o', {}, 'object'],
    ]) {
      await t.post(b.dry, b.boat({ [field]: value }), { says: [`spec.${field}: Invalid value: "${type}": no`] });
    }
  },

  // istio/api, tests/testdata/serviceentry-valid.yaml
  async 'in YAML brackets, a word that ends in a colon is text'(t) {
    const b = await boats(t, versionOf('v1', open));
    await t.post(b.dry, yamlBoat(b, '  addresses: [192.0.2.1, 2001:db8::]'), YAML);
    await t.post(b.dry, yamlBoat(b, '  a: {b:1, c:}'), YAML);
  },

  // kubernetes/kubeadm#2858, apache/apisix-helm-chart#920, linuxacademy/content-kubernetes-security#1
  async 'YAML that Go refuses although the standard does not'(t) {
    const b = await boats(t, versionOf('v1', open));
    const specs = [
      '  a: [0.0.0.0/0, ::/0]',
      '  a: [::1]',
      '  a: [http://example.com/?q=1]',
      '  a: [sh, -c, echo $?]',
      '  a: 1\n\t\n  b: 2',
      '  a: 1\n\t# note',
      '  a:\n  -\tx',
      '  a: |\n    \tx',
      '  a: &x.y 1\n  b: *x.y',
      '  a: 1 # \u0007',
      '  18446744073709551615: v',
    ];
    for (const spec of specs) await t.post(b.dry, yamlBoat(b, spec), YAML);
    await t.post(b.dry, `%YAML 1.2\n---\n${yamlBoat(b, '  a: 1')}`, YAML);
    await t.post(b.dry, Buffer.from(yamlBoat(b, '  a: é'), 'latin1'), YAML);
  },

  // kubernetes/website#45751, travisghansen/kubernetes-client-php#12, kubernetes/kubernetes#58073, kubernetes-sigs/kustomize#5148
  async 'JSON that is applied is read as YAML, which lacks some of its escapes and characters'(t) {
    for (const value of ['a\\/b', '\\ud83d\\udea2', '\u007f', '\u0093', 'a\u0085b']) {
      await t.patch(
        core(t, 'configmaps/one?fieldManager=a&dryRun=All'),
        'apply',
        `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"one"},"data":{"a":"${value}"}}`,
      );
    }
  },

  // kubernetes/kube-openapi#633, jordigilh/kubernaut#96
  async 'a rule cannot read bytes whose base64 holds a plus or a slash'(t) {
    const b = await boats(
      t,
      versionOf('v1', object({ data: { type: 'string', format: 'byte', maxLength: 20 } }, rules('self == oldSelf'))),
    );
    must(await t.quietly.post(b.url(), b.boat({ data: '+/+/' })));
    await t.patch(b.one, 'merge', { metadata: { labels: { a: 'b' } } });
  },

  // kubernetes/apiextensions-apiserver#56, yannh/kubeconform#347
  async 'a duration of over 292 years fits the format'(t) {
    const b = await boats(t, versionOf('v1', object({ keep: { type: 'string', format: 'duration' } })));
    for (const keep of ['999999d', '9999999h']) await t.post(b.dry, b.boat({ keep }));
  },

  // kubernetes-sigs/controller-tools#543, kubernetes/kubernetes#136091
  async 'a number written as 1.0 meets fractional bounds and factors as a fraction'(t) {
    const number = { type: 'number' };
    const b = await boats(
      t,
      versionOf(
        'v1',
        object({
          step: { ...number, multipleOf: 0.5 },
          low: { ...number, minimum: 0.001 },
          high: { ...number, maximum: 0.5, exclusiveMaximum: true },
        }),
      ),
    );
    for (const spec of ['{"step":1.0}', '{"low":0.0}', '{"high":0.0}']) await t.post(b.dry, b.raw(spec));
  },

  // kubernetes/kubernetes#88473
  async 'writing 1.0 again raises the generation of a custom resource'(t) {
    const b = await boats(t, versionOf('v1', open));
    must(await t.quietly.post(b.url(), b.raw('{"ratio":1.0}')));
    await t.patch(b.one, 'merge', '{"spec":{"ratio":1.0}}');
  },

  // kubernetes/kubernetes#72160, kubernetes/kubernetes#136919
  async 'each read in another version asks the conversion webhook again'(t) {
    let mark = 'first';
    const { b, stop } = await convertedBoats(t, (one) => ({ ...one, spec: { mark } }));
    must(await t.quietly.post(b.url(), b.boat({})));
    await t.get(`${b.url('v2')}/one`);
    mark = 'second';
    await t.get(`${b.url('v2')}/one`);
    stop();
    await t.get(`${b.url('v2')}/one`);
  },

  // fluxcd/flux2#5715
  async 'an apply fails when an owner is in an older version that lacks a field of the object'(t) {
    const b = await boats(t, [
      versionOf('v1beta1', object({ port: text })),
      versionOf('v1', object({ port: text, policy: { type: 'string', default: 'deny' } })),
    ]);
    await apply(t, `${b.url('v1beta1')}/one`, 'a', b.boat({ port: 'web' }, {}, 'v1beta1'));
    await apply(t, b.one, 'a', b.boat({ port: 'web' }), { says: ['field not declared in schema'] });
  },

  // kubernetes-sigs/kustomize#5031
  async 'an applied embedded object with a creationTimestamp that is no time is invalid'(t) {
    const b = await boats(t, versionOf('v1', object({ inner: { ...open, 'x-kubernetes-embedded-resource': true } })));
    await apply(t, b.one, 'a', b.boat({ inner: { apiVersion: 'v1', kind: 'Pod', metadata: { creationTimestamp: 'null' } } }));
  },

  // okteto/okteto#288, kubernetes/kubernetes#132835; other tools test for the same phrases
  async 'refusals have the phrases that programs test for'(t) {
    const url = inGroup(t, 'apps/v1', 'statefulsets');
    must(await t.quietly.post(url, workload('StatefulSet')));
    await t.patch(
      `${url}/one`,
      'merge',
      { spec: { serviceName: 'other' } },
      { says: ['updates to statefulset spec for fields other than'] },
    );
    await t.put(
      `${url}/one`,
      { ...workload('StatefulSet'), metadata: { name: 'one', uid: 'other' } },
      { says: ['StorageError: invalid object, Code: 4'] },
    );
    await t.delete(`${url}/one`, {
      body: { preconditions: { uid: 'other' } },
      says: ['might have been deleted and then recreated'],
    });
    await t.patch(`${url}/one`, 'json', [{ op: 'test', path: '/spec/replicas', value: 9 }], {
      says: ['the server rejected our request due to an error in our request'],
    });
    await t.post(
      core(t, 'configmaps'),
      { metadata: { name: 'two', labels: { a: 'x'.repeat(64) } } },
      { says: ['must be no more than 63'] },
    );
    await t.post(
      core(t, 'configmaps'),
      { metadata: { name: 'Two' } },
      { says: ['a lowercase RFC 1123 subdomain must consist of'] },
    );
  },

  // slok/kubewebhook#55
  async 'a webhook may answer in YAML, or with a byte order mark'(t) {
    const send = await mutating(t);
    await send('mark', (uid) => ({ body: `\uFEFF${JSON.stringify(review({ uid, allowed: true }))}` }));
    await send('yaml', (uid) => ({
      body: `apiVersion: admission.k8s.io/v1\nkind: AdmissionReview\nresponse: {uid: ${uid}, allowed: true}\n`,
      headers: { 'content-type': 'application/yaml' },
    }));
  },

  // renoki-co/php-k8s#441, kubernetes/kubernetes#14622
  async 'a query parameter with a semicolon or a broken escape is dropped'(t) {
    must(await t.quietly.post(core(t, 'configmaps'), { metadata: { name: 'one' } }));
    for (const query of ['labelSelector=a;limit=1', 'labelSelector=a%3D1%', 'fieldSelector=metadata.name=a;b'])
      await t.get(core(t, `configmaps?${query}`), names);
  },

  // kubernetes/kubernetes#70281
  async 'a JSON patch test compares text as it is spelled'(t) {
    must(await t.quietly.post(core(t, 'configmaps'), { metadata: { name: 'one' }, data: { a: 'x&y', b: 'é' } }));
    for (const [key, value] of [
      ['a', 'x&y'],
      ['b', '\\u00e9'],
    ])
      await t.patch(core(t, 'configmaps/one'), 'json', `[{"op":"test","path":"/data/${key}","value":"${value}"}]`);
  },

  // kubernetes/kubectl#517, kubernetes/kubernetes#67268
  async 'a column whose filter has an unquoted word is empty, and later columns stay'(t) {
    const additionalPrinterColumns = [
      ['ready', '.spec.conditions[?(@.type==Ready)].status'],
      ['small', '.spec.small'],
    ].map(([name, jsonPath]) => ({ name, type: 'string', jsonPath }));
    const b = await boats(t, versionOf('v1', open, { additionalPrinterColumns }));
    must(await t.quietly.post(b.url(), b.boat({ conditions: [{ type: 'Ready', status: 'True' }], small: 0.00001 })));
    await t.get(b.one, { send: TABLE, pick: ({ rows }) => rows[0].cells });
  },

  // ngrok/ngrok-operator#805
  async 'a pattern may repeat a group name, and use the long names of Unicode classes'(t) {
    for (const pattern of ['^(?P<x>a)|(?P<x>b)$', '^\\p{Letter}+$', '^\\p{ASCII}+$'])
      await t.post(`${CRDS}?dryRun=All`, definition(t, [versionOf('v1', object({ v: { ...text, pattern } }))]), nothing);
  },

  // argoproj/argo-cd, gitops-engine/pkg/health/testdata: pods exported from a cluster and then edited
  async 'a new pod keeps the qosClass that it was sent with'(t) {
    const spec = template({ resources: { requests: { cpu: '1' } } }).spec;
    for (const [name, qosClass] of [
      ['one', 'BestEffort'],
      ['two', 'Other'],
    ]) {
      await t.post(core(t, 'pods'), { metadata: { name }, spec, status: { qosClass } }, { pick: (body) => body.status });
    }
  },

  // argoproj/argo-cd, gitops-engine/pkg/health/testdata/hpa-v1-healthy.yaml
  async 'a v1 autoscaler created with a status is recorded as owning the annotation of its current metrics'(t) {
    const spec = { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'd' }, maxReplicas: 2 };
    const status = { currentReplicas: 1, desiredReplicas: 1, currentCPUUtilizationPercentage: 6 };
    await t.post(inGroup(t, 'autoscaling/v1', 'horizontalpodautoscalers'), { metadata: { name: 'one' }, spec, status }, owners);
  },
};
