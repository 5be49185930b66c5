// ValidatingAdmissionPolicy and its bindings.
import { casesFrom, install, succeeded } from '../crd/_custom.mjs';
import { add, configMap, core, deployment, policy, REGISTRATION, rule, webhooks } from './_admission.mjs';
import { grant } from './_mock.mjs';

export const concurrency = 8;

const offer = (t, body, options) => t.post(`${core(t, 'configmaps')}?dryRun=All`, body, { pick: () => 'admitted', ...options });
const seed = async (t, resource, body) => succeeded(await t.quietly.post(core(t, resource), body));
const withData = (data) => configMap('one', data);
const BY_CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };
const UNDER_LIMIT = { paramKind: BY_CONFIG_MAP, validations: ['int(object.data.n) <= int(params.data.limit)'] };

/** Each row lists changes to an otherwise valid policy or binding. */
const validationCases = (resource, valid, table) =>
  casesFrom(table, async (t, changes) => {
    for (const change of changes)
      await t.post(`${REGISTRATION}/${resource}?dryRun=All`, { metadata: { name: t.ns }, spec: { ...valid, ...change } });
  });
const checking = (expression, more) => ({ validations: [{ expression, ...more }] });

export default {
  ...validationCases(
    'validatingadmissionpolicies',
    { matchConstraints: { resourceRules: [rule(['pods'])] }, ...checking('true') },
    {
      'a policy gets its defaults': [{}],
      'a policy needs rules and something to check': [
        { matchConstraints: undefined },
        { matchConstraints: {} },
        { validations: [] },
      ],
      'policy expressions must compile to the right type': [
        checking('object.'),
        checking('"text"'),
        checking('object.spec.flag'),
        checking('request.nothing == 1'),
        checking('params.a == 1'),
        checking('true', { messageExpression: '1' }),
        checking('true', { reason: 'Teapot' }),
      ],
      'a variable needs an identifier and sees only earlier variables': [
        { variables: [{ name: 'not-a-name', expression: '1' }] },
        {
          variables: [
            { name: 'a', expression: 'variables.b' },
            { name: 'b', expression: '1' },
          ],
        },
        { variables: [{ name: 'a', expression: '1' }], ...checking('variables.a == "text"') },
      ],
    },
  ),

  ...validationCases(
    'validatingadmissionpolicybindings',
    { policyName: 'absent', validationActions: ['Deny'] },
    {
      'a binding needs distinct actions, and not both Deny and Warn': [
        [],
        ['Deny', 'Warn'],
        ['Audit', 'Audit'],
        ['Shout'],
        ['Warn', 'Audit'],
      ].map((validationActions) => ({ validationActions })),
      'a parameter reference needs a name or a selector, and a not-found action': [
        { name: 'a' },
        { parameterNotFoundAction: 'Deny' },
        { name: 'a', selector: {}, parameterNotFoundAction: 'Allow' },
      ].map((paramRef) => ({ paramRef })),
    },
  ),

  async 'a false validation denies with its message, or else its expression'(t) {
    await policy(t, { validations: [{ expression: '"a" in object.data', message: 'a is needed' }, 'size(object.data) < 2'] });
    const says = ['a is needed', 'size(object.data) < 2', t.ns];
    for (const data of [{ a: '1' }, { b: '1' }, { a: '1', b: '1' }, { b: '1', c: '1' }]) await offer(t, withData(data), { says });
  },

  async 'the reason of a validation sets the status code'(t) {
    const reasons = ['Forbidden', 'Invalid', 'RequestEntityTooLarge', 'Unauthorized'];
    await policy(t, {
      validations: reasons.slice(0, 3).map((reason) => ({ expression: `object.data.why != "${reason}"`, reason })),
    });
    for (const why of reasons) await offer(t, withData({ why }));
  },

  async 'a message expression wins unless it errs or is blank'(t) {
    await policy(t, {
      validations: [{ expression: 'false', message: 'fixed text', messageExpression: '"" + object.data.text' }],
    });
    for (const data of [{ text: 'computed text' }, { text: '  ' }, { other: '' }])
      await offer(t, withData(data), { says: ['fixed text', 'computed text'] });
  },

  async 'Warn admits with a warning for each failure, Audit admits silently'(t) {
    const only = (mode) => ({ validationActions: [mode], matchResources: { objectSelector: { matchLabels: { mode } } } });
    await policy(
      t,
      {
        validations: [
          { expression: 'false', message: 'first gripe' },
          { expression: 'false', message: 'second gripe' },
        ],
      },
      only('Warn'),
      only('Audit'),
    );
    for (const mode of ['Warn', 'Audit'])
      await offer(t, configMap('one', {}, { labels: { mode } }), { says: ['first gripe', 'second gripe'] });
  },

  async 'a policy whose binding names another policy does nothing'(t) {
    await policy(t, { validations: ['false'] }, { policyName: 'absent' });
    await offer(t, configMap('one'));
  },

  async 'an evaluation error denies under failurePolicy Fail'(t) {
    await policy(t, { validations: [{ expression: 'object.data.absent == "x"', reason: 'Forbidden' }] });
    await offer(t, configMap('one'));
  },

  async 'failurePolicy Ignore skips the validation that errs, not the others'(t) {
    await policy(t, { failurePolicy: 'Ignore', validations: ['object.data.absent == "x"', 'object.data.a == "1"'] });
    for (const a of ['1', '2']) await offer(t, withData({ a }));
  },

  async 'oldObject is null on creation and object is null on deletion'(t) {
    await policy(t, {
      validations: [
        'oldObject == null || (object == null ? oldObject.data.a == "9" : int(object.data.a) > int(oldObject.data.a))',
      ],
    });
    const path = core(t, 'configmaps/one');
    await t.post(core(t, 'configmaps'), withData({ a: '5' }));
    await t.put(path, withData({ a: '4' }));
    await t.delete(path);
    await t.put(path, withData({ a: '9' }));
    await t.delete(path);
  },

  async 'request and namespaceObject describe the call'(t) {
    const parts = [
      'request.operation',
      'request.kind.kind',
      'request.resource.resource',
      'request.userInfo.username',
      'string(request.dryRun)',
      'namespaceObject.status.phase',
    ];
    await policy(t, { validations: [{ expression: 'false', messageExpression: parts.join(' + "/" + ') }] });
    await offer(t, configMap('one'), { says: ['CREATE/ConfigMap/configmaps/admin/true/Active'] });
  },

  async 'variables build on each other and are evaluated only when used'(t) {
    const variables = [
      { name: 'n', expression: 'int(object.data.n)' },
      { name: 'double', expression: 'variables.n * 2' },
      { name: 'unused', expression: 'object.data.absent' },
    ];
    await policy(t, {
      variables,
      validations: [{ expression: 'variables.double < 10', messageExpression: '"got " + string(variables.double)' }],
    });
    for (const n of ['4', '6']) await offer(t, withData({ n }), { says: ['got 12'] });
  },

  async 'match conditions narrow a policy'(t) {
    await policy(t, {
      matchConditions: [{ name: 'strict', expression: 'object.data.mode == "strict"' }],
      validations: [{ expression: 'false', reason: 'Forbidden' }],
    });
    for (const data of [{ mode: 'strict' }, { mode: 'lax' }, { other: '' }]) await offer(t, withData(data));
  },

  async 'resource names and exclusions narrow a binding'(t) {
    const named = (...resourceNames) => [rule(['configmaps'], ['*'], { resourceNames })];
    await policy(
      t,
      { validations: ['false'] },
      { matchResources: { resourceRules: named('a', 'b'), excludeResourceRules: named('b') } },
    );
    for (const name of ['a', 'b', 'c']) await offer(t, configMap(name));
  },

  async 'a named parameter comes from the namespace of the request and is followed as it changes'(t) {
    await seed(t, 'configmaps', configMap('limits', { limit: '5', n: '0' }));
    await policy(t, UNDER_LIMIT, { paramRef: { name: 'limits', parameterNotFoundAction: 'Deny' } });
    for (const n of ['5', '6']) await offer(t, withData({ n }));
    succeeded(await t.quietly.patch(core(t, 'configmaps/limits'), 'merge', { data: { limit: '7' } }));
    await t.eventually(
      'the new limit applies',
      async () => (await offer({ ...t, ...t.quietly }, withData({ n: '7' }))).status === 201,
    );
    await offer(t, withData({ n: '8' }));
  },

  async 'every parameter that a selector finds must pass'(t) {
    for (const [limit, use] of [
      ['9', 'yes'],
      ['5', 'yes'],
      ['1', 'no'],
    ])
      await seed(t, 'configmaps', configMap(`limit-${limit}`, { limit }, { labels: { use } }));
    await policy(t, UNDER_LIMIT, { paramRef: { selector: { matchLabels: { use: 'yes' } }, parameterNotFoundAction: 'Deny' } });
    for (const n of ['5', '6']) await offer(t, withData({ n }));
  },

  async 'parameterNotFoundAction decides about a missing parameter'(t) {
    const actions = ['Allow', 'Deny'];
    const bind = (action) => ({
      paramRef: { name: 'absent', parameterNotFoundAction: action },
      matchResources: { objectSelector: { matchLabels: { action } } },
    });
    await policy(t, UNDER_LIMIT, ...actions.map(bind));
    for (const action of actions) await offer(t, configMap('one', { n: '1' }, { labels: { action } }));
  },

  async 'params is null when the binding has no reference'(t) {
    await policy(t, { paramKind: BY_CONFIG_MAP, validations: [{ expression: 'params != null', message: 'no parameters' }] });
    await offer(t, configMap('one'), { says: ['no parameters'] });
  },

  async 'the authorizer answers for the caller'(t) {
    const writer = await grant(t, 'writer', ['create'], ['configmaps']);
    const keeper = await grant(t, 'keeper', ['create', 'bless'], ['configmaps']);
    await policy(t, {
      validations: ['authorizer.requestResource.check("bless").allowed()', 'authorizer.path("/healthz").check("get").allowed()'],
    });
    for (const caller of [writer, keeper]) await offer(caller, configMap('one'));
  },

  async 'a policy sees defaults and integers of a built-in object'(t) {
    const validations = [
      'object.spec.replicas % 2 == 1',
      'object.spec.template.spec.containers.all(c, c.imagePullPolicy == "IfNotPresent" && !has(c.command))',
    ];
    await policy(t, { rules: [rule(['deployments'])], validations });
    for (const replicas of [undefined, 2]) {
      await t.post(`/apis/apps/v1/namespaces/${t.ns}/deployments?dryRun=All`, deployment('one', replicas), {
        pick: () => 'admitted',
      });
    }
  },

  async 'a policy applies to custom resources'(t) {
    const widgets = await install(t);
    await policy(t, { rules: [rule(['widgets'])], validations: ['object.spec.?size.orValue(0) < 3'] });
    for (const spec of [{}, { size: 2.5 }, { size: 3 }]) await widgets.attempt(spec);
  },

  async 'a policy runs after mutating and before validating webhooks'(t) {
    const hooks = await webhooks(t);
    await hooks.mutating({ stamp: { answer: add('/data/stamped', 'yes') } });
    await hooks.validating({ check: {} });
    await policy(t, { validations: ['!has(object.data.stamped)'] });
    await offer(t, configMap('one'));
    hooks.recordMatches();
  },
};
