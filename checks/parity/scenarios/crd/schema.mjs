// What a schema does to custom resources: pruning, defaults, keywords, formats, list types and ratcheting.
import {
  boolean,
  casesFrom,
  embedded,
  install,
  integer,
  intOrString,
  keyedList,
  list,
  map,
  number,
  object,
  open,
  set,
  string,
  valueCases,
} from './_custom.mjs';

export const concurrency = 16;

const pod = (more) => ({ apiVersion: 'v1', kind: 'Pod', ...more });

const pruningCases = valueCases({
  'unknown fields are pruned inside lists and maps': [
    object({ rows: list(object({ a: string() })), byName: map(object({ a: string() })) }),
    { rows: [{ a: 'x', b: 'y' }], byName: { first: { a: 'x', c: 1 } }, extra: true },
  ],
  'an object without properties keeps nothing': [{ type: 'object' }, { a: 1, b: { c: 2 } }],
  'pruning resumes inside the declared properties of an open object': [
    open({ properties: { strict: object({ a: string() }) } }),
    { free: { deep: [1, { b: null }] }, strict: { a: 'x', b: 'y' } },
  ],
  'an open node without a type takes any JSON value': [
    { 'x-kubernetes-preserve-unknown-fields': true },
    1.5,
    'text',
    [1, 'a', null],
    { a: {} },
    false,
  ],
  'an embedded resource needs a well-formed apiVersion and kind': [
    embedded(),
    {},
    pod({ apiVersion: 'a/b/c' }),
    pod({ kind: 'Not A Kind' }),
    pod({ spec: { any: 1 } }),
  ],
  'the metadata of an embedded resource is pruned and validated': [
    embedded(),
    pod({ metadata: { name: 'Any_Name', colour: 'red', labels: { a: 'b' } } }),
    pod({ metadata: { labels: { 'bad key': 'b' } } }),
    pod({ metadata: { name: 'a/b' } }),
    pod({ metadata: { labels: 'text' } }),
  ],
  'int-or-string takes integers and strings only': [intOrString(), 80, '80%', 1.5, true, {}],
  'defaults apply inside list items and map values': [
    object({ rows: list(object({ n: integer({ default: 1 }) })), byName: map(object({ n: integer({ default: 2 }) })) }),
    { rows: [{}, { n: 0 }], byName: { a: {} } },
  ],
  'a default needs its parent, which may itself be a default': [
    object({ absent: object({ n: integer({ default: 1 }) }), made: object({ n: integer({ default: 2 }) }, { default: {} }) }),
    {},
  ],
  'empty values are not replaced by defaults': [
    object({ s: string({ default: 'x' }), b: boolean({ default: true }), l: list(string(), { default: ['x'] }) }),
    { s: '', b: false, l: [] },
    {},
  ],
  'null is kept if nullable, else defaulted or dropped': [
    object({ kept: string({ nullable: true, default: 'x' }), defaulted: string({ default: 'x' }), dropped: string() }),
    { kept: null, defaulted: null, dropped: null },
    {},
  ],
  'a null list item is refused unless nullable or defaulted': [
    object({ plain: list(string()), nullable: list(string({ nullable: true })), defaulted: list(string({ default: 'x' })) }),
    { plain: [null] },
    { nullable: [null], defaulted: [null] },
  ],
});

const keywordCases = valueCases({
  'types are never coerced': [
    object({ s: string(), i: integer(), n: number(), b: boolean(), l: list(string()), o: open() }),
    { s: 1, i: '1', n: '1.5', b: 'true', l: 'a', o: [] },
    { i: 1.5 },
    { n: 2 },
  ],
  'required is met by a default but not by null': [
    object({ a: string(), b: string({ default: 'x' }) }, { required: ['a', 'b'] }),
    {},
    { a: null },
    { a: '' },
  ],
  'enum compares whole values': [
    object({ s: string({ enum: ['a', 'b'] }), l: list(integer(), { enum: [[1, 2]] }) }),
    { s: 'A' },
    { l: [2, 1] },
    { s: 'b', l: [1, 2] },
  ],
  'minimum and maximum may be exclusive': [number({ minimum: 1, maximum: 5, exclusiveMaximum: true }), 0.99, 1, 4.99, 5],
  'multipleOf works with decimal fractions': [
    object({ i: integer({ multipleOf: 3 }), n: number({ multipleOf: 0.1 }) }),
    { i: 9, n: 0.3 },
    { i: 10 },
    { n: 0.35 },
  ],
  'string lengths count code points': [string({ minLength: 2, maxLength: 3 }), '😀', '😀😀😀', 'abcd', 'éé'],
  'a pattern is unanchored and has RE2 syntax': [string({ pattern: '(?i)b[[:digit:]]+\\z' }), 'aB12', 'b12\n', 'b', 'b[:]'],
  'item and property counts are bounded': [
    object({ l: list(integer(), { minItems: 1, maxItems: 2 }), m: map(integer(), { minProperties: 1, maxProperties: 2 }) }),
    { l: [], m: {} },
    { l: [1, 2, 3], m: { a: 1, b: 2, c: 3 } },
    { l: [1], m: { a: 1 } },
  ],
  'errors point into lists and maps': [
    map(list(object({ n: integer({ minimum: 0 }) }))),
    { 'a.b': [{ n: 0 }, { n: -1 }], c: [{ n: 'x' }] },
  ],
  'oneOf needs exactly one branch': [
    object({ a: string(), b: string() }, { oneOf: [{ required: ['a'] }, { required: ['b'] }] }),
    { a: 'x' },
    { a: 'x', b: 'y' },
    {},
  ],
  'anyOf, allOf and not combine': [
    integer({ anyOf: [{ maximum: 9 }, { minimum: 100 }], allOf: [{ multipleOf: 2 }], not: { enum: [4] } }),
    2,
    50,
    3,
    4,
    102,
  ],
  'a set refuses repeated items': [set(string()), ['a', 'b', 'a', 'a', 'b'], ['a', 'A']],
  'a map list refuses repeated keys, after defaults': [
    keyedList(['port', 'protocol'], { port: integer(), protocol: string({ default: 'TCP' }) }),
    [{ port: 53 }, { port: 53, protocol: 'UDP' }],
    [{ port: 53 }, { port: 53, protocol: 'TCP' }],
  ],
});

