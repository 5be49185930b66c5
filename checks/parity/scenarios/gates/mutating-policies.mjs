// What a MutatingAdmissionPolicy does to a request. Policies, bindings and parameters run in no fixed order, so no case depends on one.
import { CRDS, definition, groupOf, integer, keyedList, object, served, string, succeeded } from '../crd/_custom.mjs';
import { add, configMap, core, deployment, podSpec, policy, rule, webhooks } from '../webhook/_admission.mjs';
import { grant } from '../webhook/_mock.mjs';
import { applying, BINDINGS, BY_CONFIG_MAP, data, mutating, offer, POLICIES, patching, seed } from './_mutating.mjs';

export { release } from './_gates.mjs';
export { flags } from './_mutating.mjs';
export const concurrency = 8;

/** The real server stops watching a kind of parameter for good when its last policy goes, so one that matches nothing stays. */
export async function prepare(t) {
  const metadata = { name: 'standing' };
  const matchConstraints = { resourceRules: [rule(['nothings'], ['CREATE'])] };
  succeeded(
    await t.quietly.post(POLICIES, {
      metadata,
      spec: { matchConstraints, paramKind: BY_CONFIG_MAP, reinvocationPolicy: 'Never', mutations: [applying('Object{}')] },
    }),
  );
  succeeded(await t.quietly.post(BINDINGS, { metadata, spec: { policyName: 'standing' } }));
}

const setting = (key, expression) => applying(`Object{data: {"${key}": ${expression}}}`);
const onPods = [rule(['pods'], ['CREATE'])];
const offerPod = (t, pick, spec = podSpec) =>
  t.post(`${core(t, 'pods')}?dryRun=All`, { metadata: { name: 'one' }, spec }, { pick });
const named = (name, parameterNotFoundAction = 'Deny', namespace) => ({ paramRef: { name, namespace, parameterNotFoundAction } });
const labelled = (matchLabels) => ({ objectSelector: { matchLabels } });

/** A policy that copies the key `late`, which only a webhook after it sets. */
async function beforeWebhook(t, reinvocationPolicy) {
  await mutating(t, { reinvocationPolicy, mutations: [setting('copy', 'object.data.?late.orValue("not yet")')] });
  const hooks = await webhooks(t);
  await hooks.mutating({ late: { answer: add('/data/late', 'from the webhook') } });
  await offer(t, { a: '1' });
  hooks.recordCalls((request) => request.object.data);
}

