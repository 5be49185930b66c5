// Sends the most awkward requests that fit the size limits, and measures how long each keeps another client waiting.
// The wait is counted in CPU time of the server's main thread, so a busy machine does not change it. Linux only.
//
//   node checks/drills/worst-cases.mjs [PATTERN]     only the cases whose name matches PATTERN
import { readFileSync } from 'node:fs';
import { connect } from '../harness/client.mjs';
import { start } from '../harness/servers.mjs';

const MAX_STALL_MS = 600;
const BODY_BYTES = 3_000_000;
const MAPS = '/api/v1/namespaces/default/configmaps';
const PODS = '/api/v1/namespaces/default/pods';
const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const THINGS = '/apis/worst.example/v1/things';
const DRY = '?dryRun=All&fieldManager=drill';
const TYPES = {
  yaml: 'application/yaml',
  json: 'application/json-patch+json',
  merge: 'application/merge-patch+json',
  strategic: 'application/strategic-merge-patch+json',
  apply: 'application/apply-patch+yaml',
};

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
/** As many items as fit into one body. */
const most = (make, bytes = BODY_BYTES) => times(Math.floor(bytes / (JSON.stringify(make(999_999)).length + 1)), make);
const keys = (value, bytes) => Object.fromEntries(most((index) => [`k${index}`, value], bytes));
const nest = (depth, core) => times(depth, () => 0).reduce((inner) => ({ a: inner }), core);
const post = (path, body, type) => ['POST', path + DRY, { body, headers: type && { 'content-type': TYPES[type] } }];
const patch = (path, type, body) => ['PATCH', path + DRY, { body, headers: { 'content-type': TYPES[type] } }];
const get = (path, headers) => ['GET', path, { headers }];

const thing = (spec, name = 'new') => ({ apiVersion: 'worst.example/v1', kind: 'Thing', metadata: { name }, spec });
const yamlThing = (text) => `apiVersion: worst.example/v1\nkind: Thing\nmetadata: {name: new}\nspec:\n  free:\n${text}`;
const pod = (container, spec, name = 'new') => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name },
  spec: { containers: [{ name: 'main', image: 'nginx', ...container }], ...spec },
});
const variable = (index) => ({ name: `V${index}` });
const rules = (...list) => ({ 'x-kubernetes-validations': list.map((rule) => ({ rule })) });
const listOf = (items, more) => ({ type: 'array', items, ...more });

function definition(group, properties) {
  const openAPIV3Schema = { type: 'object', properties: { spec: { type: 'object', properties } } };
  const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }];
  return {
    metadata: { name: `things.${group}` },
    spec: { group, scope: 'Cluster', names: { plural: 'things', kind: 'Thing' }, versions },
  };
}

const named = { type: 'object', required: ['name'], properties: { name: { type: 'string' } } };
const WIDE_PATTERN = { type: 'string', pattern: '(a|b)*a(a|b){200}$' };
const letters = (count) => times(count, () => (Math.random() < 0.5 ? 'a' : 'b')).join('');
const SCHEMA = {
  free: { 'x-kubernetes-preserve-unknown-fields': true },
  set: listOf({ type: 'integer' }, { 'x-kubernetes-list-type': 'set' }),
  keyed: listOf(named, { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] }),
  pattern: WIDE_PATTERN,
  patterns: listOf(WIDE_PATTERN),
  choices: listOf({ type: 'integer', enum: times(5000, (index) => index) }),
  defaulted: listOf({ type: 'object', properties: { text: { type: 'string', default: 'x'.repeat(10_000) } } }),
  wide: listOf({ type: 'object', properties: keys({ type: 'string' }, 100_000) }),
  lists: { type: 'object', additionalProperties: listOf({ type: 'string' }) },
  ruled: listOf({ type: 'integer', ...rules('self >= 0') }),
};
const VARIABLES = times(20_000, variable);

