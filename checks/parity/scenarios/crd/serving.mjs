// How a custom resource is served: subresources, tables, selectors, discovery, OpenAPI, server-side apply and deletion.
import {
  AS_DISCOVERY,
  AS_TABLE,
  boolean,
  byManager,
  CRDS,
  casesFrom,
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
  openApiUrl,
  recordStatus,
  rules,
  served,
  set,
  string,
  succeeded,
  watching,
} from './_custom.mjs';

export const concurrency = 12;

const WITH_STATUS = { subresources: { status: {} } };
const WITH_SCALE = {
  subresources: {
    status: {},
    scale: { specReplicasPath: '.spec.size.wanted', statusReplicasPath: '.status.count', labelSelectorPath: '.status.selector' },
  },
};
const names = ({ items }) => items.map(({ metadata }) => metadata.name);
const columns = (...rows) => ({
  additionalPrinterColumns: rows.map(([type, jsonPath], index) => ({ name: `Column ${index}`, type, jsonPath })),
});
const cells = ({ rows }) => rows.map((row) => row.cells);
const schemaName = (t, kind) => `com.example.${t.ns}.v1.${kind}`;

/** Leaves out the documentation that a server writes for the fields that every object has. */
function withoutStandardProse({ description, properties: { apiVersion, kind, metadata, items, ...own }, ...schema }) {
  const bare = (field) => field && { ...field, description: undefined };
  return {
    ...schema,
    properties: { apiVersion: bare(apiVersion), kind: bare(kind), metadata: bare(metadata), items: bare(items), ...own },
  };
}

const PUBLISHED = object(
  {
    name: string({ description: 'What it is called.', default: 'x', maxLength: 9, ...rules('self != "y"') }),
    maybe: object({ a: string() }, { nullable: true }),
    port: intOrString(),
    free: open({ properties: { known: string() } }),
    either: object({ a: string(), b: string() }, { oneOf: [{ required: ['a'] }, { required: ['b'] }] }),
    rows: keyedList(['id'], { id: string() }),
  },
  { required: ['name', 'maybe'] },
);

/** Each row is a schema for `spec`, then `[manager, spec, query]` for each apply. */
const applyCases = casesFrom(
  {
    'apply merges a map list by key': [
      object({ rows: keyedList(['id'], { id: string(), a: integer(), b: integer() }) }),
      ['ann', { rows: [{ id: 'x', a: 1 }] }],
      [
        'bob',
        {
          rows: [
            { id: 'y', a: 2 },
            { id: 'x', b: 3 },
          ],
        },
      ],
      ['ann', {}],
    ],
    'apply merges a set by value': [
      object({ tags: set(string()) }),
      ['ann', { tags: ['a', 'b'] }],
      ['bob', { tags: ['c', 'b'] }],
      ['ann', { tags: [] }],
    ],
    'apply treats a plain list as one value': [
      object({ rows: list(integer()) }),
      ['ann', { rows: [1] }],
      ['bob', { rows: [1, 2] }],
      ['bob', { rows: [1, 2] }, '&force=true'],
    ],
    'apply splits a map among managers unless it is atomic': [
      object({ split: map(string()), whole: map(string(), { 'x-kubernetes-map-type': 'atomic' }) }),
      ['ann', { split: { a: '1' }, whole: { a: '1' } }],
      ['bob', { split: { b: '2' } }],
      ['bob', { whole: { b: '2' } }],
    ],
    'apply deduces the structure of open content': [
      open(),
      ['ann', { deep: { a: 1, rows: [1] } }],
      ['bob', { deep: { b: 2 } }],
      ['bob', { deep: { rows: [2] } }],
    ],
    'apply owns no defaults, and a released field returns to its default': [
      object({ a: integer({ default: 1 }), b: integer({ default: 2 }), c: string() }),
      ['ann', { a: 5, c: 'x' }],
      ['ann', { c: 'x' }],
    ],
    'apply completes a list key from its default': [
      object({ ports: keyedList(['port', 'protocol'], { port: integer(), protocol: string({ default: 'TCP' }) }) }),
      ['ann', { ports: [{ port: 80 }] }],
      [
        'bob',
        {
          ports: [
            { port: 80, protocol: 'TCP' },
            { port: 80, protocol: 'UDP' },
          ],
        },
      ],
    ],
    'apply refuses undeclared fields, wrong types and repeated keys': [
      object({ n: integer(), rows: keyedList(['id'], { id: string() }) }),
      ['ann', { typo: 1 }],
      ['ann', { n: 'one' }],
      ['ann', { rows: [{ id: 'a' }, { id: 'a' }] }],
    ],
    'apply knows the metadata of an embedded resource': [
      embedded(),
      ['ann', { apiVersion: 'v1', kind: 'Pod', metadata: { labels: { a: '1' }, finalizers: ['example.com/a'] } }],
      ['bob', { metadata: { labels: { b: '2' }, finalizers: ['example.com/b'] } }],
    ],
  },
  async (t, [spec, ...applies]) => {
    const widgets = await install(t, { spec });
    for (const args of applies) await widgets.apply(...args);
  },
);

