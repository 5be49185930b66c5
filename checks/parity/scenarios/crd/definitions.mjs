// The CustomResourceDefinition itself: defaults, validation, structural schemas, names and conditions.
import {
  boolean,
  CRDS,
  casesFrom,
  definition,
  embedded,
  gone,
  groupOf,
  install,
  integer,
  intOrString,
  keyedList,
  list,
  map,
  object,
  open,
  propose,
  recordStatus,
  schemaCases,
  served,
  set,
  string,
  succeeded,
  version,
} from './_custom.mjs';

export const concurrency = 6;

const ESTABLISHED = { NamesAccepted: 'True', Established: 'True' };
const APPROVAL = 'api-approved.kubernetes.io';
const column = (more) => ({ additionalPrinterColumns: [{ name: 'Size', type: 'integer', jsonPath: '.spec.size', ...more }] });
const scale = (more) => ({ subresources: { scale: { specReplicasPath: '.spec.n', statusReplicasPath: '.status.n', ...more } } });
const selectable = (...paths) => ({
  spec: object({ color: string(), size: integer(), tags: list(string()) }),
  selectableFields: paths.map((jsonPath) => ({ jsonPath })),
});
const hook = (clientConfig, conversionReviewVersions = ['v1']) => ({
  conversion: { strategy: 'Webhook', webhook: { clientConfig, conversionReviewVersions } },
});

/** Each row lists options for `definition`. */
const definitionCases = casesFrom(
  {
    'the group must be a domain with a dot': [{ group: 'nodot' }, { group: 'Upper.example.com' }, { group: 'a.b' }],
    'the scope must be Namespaced or Cluster': [{ scope: 'Global' }, { scope: '' }, { scope: 'Cluster' }],
    'resource names must be lower-case labels': [
      { names: { singular: 'Widget' } },
      { names: { shortNames: ['ok', 'not_ok'] } },
      { names: { categories: ['9lives'] } },
    ],
    'the kind is required and differs from the list kind': [
      { names: { kind: '' } },
      { names: { listKind: 'Widget' } },
      { names: { kind: 'My Widget', singular: 'widget' } },
    ],
    'exactly one version is stored': [
      { versions: [version('v2')] },
      { versions: [version('v1'), version('v2', { storage: true })] },
      { versions: [] },
    ],
    'version names are unique labels of any form': [
      { versions: [version('v1'), version('v1', { storage: false })] },
      { versions: [version('v1'), version('v1.1')] },
      { versions: [version('v1'), version('nightly')] },
    ],
    'every version needs a schema': [{ versions: [version('v1'), version('v2', { schema: undefined })] }, { schema: {} }],
    'errors name the version only when the schemas differ': [
      { versions: [version('v1', { spec: {} }), version('v2', { spec: {} })] },
      { versions: [version('v1'), version('v2', { spec: {} })] },
    ],
    'a deprecation warning needs a deprecated version and printable text': [
      { deprecationWarning: 'old' },
      { deprecated: true, deprecationWarning: 'bell\u0007' },
      { deprecated: true, deprecationWarning: 'old' },
    ],
    'printer columns need a name, a known type and format, and a path from the root': [
      column({ name: '' }),
      column({ type: 'object' }),
      column({ format: 'roman' }),
      column({ jsonPath: 'spec.size' }),
      column({ format: 'int64' }),
    ],
    'scale paths must lie under spec and status': [
      scale({ specReplicasPath: '.status.n' }),
      scale({ statusReplicasPath: '' }),
      scale({ labelSelectorPath: '.metadata.name' }),
      scale({ labelSelectorPath: '.spec.selector' }),
    ],
    'selectable fields must be distinct declared scalars outside metadata': [
      selectable('.spec.absent'),
      selectable('.spec.tags'),
      selectable('.spec.color', '.spec.color'),
      selectable('.metadata.name'),
      selectable('.spec.color', '.spec.size'),
    ],
    'a conversion webhook needs an https address and a known review version': [
      { conversion: { strategy: 'Webhook' } },
      hook({ url: 'http://localhost/convert' }),
      hook({}),
      hook({ service: { namespace: 'a', name: 'b' } }, ['v9']),
      { conversion: { ...hook({ service: { namespace: 'a', name: 'b' } }).conversion, strategy: 'None' } },
    ],
    'the root of a schema must be a plain object': [
      { root: string() },
      { root: { properties: { a: string() } } },
      { root: object({}, { nullable: true }) },
      { root: open() },
    ],
    'root metadata may constrain only name and generateName': [
      { root: object({ metadata: object({ labels: map(string()) }) }) },
      { root: object({ metadata: object({ name: string({ default: 'x' }) }) }) },
      { root: object({ metadata: object({ name: string({ maxLength: 5 }), generateName: string() }) }) },
      { root: object({ kind: integer() }) },
    ],
    'the status subresource forbids junctors at the root': [
      { root: object({ spec: open() }, { anyOf: [{ required: ['spec'] }] }), subresources: { status: {} } },
      { root: object({ spec: open() }, { anyOf: [{ required: ['spec'] }] }) },
    ],
    'protected groups need an approval annotation': [
      { group: 'things.k8s.io' },
      { group: 'things.kubernetes.io', annotations: { [APPROVAL]: 'sure' } },
      { group: 'things.x-k8s.io' },
    ],
  },
  async (t, variants) => {
    for (const options of variants) await propose(t, definition(t, options));
  },
);