const CASES = {
  'a million empty objects': () => post(THINGS, thing({ free: most(() => ({})) })),
  'a million numbers': () => post(THINGS, thing({ free: most(() => 0) })),
  'many keys': () => post(THINGS, thing({ free: keys(0) })),
  'many keys, deep down': () => post(THINGS, thing({ free: nest(900, keys(0, 2_000_000)) })),
  'many unknown fields': () => post(MAPS, { metadata: { name: 'new' }, ...keys(0) }),
  'many duplicate keys': () => post(MAPS, `{${most(() => 1234).map(() => '"":0')}}`),
  'many long numbers': () =>
    post(THINGS, JSON.stringify(thing({ free: 0 })).replace(':0', `:[${times(140_000, () => '9007199254740993')}]`)),
  'one long number': () => post(THINGS, JSON.stringify(thing({ free: 0 })).replace(':0', `:${'9'.repeat(BODY_BYTES)}`)),
  'many labels': () => post(MAPS, { metadata: { name: 'new', labels: keys('') } }),
  'many data keys': () => post(MAPS, { metadata: { name: 'new' }, data: keys('') }),
  'many finalizers': () => post(MAPS, { metadata: { name: 'new', finalizers: most((index) => `a/${index}`) } }),
  'many managers': () =>
    post(MAPS, {
      metadata: {
        name: 'new',
        managedFields: most((index) => ({
          manager: `m${index}`,
          operation: 'Apply',
          apiVersion: 'v1',
          fieldsType: 'FieldsV1',
          fieldsV1: { 'f:data': {} },
        })),
      },
    }),
  'many empty containers': () => post(PODS, pod({}, { containers: most(() => ({})) })),
  'many containers': () => post(PODS, pod({}, { containers: most((index) => ({ name: `c${index}`, image: 'a' })) })),
  'many variables': () => post(PODS, pod({ env: most(variable) })),
  'a long set': () => post(THINGS, thing({ set: most((index) => index) })),
  'a long keyed list': () => post(THINGS, thing({ keyed: most(variable) })),
  'a long text for a wide pattern': () => post(THINGS, thing({ pattern: letters(BODY_BYTES) })),
  'many texts for a wide pattern': () => post(THINGS, thing({ patterns: most(() => letters(3000)) })),
  'many values for a long enum': () => post(THINGS, thing({ choices: most(() => 4999) })),
  'many items with a long default': () => post(THINGS, thing({ defaulted: most(() => ({})) })),
  'many items with many absent fields': () => post(THINGS, thing({ wide: most(() => ({})) })),
  'many mistakes under a long key': () => post(THINGS, thing({ lists: { ['k'.repeat(1_000_000)]: times(10_000, () => 0) } })),
  'many mistakes for a long enum': () => post(THINGS, thing({ choices: times(10_000, () => -1) })),
  'many items with a rule': () => post(THINGS, thing({ ruled: most(() => 0) })),
  'YAML of many keys': () => post(THINGS, yamlThing(times(200_000, (index) => `    k${index}: 0\n`).join('')), 'yaml'),
  'YAML of many items': () => post(THINGS, yamlThing(`    [${times(1_400_000, () => 0)}]`), 'yaml'),
  'YAML of many empty objects': () => post(THINGS, yamlThing(`    [${times(990_000, () => '{}')}]`), 'yaml'),
  'YAML of many pairs': () => post(THINGS, yamlThing(`    [${times(740_000, () => 'a: ')}]`), 'yaml'),
  'YAML that is indented too little': () => post(THINGS, yamlThing(`    [${times(1_400_000, () => 0)}\n,0\n,0\n]`), 'yaml'),
  'an apply of a long set': () => patch(`${THINGS}/small`, 'apply', thing({ set: most((index) => index) }, 'small')),
  'an apply of many keys': () => patch(`${THINGS}/small`, 'apply', thing({ free: keys(0) }, 'small')),
  'an apply that reverses a list': () => patch(`${PODS}/large`, 'apply', pod({ env: VARIABLES.toReversed() }, {}, 'large')),
  'a strategic patch that reverses a list': () =>
    patch(
      `${PODS}/large`,
      'strategic',
      pod({ '$setElementOrder/env': VARIABLES.toReversed(), env: VARIABLES.toReversed() }, {}, 'large'),
    ),
  'a strategic patch that deletes each item': () =>
    patch(`${PODS}/large`, 'strategic', pod({ env: VARIABLES.map((item) => ({ ...item, $patch: 'delete' })) }, {}, 'large')),
  'a strategic patch that names one item often': () =>
    patch(`${PODS}/large`, 'strategic', {
      spec: { containers: times(20_000, (index) => ({ name: 'main', env: [variable(index)] })) },
    }),
  'a JSON patch that shifts a long list': () =>
    patch(
      `${THINGS}/large`,
      'json',
      times(10_000, () => ({ op: 'add', path: '/spec/free/0', value: 1 })),
    ),
  'a JSON patch that moves a long list': () =>
    patch(
      `${THINGS}/large`,
      'json',
      times(10_000, () => ({ op: 'move', from: '/spec/free', path: '/spec/free' })),
    ),
  'a merge patch of many keys': () => patch(`${THINGS}/small`, 'merge', { spec: { free: keys(null) } }),
  'a definition with many fields': () => post(CRDS, definition('other.example', keys({ type: 'string' }))),
  'a definition with many patterns': () =>
    post(CRDS, definition('other.example', keys({ type: 'string', pattern: '(a{30}){30}' }))),
  'a definition with a huge pattern': () =>
    post(CRDS, definition('other.example', { a: { type: 'string', pattern: '[ab]{0,1000}'.repeat(600) } })),
  'a rule with many costly patterns': () => {
    const rule = times(100, (index) => `self.matches('${index}${'[ab]{0,1000}'.repeat(10)}')`).join('||');
    return post(CRDS, definition('other.example', { a: { type: 'string', maxLength: 1, ...rules(rule) } }));
  },
  'a definition with many rules': () =>
    post(
      CRDS,
      definition('other.example', { a: { type: 'integer', ...rules(...most((index) => `self > ${index}`, 1_600_000)) } }),
    ),
  'a large object as YAML': () => get(`${THINGS}/large`, { accept: TYPES.yaml }),
  'a deep object as YAML': () => get(`${THINGS}/deep`, { accept: TYPES.yaml }),
  'a deep object, indented': () => get(`${THINGS}/deep?pretty=true`),
  'a long label selector': () => get(`${MAPS}?labelSelector=${times(8000, (index) => `!k${index}`)}`),
};