export default {
  ...applyCases,

  async 'a custom resource is created, listed, replaced and deleted'(t) {
    const widgets = await install(t, { names: { listKind: 'WidgetShelf' } });
    await t.get(widgets.path);
    const { body } = await widgets.create({ a: 1 });
    await served(t, widgets.path, ({ items }) => items.length === 1);
    await t.get(`${widgets.root}/widgets`);
    await t.put(widgets.one, widgets.make({ a: 2 }));
    await t.put(widgets.one, { ...body, spec: { a: 2 } });
    await t.delete(widgets.one);
    await t.put(widgets.one, body);
  },

  async 'a cluster-scoped resource drops its namespace and has no namespaced path'(t) {
    const widgets = await install(t, { scope: 'Cluster' });
    await widgets.create({}, { metadata: { namespace: t.ns } });
    await t.get(`${widgets.root}/namespaces/${t.ns}/widgets/one`);
  },

  async 'JSON patch works, strategic merge patch and protobuf do not'(t) {
    const widgets = await install(t);
    await widgets.seed({ rows: [1] });
    await t.patch(widgets.one, 'json', [{ op: 'add', path: '/spec/rows/0', value: 0 }]);
    await t.patch(widgets.one, 'strategic', { spec: { a: 1 } });
    await t.get(widgets.one, { send: { accept: 'application/vnd.kubernetes.protobuf' }, pick: () => 'served' });
    await t.get(widgets.one, { send: { accept: 'application/vnd.kubernetes.protobuf, application/json' } });
  },

  async 'without the subresource, status is an ordinary field that moves the generation'(t) {
    const widgets = await install(t);
    await widgets.create({}, { status: { a: 1 } });
    await t.patch(widgets.one, 'merge', { status: { a: 2 } });
    await t.patch(widgets.one, 'merge', { metadata: { labels: { a: 'b' } } });
    await t.get(`${widgets.one}/status`);
    await t.get(`${widgets.one}/scale`);
  },

  async 'with the subresource, status is written only there and nothing else is'(t) {
    const widgets = await install(t, WITH_STATUS);
    await widgets.create({ a: 1 }, { status: { a: 1 } });
    await t.patch(`${widgets.one}/status`, 'merge', { metadata: { labels: { a: 'b' } }, spec: { a: 2 }, status: { a: 2 } });
    await t.patch(widgets.one, 'merge', { spec: { a: 3 }, status: { a: 3 } });
    await t.delete(`${widgets.one}/status`);
  },

  async 'status is validated, pruned and defaulted'(t) {
    const status = object({ n: integer({ minimum: 0 }), phase: string({ default: 'New' }) }, { default: {} });
    const widgets = await install(t, { root: object({ spec: open(), status }), ...WITH_STATUS });
    await widgets.create({});
    await t.patch(`${widgets.one}/status`, 'merge', { status: { n: -1 } });
    await t.patch(`${widgets.one}/status`, 'merge', { status: { n: 1, typo: 1 } });
  },

  async 'a write that changes nothing after pruning keeps the version'(t) {
    const widgets = await install(t, { spec: object({ a: integer() }) });
    const before = await widgets.seed({ a: 1 });
    const { body: after } = await widgets.change({ a: 1, typo: 2 });
    t.record('the version is the same', before.metadata.resourceVersion === after.metadata.resourceVersion);
  },

  async 'scale reads and writes the declared paths'(t) {
    const widgets = await install(t, WITH_SCALE);
    await widgets.seed({ size: { wanted: 2 } });
    await t.quietly.patch(`${widgets.one}/status`, 'merge', { status: { count: 1, selector: 'app=one' } });
    const { body: scale } = await t.get(`${widgets.one}/scale`);
    await t.put(`${widgets.one}/scale`, { ...scale, spec: { replicas: 0 }, status: { replicas: 9 } });
    await t.put(`${widgets.one}/scale`, { ...scale, spec: { replicas: 4 } });
    await t.get(widgets.one);
  },

  async 'scale cannot read a missing replica count but can set it'(t) {
    const widgets = await install(t, WITH_SCALE);
    await widgets.seed({});
    await t.get(`${widgets.one}/scale`);
    await t.patch(`${widgets.one}/scale`, 'merge', { spec: { replicas: 3 } });
    await t.get(widgets.one);
  },

  async 'a scalable resource needs a non-negative 32-bit replica count'(t) {
    const widgets = await install(t, WITH_SCALE);
    for (const wanted of [-1, 'two', 2 ** 31]) await widgets.attempt({ size: { wanted } });
    await widgets.seed({ size: { wanted: 1 } });
    await t.patch(`${widgets.one}/scale`, 'merge', { spec: { replicas: -2 } });
  },

  async 'the status and scale subresources have their own managers'(t) {
    const widgets = await install(t, WITH_SCALE);
    await widgets.apply('ann', { size: { wanted: 1 } });
    const owners = { managedFields: true, pick: byManager };
    await t.patch(
      `${widgets.one}/status?fieldManager=ann`,
      'apply',
      widgets.make({ ignored: 1 }, { status: { count: 1 } }),
      owners,
    );
    await t.quietly.patch(`${widgets.one}/scale?fieldManager=scaler`, 'merge', { spec: { replicas: 4 } });
    await t.get(widgets.one, owners);
    await widgets.apply('ann', { size: { wanted: 1 } });
  },

  async 'a table has an age column only when no columns are declared'(t) {
    const declared = {
      additionalPrinterColumns: [
        { name: 'Size', type: 'integer', format: 'int32', priority: 1, description: 'How big.', jsonPath: '.spec.n' },
      ],
    };
    for (const options of [{}, { names: { plural: 'gadgets', kind: 'Gadget' }, ...declared }]) {
      const things = await install(t, options);
      await things.seed({ n: 3 });
      const pick = ({ columnDefinitions, rows: [row] }) => ({
        columnDefinitions,
        cells: row.cells.map((cell) => typeof cell),
        object: row.object,
      });
      await t.get(things.one, { send: AS_TABLE, pick, ignore: ['description'] });
    }
  },

  async 'a cell is cast to the type of its column, or null'(t) {
    const widgets = await install(
      t,
      columns(
        ['integer', '.spec.whole'],
        ['integer', '.spec.part'],
        ['number', '.spec.part'],
        ['boolean', '.spec.flag'],
        ['integer', '.spec.text'],
        ['boolean', '.spec.text'],
        ['string', '.spec.absent'],
        ['date', '.spec.text'],
      ),
    );
    await widgets.seed({ whole: 3, part: 2.75, flag: false, text: 'abc' });
    await t.get(widgets.one, { send: AS_TABLE, pick: cells });
  },

  async 'a string column shows other values as JSON'(t) {
    const widgets = await install(t, columns(...['n', 'flag', 'rows', 'inner'].map((field) => ['string', `.spec.${field}`])));
    await widgets.seed({ n: 3, flag: true, rows: ['a', 'b'], inner: { z: 1, a: 'x' } });
    await t.get(widgets.one, { send: AS_TABLE, pick: cells });
  },

  async 'column paths filter, index and escape, and show the first match'(t) {
    const paths = [
      '.spec.rows[?(@.type=="Ready")].status',
      '.spec.rows[?(@.n>1)].type',
      ".spec.rows[?(@.type!='Synced')].n",
      '.spec.rows[*].type',
      '.spec.rows[-1:].type',
      '.spec.rows[5].type',
      '.spec..status',
      '.metadata.labels.example\\.com/tier',
    ];
    const widgets = await install(t, columns(...paths.map((path) => ['string', path])));
    const rows = [
      { type: 'Synced', status: 'False', n: 1 },
      { type: 'Ready', status: 'True', n: 2 },
    ];
    await widgets.seed({ rows }, { metadata: { labels: { 'example.com/tier': 'gold' } } });
    await t.get(widgets.one, { send: AS_TABLE, pick: cells });
  },

  async 'lists select on declared fields only'(t) {
    const selectableFields = ['color', 'size', 'on'].map((field) => ({ jsonPath: `.spec.${field}` }));
    const widgets = await install(t, {
      spec: object({ color: string(), size: integer(), on: boolean(), other: string() }),
      selectableFields,
    });
    const specs = { a: { color: 'red', size: 1, on: true }, b: { color: 'blue', size: 1, on: false }, c: {} };
    for (const [name, spec] of Object.entries(specs)) await widgets.seed(spec, { metadata: { name } });
    for (const selector of [
      'spec.color=red',
      'spec.color!=red',
      'spec.color=',
      'spec.size=1,spec.on=false',
      'metadata.name=c',
      'spec.other=x',
    ]) {
      await t.get(`${widgets.path}?fieldSelector=${encodeURIComponent(selector)}`, { pick: names });
    }
  },

  async 'a watch on a selectable field sees objects enter and leave'(t) {
    const widgets = await install(t, { spec: object({ color: string() }), selectableFields: [{ jsonPath: '.spec.color' }] });
    const { metadata } = await widgets.seed({ color: 'blue' });
    const watch = await watching(
      t,
      `${widgets.path}?watch=1&fieldSelector=spec.color%3Dred&resourceVersion=${metadata.resourceVersion}`,
    );
    for (const color of ['red', 'green']) {
      await t.quietly.patch(widgets.one, 'merge', { spec: { color } });
      t.record(`after turning ${color}`, await watch.next());
    }
  },

  async 'discovery lists names, categories, verbs and subresources'(t) {
    const widgets = await install(t, { names: { shortNames: ['wd', 'w'], categories: ['all', 'toys'] }, ...WITH_SCALE });
    await served(t, widgets.root);
    await t.get(widgets.root);
    await served(t, `/apis/${groupOf(t)}`);
    await t.get(`/apis/${groupOf(t)}`);
    const mine = ({ items }) => items.find(({ metadata, versions }) => metadata.name === groupOf(t) && versions[0].resources);
    t.record('aggregated', mine(await served(t, '/apis', mine, { send: AS_DISCOVERY })));
  },

  async 'OpenAPI v3 publishes the whole schema'(t) {
    await install(t, { spec: PUBLISHED, selectableFields: [{ jsonPath: '.spec.name' }] });
    const { components } = await served(t, `/openapi/v3/apis/${groupOf(t)}/v1`);
    for (const kind of ['Widget', 'WidgetList']) t.record(kind, withoutStandardProse(components.schemas[schemaName(t, kind)]));
  },

  async 'OpenAPI v3 publishes the operations that kubectl looks for'(t) {
    await install(t, WITH_SCALE);
    const { paths } = await served(t, await openApiUrl(t, `apis/${groupOf(t)}/v1`));
    const outline = ({ parameters = [], requestBody, ...operation }) => ({
      action: operation['x-kubernetes-action'],
      kind: operation['x-kubernetes-group-version-kind'],
      accepts: Object.keys(requestBody?.content ?? {}).sort(),
      validatesFields: parameters.some(({ name }) => name === 'fieldValidation'),
    });
    for (const path of Object.keys(paths).sort()) {
      const { parameters, ...operations } = paths[path];
      t.record(path, {
        path,
        ...Object.fromEntries(Object.entries(operations).map(([verb, operation]) => [verb, outline(operation)])),
      });
    }
  },

  async 'OpenAPI v2 leaves out what it cannot express'(t) {
    await install(t, { spec: PUBLISHED });
    const { definitions } = await served(t, '/openapi/v2', (document) => document.definitions[schemaName(t, 'Widget')]);
    t.record('Widget', withoutStandardProse(definitions[schemaName(t, 'Widget')]));
  },

  async 'deleting a definition deletes its objects and ends watches'(t) {
    const widgets = await install(t);
    const { metadata } = await widgets.seed({});
    const watch = await watching(t, `${widgets.path}?watch=1&resourceVersion=${metadata.resourceVersion}`);
    await t.delete(widgets.crdPath, {
      pick: (crd) => ({ metadata: crd.metadata, last: crd.status.conditions.at(-1) }),
      ignore: ['message'],
    });
    t.record('event', await watch.next(30_000));
    t.record('end', await watch.next(30_000));
    for (const path of [widgets.crdPath, widgets.path, widgets.root, `/apis/${groupOf(t)}`]) await gone(t, path);
    await t.get((await install(t)).path, { pick: names });
  },

  async 'a finalizer on an object holds its definition, which then refuses creations'(t) {
    const widgets = await install(t);
    await widgets.seed({}, { metadata: { finalizers: ['example.com/hold'] } });
    succeeded(await t.quietly.delete(widgets.crdPath));
    await served(t, widgets.one, ({ metadata }) => metadata.deletionTimestamp);
    await recordStatus(t, widgets.crdPath.slice(CRDS.length + 1), { Terminating: 'True' });
    await widgets.create({}, { metadata: { name: 'late' } });
    await t.patch(widgets.one, 'merge', { metadata: { finalizers: null } });
    await gone(t, widgets.crdPath);
  },

  async 'changing a schema ends open watches'(t) {
    const widgets = await install(t);
    const watch = await watching(t, `${widgets.path}?watch=1`);
    await widgets.redefine({ spec: object({ a: string() }) });
    t.record('end', await watch.next(30_000));
  },
};