const structuralCases = schemaCases({
  'every node of a schema needs a known type': [object({ a: {} }), list({}), map({}), { type: 'null' }, { type: 'text' }],
  'an array needs one schema for its items': [{ type: 'array' }, list([string(), integer()])],
  'properties and additionalProperties exclude each other': [
    object({ a: string() }, { additionalProperties: string() }),
    object({ a: string() }, { additionalProperties: false }),
    object({ a: string() }, { additionalProperties: true }),
  ],
  'references and other unsupported keywords are refused': [
    open({ $ref: '#/definitions/a' }),
    open({ definitions: { a: string() } }),
    open({ patternProperties: { '^a': string() } }),
    open({ id: 'a' }),
    list(string(), { uniqueItems: true }),
  ],
  'junctors may not declare types, defaults or descriptions': [
    string({ anyOf: [{ type: 'string' }] }),
    string({ allOf: [{ description: 'a' }] }),
    string({ not: { nullable: true } }),
    string({ oneOf: [{ default: 'a' }] }),
    string({ anyOf: [{ minLength: 1 }] }),
  ],
  'int-or-string allows only its own anyOf': [
    intOrString({ anyOf: [integer(), string()] }),
    intOrString({ anyOf: [string(), integer()] }),
    intOrString({ 'x-kubernetes-preserve-unknown-fields': true }),
  ],
  'preserve-unknown-fields must be true and excuses a missing type': [
    open({ 'x-kubernetes-preserve-unknown-fields': false }),
    { 'x-kubernetes-preserve-unknown-fields': true },
  ],
  'an embedded resource must be an object with properties or open content': [
    embedded({ type: 'string' }),
    { type: 'object', 'x-kubernetes-embedded-resource': true },
    embedded({ properties: { apiVersion: integer() } }),
    embedded(),
  ],
  'patterns are RE2, without look-ahead or back-references': ['^(?=a)', '(a)\\1', '[', '(?i)^\\pL+\\z'].map((pattern) =>
    string({ pattern }),
  ),
  'a default must satisfy its own schema': [
    integer({ default: 'one' }),
    integer({ minimum: 5, default: 1 }),
    object({ a: string() }, { required: ['a'], default: {} }),
  ],
  'a default may not hold fields that would be pruned': [
    object({ a: string() }, { default: { b: 'x' } }),
    open({ default: { b: 'x' } }),
  ],
  'list and map types must be known and sit on the right node': [
    list(string(), { 'x-kubernetes-list-type': 'bag' }),
    string({ 'x-kubernetes-list-type': 'set' }),
    open({ 'x-kubernetes-map-type': 'loose' }),
    list(string(), { 'x-kubernetes-map-type': 'atomic' }),
  ],
  'the items of a set must be scalar or atomic': [
    set(object({ a: string() })),
    set(object({ a: string() }, { 'x-kubernetes-map-type': 'atomic' })),
    set(string({ nullable: true })),
  ],
  'the keys of a map list must be required or defaulted scalars': [
    keyedList([], { a: string() }),
    keyedList(['b'], { a: string() }),
    keyedList(['a'], { a: open() }),
    keyedList(['a'], {}, { items: object({ a: string() }) }),
    keyedList(['a'], { a: boolean({ default: true }) }),
  ],
});