const server = await start('product');
const [client, bystander] = [connect(server), connect(server)];
const cpuMs = () => Number(readFileSync(`/proc/${server.process.pid}/schedstat`, 'utf8').split(' ')[0]) / 1e6;

async function store(path, body) {
  const reply = await client.request('POST', path, { body, timeoutMs: 120_000 });
  if (reply.status !== 201) throw new Error(`${path}: ${reply.bytes}`);
}

async function measure([method, path, options]) {
  let status;
  let stallMs = 0;
  client.request(method, path, { ...options, timeoutMs: 120_000 }).then(
    (reply) => (status = reply.status),
    (error) => (status = error.message),
  );
  while (status === undefined) {
    const before = cpuMs();
    await bystander.request('GET', '/livez/ping', { timeoutMs: 120_000 });
    stallMs = Math.max(stallMs, cpuMs() - before);
    await new Promise((resolve) => setTimeout(resolve, 5));
  }
  return { status, stallMs };
}

try {
  await store(CRDS, definition('worst.example', SCHEMA));
  await store('/api/v1/namespaces/default/serviceaccounts', { metadata: { name: 'default' } });
  await store(PODS, pod({ env: VARIABLES }, {}, 'large'));
  await store(THINGS, thing({}, 'small'));
  await store(THINGS, thing({ free: times(600_000, () => 0) }, 'large'));
  await store(
    THINGS,
    thing(
      {
        free: nest(
          900,
          times(300_000, () => 0),
        ),
      },
      'deep',
    ),
  );
  await Promise.all(times(200, (index) => store(MAPS, { metadata: { name: `map-${index}`, labels: { a: 'b' } } })));
  let stalls = 0;
  for (const [name, make] of Object.entries(CASES).filter(([name]) => name.match(process.argv[2] ?? ''))) {
    const { status, stallMs } = await measure(make());
    if (stallMs > MAX_STALL_MS) stalls++;
    console.log(`${String(Math.round(stallMs)).padStart(6)} ms  ${status}  ${name}`);
  }
  console.log(`worst cases: ${stalls} kept others waiting for over ${MAX_STALL_MS} ms`);
  process.exitCode = stalls > 0 ? 1 : 0;
} finally {
  client.close();
  bystander.close();
  await server.stop();
}