const UUID = (version, variant = '8') => `0123ABCD-0123-${version}123-${variant}123-0123456789AB`;

/** Each row is `{format: [...strings]}`; the record tells which of the strings are refused. */
const formatCases = casesFrom(
  {
    'formats of time': {
      date: ['2000-02-29', '2001-02-29', '2000-1-1'],
      'date-time': ['2000-01-01T10:00:00Z', '2000-01-01t10:00:00.5+02:00', '2000-01-01T10:00:00', '2000-01-01T25:00:00Z'],
      duration: ['1h30m', '3 days', '2w', 'soon', '10'],
    },
    'formats of network addresses': {
      ipv4: ['192.0.2.1', '192.0.2.256', '2001:db8::1'],
      ipv6: ['2001:db8::1', '192.0.2.1', '2001:db8:::1'],
      cidr: ['192.0.2.1/24', '2001:db8::/32', '192.0.2.0/33', '192.0.2.0'],
      mac: ['00:00:5e:00:53:01', '0000.5e00.5301', '00:00:5e'],
      hostname: ['example.com', 'localhost', '-a.example.com', 'a b'],
      uri: ['https://example.com/a?b', '/only/a/path', 'relative/path'],
      email: ['a@example.com', 'Ann <a@example.com>', 'example.com'],
    },
    'formats of identifiers': {
      uuid: [UUID(1), UUID(1).replaceAll('-', ''), 'abc'],
      uuid3: [UUID(3), UUID(4)],
      uuid4: [UUID(4), UUID(4, '0')],
      uuid5: [UUID(5), UUID(3)],
      bsonobjectid: ['0123456789abcdef01234567', '0123'],
      isbn: ['0306406152', '9780306406157', '12345'],
      isbn10: ['0-306-40615-2', '0306406153'],
      isbn13: ['978-0-306-40615-7', '9780306406158'],
      creditcard: ['4111 1111 1111 1111', '4111111111111112'],
      ssn: ['000-00-0000', '00-00'],
    },
    'formats of data and colours, and one that is unknown': {
      byte: ['aGk=', 'aGk', '!!!!'],
      password: ['anything'],
      hexcolor: ['#fff', 'A0B1C2', '#ffff'],
      rgbcolor: ['rgb(0, 128, 255)', 'rgb(0,0,256)'],
      'not-a-format': ['anything'],
    },
  },
  async (t, formats) => {
    const fields = Object.keys(formats).map((format) => [format, list(string({ format }))]);
    const widgets = await install(t, { spec: object(Object.fromEntries(fields)) });
    await widgets.attempt(formats);
  },
);

/** Each row stores `spec` under an open schema, tightens the schema, then tries merge patches in turn. */
const ratchetingCases = casesFrom(
  {
    'ratcheting spares an invalid field until it changes': [
      { name: 'far too long', n: 1 },
      object({ name: string({ maxLength: 3 }), n: integer() }),
      { n: 2 },
      { name: 'still too long' },
      { name: 'ok' },
    ],
    'ratcheting spares a missing required field only while its object is unchanged': [
      { inner: { a: 1 }, n: 1 },
      object({ inner: object({ a: integer(), b: integer() }, { required: ['b'] }), n: integer() }),
      { n: 2 },
      { inner: { a: 2 } },
    ],
    'ratcheting follows the items of a map list by key': [
      { rows: [{ id: 'a', n: -1 }] },
      object({ rows: keyedList(['id'], { id: string(), n: integer({ minimum: 0 }) }) }),
      {
        rows: [
          { id: 'b', n: 1 },
          { id: 'a', n: -1 },
        ],
      },
      { rows: [{ id: 'c', n: -1 }] },
    ],
    'ratcheting treats an atomic list as one value': [
      { rows: [-1], n: 1 },
      object({ rows: list(integer({ minimum: 0 })), n: integer() }),
      { n: 2 },
      { rows: [-1, 1] },
    ],
    'ratcheting spares duplicates in a set that already had some': [
      { tags: ['a', 'a'] },
      object({ tags: set(string()) }),
      { tags: ['a', 'a', 'b', 'b'] },
      { tags: ['a'] },
      { tags: ['a', 'a'] },
    ],
  },
  async (t, [stored, spec, ...patches]) => {
    const widgets = await install(t);
    await widgets.seed(stored);
    await widgets.redefine({ spec });
    for (const patch of patches) await widgets.change(patch, { pick: (body) => body.spec });
  },
);