export default {
  async 'an apply configuration adds keys, overwrites keys and keeps the rest'(t) {
    await mutating(t, {
      mutations: [applying('Object{metadata: Object.metadata{labels: {"seen": "yes"}}, data: {"a": "forced", "b": "added"}}')],
    });
    await t.post(core(t, 'configmaps'), configMap('one', { a: 'mine', c: 'kept' }, { labels: { own: 'label' } }));
    await t.get(core(t, 'configmaps/one'));
  },

  async 'an apply configuration merges a keyed list by its key'(t) {
    const containers =
      '[Object.spec.containers{name: "main", imagePullPolicy: "Always"}, Object.spec.containers{name: "extra", image: "extra:2"}]';
    await mutating(t, { rules: onPods, mutations: [applying(`Object{spec: Object.spec{containers: ${containers}}}`)] });
    await offerPod(t, (pod) => pod.spec.containers);
  },

  async 'an apply configuration can be built from the object'(t) {
    const containers = 'object.spec.containers.map(c, Object.spec.containers{name: c.name, image: "mirror.example/" + c.image})';
    await mutating(t, { rules: onPods, mutations: [applying(`Object{spec: Object.spec{containers: ${containers}}}`)] });
    await offerPod(t, (pod) => pod.spec.containers.map(({ image }) => image), {
      containers: [
        { name: 'a', image: 'a:1' },
        { name: 'b', image: 'b:1' },
      ],
    });
  },

  async 'an apply configuration may not touch an atomic list'(t) {
    await mutating(t, {
      rules: onPods,
      mutations: [applying('Object{spec: Object.spec{tolerations: [Object.spec.tolerations{operator: "Exists"}]}}')],
    });
    await offerPod(t, (pod) => pod.spec.tolerations);
  },

  async 'an apply configuration with an unknown field or a wrong type is an error'(t) {
    await mutating(t, { mutations: [applying('object.data.a == "unknown" ? Object{colour: "red"} : Object{data: {"b": 7}}')] });
    for (const a of ['unknown', 'number']) await offer(t, { a });
  },

  async 'a JSON patch can add, replace, copy, move and remove'(t) {
    const steps = [
      'op: "add", path: "/data/new", value: "1"',
      'op: "replace", path: "/data/a", value: "2"',
      'op: "copy", from: "/data/a", path: "/data/twin"',
      'op: "move", from: "/data/b", path: "/data/moved"',
      'op: "remove", path: "/data/c"',
    ];
    await mutating(t, { mutations: [patching(`[${steps.map((step) => `JSONPatch{${step}}`)}]`)] });
    await offer(t, { a: 'a', b: 'b', c: 'c' });
  },

  async 'escapeKey makes a label key fit for a path'(t) {
    await mutating(t, {
      mutations: [
        patching(
          '[JSONPatch{op: "add", path: "/metadata/labels/" + jsonpatch.escapeKey("example.com/team"), value: jsonpatch.escapeKey("plain")}]',
        ),
      ],
    });
    await offer(t, {}, { labels: { own: 'label' } }, { pick: (body) => body.metadata.labels });
  },

  async 'a JSON patch appends a typed value to an atomic list'(t) {
    await mutating(t, {
      rules: onPods,
      mutations: [
        patching(
          '[JSONPatch{op: "add", path: "/spec/tolerations/-", value: Object.spec.tolerations{key: "spot", operator: "Exists"}}]',
        ),
      ],
    });
    await offerPod(t, (pod) => pod.spec.tolerations);
  },

  async 'a failed test leaves the object as it was, without an error'(t) {
    await mutating(t, {
      mutations: [
        patching('[JSONPatch{op: "add", path: "/data/b", value: "set"}, JSONPatch{op: "test", path: "/data/a", value: "go"}]'),
      ],
    });
    for (const a of ['go', 'stop']) await offer(t, { a });
  },

  async 'a JSON patch that cannot be applied denies'(t) {
    const name = await mutating(t, {
      mutations: [patching('[JSONPatch{op: object.data.op, path: object.data.path, value: "x"}]')],
    });
    for (const [op, path] of [
      ['remove', '/data/absent'],
      ['add', '/no/such/parent'],
      ['shout', '/data/op'],
      ['add', '/colour'],
      ['add', '/immutable'],
    ])
      await offer(t, { op, path }, {}, { says: [name] });
  },

  async 'what a mutation adds is defaulted'(t) {
    await mutating(t, {
      rules: onPods,
      mutations: [patching('[JSONPatch{op: "add", path: "/spec/initContainers", value: [{"name": "setup", "image": "setup"}]}]')],
    });
    await offerPod(t, (pod) => pod.spec.initContainers);
  },

  async 'what a mutation adds is validated'(t) {
    await mutating(t, { mutations: [setting('bad key!', '"1"')] });
    await offer(t, { a: '1' });
  },

  async 'each mutation sees the result of the one before'(t) {
    await mutating(t, {
      mutations: [
        setting('a', 'object.data.a + "1"'),
        patching('[JSONPatch{op: "replace", path: "/data/a", value: object.data.a + "2"}]'),
        setting('a', 'object.data.a + "3"'),
      ],
    });
    await offer(t, { a: '0' });
  },

  async 'variables build on each other, and an unused one is never run'(t) {
    const variables = [
      { name: 'n', expression: 'int(object.data.n)' },
      { name: 'twice', expression: 'variables.n * 2' },
      { name: 'broken', expression: 'object.data.absent' },
    ];
    await mutating(t, { variables, mutations: [setting('twice', 'string(variables.twice)')] });
    await offer(t, { n: '21' });
  },

  async 'a variable follows the object from one mutation to the next'(t) {
    await mutating(t, {
      variables: [{ name: 'a', expression: 'object.data.a' }],
      mutations: [setting('a', 'variables.a + "1"'), setting('b', 'variables.a')],
    });
    await offer(t, { a: '0' });
  },

  async 'an expression sees the request, the namespace and the old object'(t) {
    const seen =
      '{"who": request.userInfo.username, "how": request.operation, "where": namespaceObject.metadata.name, "before": oldObject == null ? "nothing" : string(oldObject.data.a)}';
    await mutating(t, { mutations: [applying(`Object{data: ${seen}}`)] });
    await t.post(core(t, 'configmaps'), configMap('one', { a: '1' }), data);
    await t.put(core(t, 'configmaps/one'), configMap('one', { a: '2' }), data);
    await t.patch(core(t, 'configmaps/one'), 'merge', { data: { a: '3' } }, data);
  },

  async 'an expression can ask the authorizer'(t) {
    await mutating(t, {
      mutations: [
        setting(
          'trusted',
          'string(authorizer.group("").resource("secrets").namespace(request.namespace).check("get").allowed())',
        ),
      ],
    });
    await offer(t, {});
    await offer(await grant(t, 'writer', ['create'], ['configmaps']), {});
  },

  async 'a mutation is not credited to the manager of an apply'(t) {
    await mutating(t, { mutations: [setting('b', '"added"')] });
    await t.patch(`${core(t, 'configmaps/one')}?fieldManager=installer`, 'apply', configMap('one'), { managedFields: true });
    await t.post(core(t, 'configmaps'), configMap('two'), { managedFields: true });
  },

  async 'all match conditions must hold, and a false one hides the error of another'(t) {
    const matchConditions = [
      { name: 'large', expression: 'int(object.data.n) > 5' },
      { name: 'wanted', expression: 'object.data.wanted == "yes"' },
    ];
    await mutating(t, { matchConditions, mutations: [setting('hit', '"yes"')] });
    for (const values of [{ n: '9', wanted: 'yes' }, { n: '1', wanted: 'yes' }, { wanted: 'no' }, { wanted: 'yes' }])
      await offer(t, values);
  },

  async 'an error denies under failurePolicy Fail'(t) {
    const name = await mutating(t, { mutations: [setting('b', 'object.data.absent')] });
    await offer(t, { a: '1' }, {}, { says: [name, `${name}-0`] });
  },

  async 'failurePolicy Ignore skips the mutation that errs, not the others'(t) {
    await mutating(t, {
      failurePolicy: 'Ignore',
      mutations: [setting('first', '"1"'), setting('second', 'object.data.absent'), setting('third', '"3"')],
    });
    await offer(t, { a: '1' });
  },

  async 'failurePolicy Ignore skips a policy whose match condition errs'(t) {
    await mutating(t, {
      failurePolicy: 'Ignore',
      matchConditions: [{ name: 'broken', expression: 'object.data.absent == "x"' }],
      mutations: [setting('hit', '"yes"')],
    });
    await offer(t, { a: '1' });
  },

  async 'a parameter comes from the namespace of the request, or from a named one'(t) {
    await seed(t, 'configmaps', configMap('settings', { colour: 'near' }));
    succeeded(await t.quietly.post('/api/v1/namespaces/default/configmaps', configMap(t.ns, { colour: 'far' })));
    await mutating(
      t,
      { paramKind: BY_CONFIG_MAP, mutations: [setting('colour', 'params.data.colour')] },
      { ...named('settings'), matchResources: labelled({ from: 'here' }) },
      { ...named(t.ns, 'Deny', 'default'), matchResources: labelled({ from: 'there' }) },
    );
    for (const from of ['here', 'there', 'nowhere']) await offer(t, { a: '1' }, { labels: { from } });
  },

  async 'a selector runs the policy once for each parameter'(t) {
    for (const [name, use] of [
      ['red', 'yes'],
      ['green', 'yes'],
      ['blue', 'no'],
    ])
      await seed(t, 'configmaps', configMap(name, { value: name.toUpperCase() }, { labels: { use } }));
    const paramRef = { selector: { matchLabels: { use: 'yes' } }, parameterNotFoundAction: 'Deny' };
    await mutating(
      t,
      {
        paramKind: BY_CONFIG_MAP,
        mutations: [patching('[JSONPatch{op: "add", path: "/data/" + params.metadata.name, value: params.data.value}]')],
      },
      { paramRef },
    );
    await offer(t, { a: '1' });
  },

  async 'a missing parameter skips the policy or denies, as the binding says'(t) {
    const bindings = ['Allow', 'Deny'].map((action) => ({ ...named('absent', action), matchResources: labelled({ action }) }));
    await mutating(t, { paramKind: BY_CONFIG_MAP, mutations: [setting('hit', '"yes"')] }, ...bindings);
    for (const action of ['Allow', 'Deny']) await offer(t, { a: '1' }, { labels: { action } });
  },

  async 'a binding without a reference gives null parameters'(t) {
    await mutating(t, { paramKind: BY_CONFIG_MAP, mutations: [setting('params', 'params == null ? "null" : "some"')] });
    await offer(t, { a: '1' });
  },

  async 'a policy runs once for each binding, and not at all without one'(t) {
    await mutating(t, { mutations: [setting('runs', 'object.data.runs + "x"')] }, {}, {});
    await mutating(t, { mutations: [setting('unbound', '"yes"')] }, { policyName: 'absent' });
    await offer(t, { runs: '' });
  },

  async 'operations, names and exclusions narrow a policy'(t) {
    const excludeResourceRules = [rule(['configmaps'], ['UPDATE'], { resourceNames: ['spared'] })];
    await mutating(t, {
      rules: [rule(['configmaps'], ['UPDATE'])],
      constraints: { excludeResourceRules },
      mutations: [setting('hit', '"yes"')],
    });
    for (const name of ['one', 'spared']) {
      await t.post(core(t, 'configmaps'), configMap(name), data);
      await t.put(core(t, `configmaps/${name}`), configMap(name, { a: '2' }), data);
    }
  },

  async 'a policy for every operation lets a deletion through'(t) {
    await seed(t, 'configmaps', configMap('one'));
    await mutating(t, { rules: [rule(['configmaps'])], mutations: [setting('hit', 'object.data.a')] });
    await t.delete(core(t, 'configmaps/one'));
  },

  async 'a policy can change a Scale'(t) {
    const deployments = `/apis/apps/v1/namespaces/${t.ns}/deployments`;
    succeeded(await t.quietly.post(deployments, deployment('web', 1)));
    await mutating(t, {
      rules: [rule(['deployments/scale'], ['UPDATE'])],
      mutations: [patching('object.spec.replicas > 4 ? [JSONPatch{op: "replace", path: "/spec/replicas", value: 4}] : []')],
    });
    for (const replicas of [9, 2])
      await t.patch(`${deployments}/web/scale`, 'merge', { spec: { replicas } }, { pick: (scale) => scale.spec });
  },

  async 'with matchPolicy Exact only the named version is mutated'(t) {
    const rules = [rule(['horizontalpodautoscalers'], ['CREATE'], { apiVersions: ['v2'] })];
    await mutating(t, {
      rules,
      constraints: { matchPolicy: 'Exact' },
      mutations: [applying('Object{spec: Object.spec{maxReplicas: 9}}')],
    });
    const spec = { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }, maxReplicas: 3 };
    for (const name of ['v1', 'v2']) {
      await t.post(
        `/apis/autoscaling/${name}/namespaces/${t.ns}/horizontalpodautoscalers`,
        { metadata: { name }, spec },
        { pick: (body) => body.spec.maxReplicas },
      );
    }
  },

  async 'a custom resource is merged by its schema'(t) {
    const spec = object({ size: integer(), ports: keyedList(['name'], { name: string(), number: integer() }) });
    succeeded(await t.quietly.post(CRDS, definition(t, { spec })));
    const widgets = `/apis/${groupOf(t)}/v1/namespaces/${t.ns}/widgets`;
    await served(t, widgets);
    await mutating(t, {
      rules: [rule(['widgets'], ['CREATE'])],
      mutations: [applying('Object{spec: Object.spec{size: 3, ports: [Object.spec.ports{name: "admin", number: 9}]}}')],
    });
    const widget = {
      apiVersion: `${groupOf(t)}/v1`,
      kind: 'Widget',
      metadata: { name: 'one' },
      spec: { ports: [{ name: 'web', number: 80 }] },
    };
    await t.eventually(
      'the schema is known to the plugin',
      async () => (await t.quietly.post(`${widgets}?dryRun=All`, widget)).status === 201,
      40_000,
    );
    await t.post(widgets, widget, { pick: (body) => body.spec });
  },

  'a policy runs before webhooks, and with Never only once': (t) => beforeWebhook(t, 'Never'),
  'with IfNeeded a policy runs again after a webhook changed the object': (t) => beforeWebhook(t, 'IfNeeded'),

  async 'with IfNeeded a policy sees what another policy added'(t) {
    await mutating(t, { reinvocationPolicy: 'IfNeeded', mutations: [setting('copy', 'object.data.?other.orValue("not yet")')] });
    await mutating(t, { mutations: [setting('other', '"added"')] });
    await offer(t, { a: '1' });
  },

  async 'a change by a policy makes the built-in plugins run again'(t) {
    await mutating(t, {
      rules: onPods,
      mutations: [applying('Object{spec: Object.spec{containers: [Object.spec.containers{name: "extra", image: "extra:2"}]}}')],
    });
    await offerPod(
      t,
      (pod) => pod.spec.containers.map(({ name, volumeMounts }) => [name, volumeMounts?.map(({ mountPath }) => mountPath)]),
      { containers: podSpec.containers },
    );
  },

  async 'a validating policy sees the mutated object'(t) {
    await mutating(t, { mutations: [setting('b', 'object.data.a')] });
    await policy(t, { validations: ['object.data.b == "good"'] });
    for (const a of ['good', 'bad']) await offer(t, { a });
  },

  async 'a changed policy takes effect, and a deleted binding ends it'(t) {
    const name = await mutating(t, { mutations: [setting('edition', '"first"')] });
    const edition = async () => (await t.quietly.post(`${core(t, 'configmaps')}?dryRun=All`, configMap('one'))).body.data.edition;
    await t.patch(
      `${POLICIES}/${name}`,
      'merge',
      { spec: { mutations: [setting('edition', '"second"')] } },
      { pick: (body) => body.metadata.generation },
    );
    await t.eventually('the change is in force', async () => (await edition()) === 'second');
    await t.delete(`${BINDINGS}/${name}-0`);
    await t.eventually('the policy is out of force', async () => (await edition()) === undefined);
  },

  async 'naming a kind of parameter needs the right to read all of that kind'(t) {
    const rbac = '/apis/rbac.authorization.k8s.io/v1';
    const metadata = { name: t.ns };
    succeeded(
      await t.quietly.post(`${rbac}/clusterroles`, {
        metadata,
        rules: [{ apiGroups: ['admissionregistration.k8s.io'], resources: ['*'], verbs: ['create'] }],
      }),
    );
    succeeded(
      await t.quietly.post(`${rbac}/clusterrolebindings`, {
        metadata,
        roleRef: { kind: 'ClusterRole', name: t.ns },
        subjects: [{ kind: 'User', name: 'author' }],
      }),
    );
    const author = t.as({ user: 'author' });
    const spec = { reinvocationPolicy: 'Never', matchConstraints: { resourceRules: onPods }, mutations: [applying('Object{}')] };
    await t.eventually(
      'the role applies',
      async () => (await author.quietly.post(`${POLICIES}?dryRun=All`, { metadata, spec })).status === 201,
    );
    await author.post(`${POLICIES}?dryRun=All`, { metadata, spec: { ...spec, paramKind: BY_CONFIG_MAP } });
  },
};
