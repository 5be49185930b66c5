// Builds and installs CustomResourceDefinitions. Each case owns one API group, so cases can run side by side.
export const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
export const AS_TABLE = { accept: 'application/json;as=Table;v=v1;g=meta.k8s.io' };
export const AS_DISCOVERY = { accept: 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList' };

const scalar = (type) => (more) => ({ type, ...more });
export const [string, integer, number, boolean] = ['string', 'integer', 'number', 'boolean'].map(scalar);
export const object = (properties, more) => ({ type: 'object', properties, ...more });
export const map = (additionalProperties, more) => ({ type: 'object', additionalProperties, ...more });
export const list = (items, more) => ({ type: 'array', items, ...more });
export const set = (items, more) => list(items, { 'x-kubernetes-list-type': 'set', ...more });
export const keyedList = (keys, properties, more) =>
  list(object(properties, { required: keys.filter((key) => properties[key]?.default === undefined) }), {
    'x-kubernetes-list-type': 'map',
    'x-kubernetes-list-map-keys': keys,
    ...more,
  });
export const open = (more) => ({ type: 'object', 'x-kubernetes-preserve-unknown-fields': true, ...more });
export const embedded = (more) => open({ 'x-kubernetes-embedded-resource': true, ...more });
export const intOrString = (more) => ({ 'x-kubernetes-int-or-string': true, ...more });
export const rules = (...all) => ({
  'x-kubernetes-validations': all.map((rule) => (typeof rule === 'string' ? { rule } : rule)),
});

export const groupOf = (t) => `${t.ns}.example.com`;

/** One entry of `spec.versions`; v1 is the stored one. `root` replaces the whole schema, `spec` only that field. */
export function version(name, { spec = open(), root = object({ spec, status: open() }), ...more } = {}) {
  return { name, served: true, storage: name === 'v1', schema: { openAPIV3Schema: root }, ...more };
}

/** A definition of namespaced Widgets. Options that are not named here go to its only version. */
export function definition(
  t,
  { group = groupOf(t), scope = 'Namespaced', names, annotations, conversion, versions, ...only } = {},
) {
  const allNames = { plural: 'widgets', kind: 'Widget', ...names };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${allNames.plural}.${group}`, annotations },
    spec: { group, scope, names: allNames, conversion, versions: versions ?? [version('v1', only)] },
  };
}

/** Throws unless a set-up request worked, so that a broken set-up never passes for agreement. */
export function succeeded(reply) {
  const { status, body } = reply;
  if (status < 300) return body;
  throw new Error(
    `set-up failed with ${status} at [${body.details?.causes?.map(({ field }) => field) ?? ''}]: ${`${body.message ?? body}`.slice(0, 400)}`,
  );
}

/** Repeats a GET until it works and its body passes `check`, and returns the body. */
export function served(t, path, check = () => true, options = {}) {
  return t.eventually(
    `${path} is served as expected`,
    async () => {
      const { status, body } = await t.quietly.get(path, options);
      return status === 200 && check(body) && body;
    },
    40_000,
  );
}

/** Waits until the OpenAPI v3 index, which is JSON under another content type, lists `name`, and returns its URL. */
export function openApiUrl(t, name) {
  const listed = async () => JSON.parse((await t.quietly.get('/openapi/v3')).bytes).paths[name]?.serverRelativeURL;
  return t.eventually(`the OpenAPI index lists ${name}`, listed, 90_000);
}

export const gone = (t, path) => t.eventually(`${path} is gone`, async () => (await t.quietly.get(path)).status === 404, 40_000);

/** Opens a watch; a server may answer 429 while it warms up a new resource. */
export function watching(t, path) {
  return t.eventually(`${path} can be watched`, async () => {
    const watch = await t.watch(path);
    return watch.status === 200 && watch;
  });
}

/** Waits until the conditions have the `wanted` statuses, and records the definition's status without its prose. */
export async function recordStatus(t, name, wanted) {
  const holds = ({ status }) =>
    Object.entries(wanted).every(([type, value]) => status.conditions?.some((c) => c.type === type && c.status === value));
  const { status } = await served(t, `${CRDS}/${name}`, holds);
  const conditions = Object.fromEntries(status.conditions.map(({ type, status, reason }) => [type, { status, reason }]));
  t.record(`status of ${name}`, { ...status, conditions });
}

/** Asks for a dry run of a definition and records whether it is accepted, or which fields are refused. */
export const propose = (t, crd) => t.post(`${CRDS}?dryRun=All`, crd, { pick: () => 'accepted' });

/** Installs a definition and returns the verbs of its first version; `.at(name)` gives those of another. */
export async function install(t, options) {
  const crd = definition(t, options);
  const { group, scope, names, versions } = crd.spec;
  const crdPath = `${CRDS}/${crd.metadata.name}`;
  let revision = 0;

  function at(name, tester = t) {
    const root = `/apis/${group}/${name}`;
    const path = `${root}${scope === 'Namespaced' ? `/namespaces/${t.ns}` : ''}/${names.plural}`;
    const make = (spec, { metadata, ...more } = {}) => ({
      apiVersion: `${group}/${name}`,
      kind: names.kind,
      metadata: { name: 'one', ...metadata },
      spec,
      ...more,
    });
    return {
      at,
      root,
      path,
      crdPath,
      make,
      redefine,
      one: `${path}/one`,
      /** Creates an object, called "one" unless `more.metadata` says otherwise, and records nothing. */
      seed: async (spec, more) => succeeded(await t.quietly.post(path, make(spec, more))),
      create: (spec, more, observing) => tester.post(path, make(spec, more), observing),
      /** Records a dry run of a creation: the spec that would be stored, or the refusal. */
      attempt: (spec, observing) => tester.post(`${path}?dryRun=All`, make(spec), { pick: (body) => body.spec, ...observing }),
      /** Records a merge patch of the spec of "one". */
      change: (spec, observing) => tester.patch(`${path}/one`, 'merge', { spec }, observing),
      apply: (manager, spec, query = '') =>
        tester.patch(`${path}/one?fieldManager=${manager}${query}`, 'apply', make(spec), {
          managedFields: true,
          pick: byManager,
        }),
    };
  }

  /** Replaces the versions. A printer column marks the revision, which tells when the server has switched. */
  async function redefine({ versions: next, ...only }) {
    const column = { name: `Revision ${++revision}`, type: 'string', jsonPath: '.metadata.name' };
    const marked = (next ?? [version('v1', only)]).map((entry) => ({ ...entry, additionalPrinterColumns: [column] }));
    succeeded(await t.quietly.patch(crdPath, 'merge', { spec: { versions: marked } }));
    const shows = (table) => table.columnDefinitions.some(({ name }) => name === column.name);
    await allServed(marked, shows, { send: AS_TABLE });
  }

  async function allServed(entries, check, listing) {
    for (const entry of entries) if (entry.served) await served(t, at(entry.name).path, check, listing);
  }

  const first = at(versions[0].name);
  succeeded(await t.quietly.post(CRDS, crd));
  await allServed(versions);
  // The reference may restart a resource just after it appears, failing a creation in flight. An empty one meets it first.
  await t.eventually('creations are heard', async () => (await t.quietly.post(first.path, {})).status < 500);
  await allServed(versions);
  return first;
}

/** The order of managedFields follows the clock, so it is sorted by manager before it is compared. */
export function byManager(body) {
  const key = ({ manager, operation, subresource }) => `${manager} ${operation} ${subresource}`;
  const managedFields = body.metadata.managedFields?.toSorted((a, b) => key(a).localeCompare(key(b)));
  return { ...body, metadata: { ...body.metadata, managedFields } };
}

/** Turns `{name: row}` into cases. */
export const casesFrom = (table, run) =>
  Object.fromEntries(Object.entries(table).map(([name, row]) => [name, (t) => run(t, row)]));

/** Cases from `{name: [schema, ...values]}`: each value is offered as `spec.value`. */
export const valueCases = (table) =>
  casesFrom(table, async (t, [schema, ...values]) => {
    const widgets = await install(t, { spec: object({ value: schema }) });
    for (const value of values) await widgets.attempt({ value });
  });

/** Cases from `{name: [...schemas]}`: each schema is offered as that of `spec`. */
export const schemaCases = (table) =>
  casesFrom(table, async (t, schemas) => {
    for (const spec of schemas) await propose(t, definition(t, { spec }));
  });

/** Cases from `{name: [...CEL expressions]}`: records true, false or error for each. `self` is the text "oops(". */
export const expressionCases = (table) =>
  casesFrom(table, async (t, expressions) => {
    const field = (rule) => string({ maxLength: 8, ...rules({ rule, reason: 'FieldValueForbidden' }) });
    const fields = (make) => Object.fromEntries(expressions.map((rule, index) => [`e${index}`, make(rule)]));
    const widgets = await install(t, { spec: object(fields(field)) });
    const { status, body } = await t.quietly.post(widgets.path, widgets.make(fields(() => 'oops(')));
    t.record('status', status);
    for (const [index, rule] of expressions.entries()) {
      const cause = body.details?.causes?.find(({ field }) => field === `spec.e${index}`);
      t.record(rule, !cause ? true : cause.reason === 'FieldValueForbidden' ? false : 'error');
    }
  });