export default {
  ...pruningCases,
  ...keywordCases,
  ...formatCases,
  ...ratchetingCases,

  async 'fieldValidation decides whether unknown fields warn, fail or pass'(t) {
    const widgets = await install(t, { spec: object({ a: string() }) });
    const widget = widgets.make({ a: 'x', typo: 1 }, { stray: 1, metadata: { colour: 'red' } });
    const says = ['spec.typo', 'stray', 'metadata.colour'].map((path) => `unknown field "${path}"`);
    for (const mode of ['Warn', 'Strict', 'Ignore'])
      await t.post(`${widgets.path}?dryRun=All&fieldValidation=${mode}`, widget, { says });
    await t.patch(
      `${widgets.path}/${(await widgets.seed({})).metadata.name}?fieldValidation=Strict`,
      'merge',
      { spec: { typo: 1 } },
      { says },
    );
  },

  async 'an open root still prunes metadata'(t) {
    const widgets = await install(t, { root: open() });
    await widgets.create({ a: 1 }, { extra: [1], metadata: { colour: 'red' } });
  },

  async 'a new default shows on read without a write'(t) {
    const widgets = await install(t, { spec: object({ a: string() }) });
    const before = await widgets.seed({ a: 'x' });
    await widgets.redefine({ spec: object({ a: string(), b: integer({ default: 7 }) }) });
    const { body: after } = await t.get(widgets.one);
    await t.get(widgets.path);
    t.record('the version is the same', before.metadata.resourceVersion === after.metadata.resourceVersion);
    await widgets.redefine({ spec: object({ a: string(), b: integer() }) });
    await t.get(widgets.one);
  },

  async 'a field dropped from the schema is hidden on read but stays stored'(t) {
    const both = { spec: object({ a: string(), b: string() }) };
    const widgets = await install(t, both);
    await widgets.seed({ a: 'x', b: 'y' });
    await widgets.redefine({ spec: object({ a: string() }) });
    await t.get(widgets.one);
    await widgets.redefine(both);
    await t.get(widgets.one);
  },

  async 'removing a defaulted field brings the default back'(t) {
    const widgets = await install(t, { spec: object({ n: integer({ default: 3 }) }) });
    await widgets.seed({ n: 9 });
    await widgets.change({ n: null });
  },

  async 'integers keep all 64 bits'(t) {
    const widgets = await install(t, { spec: object({ n: integer() }) });
    const digits = (_body, reply) => reply.bytes.toString().match(/"n":\s*([^,}]+)/)[1];
    for (const literal of ['9007199254740993', '-9223372036854775808', '9223372036854775808', '2.0']) {
      await t.post(`${widgets.path}?dryRun=All`, JSON.stringify(widgets.make({ n: 'N' })).replace('"N"', literal), {
        pick: digits,
      });
    }
  },

  async 'keys named like JavaScript built-ins are ordinary keys'(t) {
    const widgets = await install(t, {
      spec: object(
        { free: map(string()), constructor: string({ default: 'made' }), valueOf: string() },
        { required: ['valueOf'] },
      ),
    });
    await widgets.attempt({});
    await widgets.attempt(
      JSON.parse('{"valueOf": "a", "toString": "pruned", "free": {"__proto__": "b", "hasOwnProperty": "c"}}'),
    );
  },

  async 'the schema can constrain the name, and metadata is validated as usual'(t) {
    const widgets = await install(t, { root: object({ metadata: object({ name: string({ pattern: '^w' }) }) }) });
    for (const metadata of [
      { name: 'other' },
      { name: 'w_1' },
      { name: '' },
      { name: 'w', labels: { a: 'b c' } },
      { name: 'w.1' },
    ]) {
      await widgets.create(undefined, { metadata });
    }
  },

  async 'apiVersion and kind must be present and match the path'(t) {
    const widgets = await install(t);
    for (const more of [
      { kind: 'Gadget' },
      { kind: undefined },
      { apiVersion: 'other.example.com/v1' },
      { apiVersion: undefined },
    ])
      await widgets.create({}, more);
  },
};