export default {
  ...definitionCases,
  ...structuralCases,

  async 'creation fills in names, conversion and stored versions, and ignores a sent status'(t) {
    const crd = definition(t);
    await t.post(CRDS, { ...crd, status: { acceptedNames: { plural: 'mine', kind: 'Mine' }, storedVersions: ['v0'] } });
    await recordStatus(t, crd.metadata.name, ESTABLISHED);
  },

  async 'a conversion service gets port 443'(t) {
    const crd = definition(t, hook({ service: { namespace: t.ns, name: 'absent' } }));
    await t.post(`${CRDS}?dryRun=All`, crd, { pick: ({ spec }) => spec.conversion });
  },

  async 'the name must be the plural and the group'(t) {
    await propose(t, { ...definition(t), metadata: { name: `gadgets.${groupOf(t)}` } });
  },

  async 'preserveUnknownFields cannot be switched on for the whole definition'(t) {
    const crd = definition(t);
    await propose(t, { ...crd, spec: { ...crd.spec, preserveUnknownFields: true } });
  },

  async 'unknown schema keywords are dropped with a warning and unknown formats are kept'(t) {
    const crd = definition(t, {
      spec: object({ a: string({ readOnly: true, const: 'x', title: 'A', example: 'x' }), b: string({ format: 'colour' }) }),
    });
    await t.post(`${CRDS}?dryRun=All`, crd, {
      pick: ({ spec }) => spec.versions[0].schema,
      says: ['readOnly', 'const', 'colour'],
    });
  },

  async 'scope and kind are frozen once established, short names are not'(t) {
    const { crdPath } = await install(t);
    await recordStatus(t, `widgets.${groupOf(t)}`, ESTABLISHED);
    await t.patch(crdPath, 'merge', { spec: { scope: 'Cluster' } });
    await t.patch(crdPath, 'merge', { spec: { names: { kind: 'Gadget' } } });
    await t.patch(crdPath, 'merge', { spec: { names: { shortNames: ['wd'] } } }, { pick: ({ metadata }) => metadata.generation });
    t.record('accepted', (await served(t, crdPath, ({ status }) => status.acceptedNames.shortNames)).status.acceptedNames);
  },

  async 'an update of a definition needs a resource version'(t) {
    const { crdPath } = await install(t);
    await t.put(crdPath, definition(t));
  },

  async 'a second definition with the same kind is not established'(t) {
    await install(t);
    const rival = definition(t, { names: { plural: 'gadgets', singular: 'gadget', listKind: 'GadgetList' } });
    succeeded(await t.quietly.post(CRDS, rival));
    await recordStatus(t, rival.metadata.name, { NamesAccepted: 'False' });
    await t.get(`/apis/${groupOf(t)}/v1/namespaces/${t.ns}/gadgets`);
  },

  async 'a short name may not be the plural of another definition in the group'(t) {
    await install(t);
    await served(t, `/apis/${groupOf(t)}/v1`);
    const rival = definition(t, { names: { plural: 'gadgets', kind: 'Gadget', shortNames: ['gd', 'widgets'] } });
    succeeded(await t.quietly.post(CRDS, rival));
    await recordStatus(t, rival.metadata.name, { NamesAccepted: 'False' });
  },

  async 'a name conflict ends when the first definition is deleted'(t) {
    const { crdPath } = await install(t);
    const rival = definition(t, { names: { plural: 'gadgets', singular: 'widget', kind: 'Gadget' } });
    succeeded(await t.quietly.post(CRDS, rival));
    await recordStatus(t, rival.metadata.name, { NamesAccepted: 'False' });
    await t.quietly.delete(crdPath);
    await gone(t, crdPath);
    await recordStatus(t, rival.metadata.name, ESTABLISHED);
  },

  async 'an established definition keeps serving after it asks for a taken name'(t) {
    await install(t, { names: { shortNames: ['taken'] } });
    const gadgets = await install(t, { names: { plural: 'gadgets', kind: 'Gadget', shortNames: ['gd'] } });
    succeeded(await t.quietly.patch(gadgets.crdPath, 'merge', { spec: { names: { shortNames: ['taken'] } } }));
    await recordStatus(t, `gadgets.${groupOf(t)}`, { NamesAccepted: 'False' });
    await served(t, gadgets.path);
    await t.get(gadgets.path);
  },

  async 'the approval annotation decides the policy condition'(t) {
    for (const [plural, kind, approval, status] of [
      ['ayes', 'Aye', 'https://example.com/pull/1', 'True'],
      ['nays', 'Nay', 'unapproved, a trial', 'False'],
    ]) {
      const crd = definition(t, { group: `${t.ns}.k8s.io`, names: { plural, kind }, annotations: { [APPROVAL]: approval } });
      succeeded(await t.quietly.post(CRDS, crd));
      await recordStatus(t, crd.metadata.name, { ...ESTABLISHED, KubernetesAPIApprovalPolicyConformant: status });
    }
  },

  async 'a definition registers a local APIService for each version'(t) {
    const { crdPath } = await install(t, { versions: [version('v1'), version('v2beta1')] });
    for (const name of ['v1', 'v2beta1']) {
      const path = `/apis/apiregistration.k8s.io/v1/apiservices/${name}.${groupOf(t)}`;
      await served(t, path, ({ status }) => status.conditions);
      await t.get(path, { ignore: ['message'] });
    }
    await t.quietly.delete(crdPath);
    await gone(t, `/apis/apiregistration.k8s.io/v1/apiservices/v1.${groupOf(t)}`);
  },
};
