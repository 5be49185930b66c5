// CEL rules in a schema (x-kubernetes-validations): what compiles, and how rules judge creations and updates.
import {
  boolean,
  casesFrom,
  definition,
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
  propose,
  rules,
  schemaCases,
  set,
  string,
  valueCases,
} from './_custom.mjs';

export const concurrency = 16;

const FIELDS = {
  n: integer(),
  x: number(),
  s: string({ maxLength: 20 }),
  flag: boolean(),
  tags: list(string({ maxLength: 9 }), { maxItems: 9 }),
};
const each = (...all) => all.map((rule) => object(FIELDS, rules(rule)));
const EVERY_PAIR = rules('self.all(a, self.all(b, a == b || !a.contains(b)))');

const compileCases = schemaCases({
  'a rule must parse and give a boolean': each('self.n >', 'self.n', '', 'self.flag'),
  'a rule may use only declared fields, variables and functions': each(
    'self.absent == 1',
    'has(self.absent)',
    'object.n == 1',
    'self.s.shout() == ""',
  ),
  'operands must have the same type, except in orderings of numbers': each(
    'self.n == "1"',
    'self.n == self.x',
    'self.n + self.x > 0.0',
    '1 in self.tags',
    'self.n < self.x',
  ),
  'the general list extensions are not offered to new rules': each(
    'self.tags.distinct().size() > 0',
    'self.tags.sort().size() > 0',
    'lists.range(3).size() == 3',
  ),
  'list and map literals must be homogeneous': each(
    '[1, "a"].size() == 2',
    '{"a": 1, "b": true}.size() == 2',
    '[dyn(1), dyn("a")].size() == 2',
  ),
  'literal patterns, durations and timestamps are checked at compile time': each(
    'self.s.matches("[")',
    'duration("1 day") > duration("1h")',
    'timestamp("yesterday") > timestamp(0)',
  ),
  'messages must be one line and message expressions must give a string': each(
    { rule: 'true', message: 'two\nlines' },
    { rule: 'true', messageExpression: 'self.n' },
    { rule: 'true', messageExpression: '"n is " + self.n' },
    { rule: 'true', messageExpression: '"s is " + self.s' },
  ),
  'reason and fieldPath must be known': each(
    { rule: 'true', reason: 'Because' },
    { rule: 'true', fieldPath: '.absent' },
    { rule: 'true', fieldPath: '.tags[0]' },
    { rule: 'true', fieldPath: 'n' },
  ),
  'optionalOldSelf needs a rule that treats oldSelf as optional': each(
    ...['self.n > 0', 'self.n > oldSelf.n', '!oldSelf.hasValue() || self.n > oldSelf.value().n'].map((rule) => ({
      rule,
      optionalOldSelf: true,
    })),
  ),
  'oldSelf is refused inside lists without keys': [
    list(integer(rules('self == oldSelf')), { maxItems: 5 }),
    set(integer(rules('self == oldSelf')), { maxItems: 5 }),
    keyedList(['id'], { id: integer(), n: integer(rules('self == oldSelf')) }, { maxItems: 5 }),
  ],
  'undeclared content is hidden from rules': [
    open(rules('self.anything == 1')),
    open({ properties: { known: integer() }, ...rules('self.known == 1') }),
  ],
  'a quadratic rule is too costly unless its input is bounded': [
    list(string(), EVERY_PAIR),
    list(string({ maxLength: 10 }), { maxItems: 10, ...EVERY_PAIR }),
  ],
  'the cost of a rule is multiplied by the size of the lists around it': [
    list(list(string(rules('self.matches("^[a-z]+$")')))),
    list(list(string({ maxLength: 10, ...rules('self.matches("^[a-z]+$")') }), { maxItems: 5 }), { maxItems: 5 }),
  ],
  'a default must satisfy the rules': [
    integer({ default: 1, ...rules('self > 1') }),
    integer({ default: 2, ...rules('self > 1') }),
  ],
});

const creationCases = valueCases({
  'rules see defaults and skip absent fields': [
    object({ low: integer({ default: 5 }), high: integer(), absent: string(rules('false')) }, rules('self.low <= self.high')),
    { high: 5 },
    { high: 4 },
  ],
  'reading an absent field is an error, unless the other operand decides': [
    object({ a: integer(), flag: boolean() }, rules({ rule: 'self.a > 0 || self.flag', reason: 'FieldValueForbidden' })),
    { flag: true },
    { flag: false },
    { a: 0, flag: false },
  ],
  'null counts as absent': [
    object({ a: string({ nullable: true, ...rules('false') }) }, rules('!has(self.a)')),
    { a: null },
    { a: '' },
  ],
  'rules run for each list item and map value': [
    object({
      rows: list(integer(rules('self > 0')), { maxItems: 9 }),
      byName: map(integer(rules('self > 0')), { maxProperties: 9 }),
    }),
    { rows: [1, 0, -1], byName: { 'a.b': 0, c: 1 } },
  ],
  'reason and fieldPath shape the cause': [
    object(
      { inner: object({ a: string() }), byName: map(string()) },
      rules(
        { rule: 'false', reason: 'FieldValueRequired', fieldPath: '.inner.a' },
        { rule: 'false', reason: 'FieldValueDuplicate', fieldPath: ".byName['x.y']" },
        { rule: 'false', reason: 'FieldValueForbidden' },
      ),
    ),
    {},
  ],
  'odd property names are escaped': [
    object(
      Object.fromEntries(['a-b', 'a.b', 'a/b', 'a__b', 'namespace', 'if'].map((name) => [name, integer({ default: 1 })])),
      rules(
        'self.a__dash__b + self.a__dot__b + self.a__slash__b + self.a__underscores__b + self.__namespace__ + self.__if__ == 6',
      ),
    ),
    {},
    { 'a/b': 2 },
    { namespace: 2 },
  ],
  'formats turn strings into timestamps, durations and bytes': [
    object({
      at: string({ format: 'date-time', ...rules('self < timestamp("2000-01-01T00:00:00Z")') }),
      day: string({ format: 'date', ...rules('self.getDayOfWeek() == 6') }),
      wait: string({ format: 'duration', ...rules('self > duration("1h")') }),
      data: string({ format: 'byte', ...rules('self == b"hi"') }),
    }),
    { at: '2000-01-01T01:00:00+02:00', day: '2000-01-01', wait: '2d', data: 'aGk=' },
    { at: '2000-01-01T00:00:00Z', day: '2000-01-02', wait: '60m', data: 'aG8=' },
  ],
  'a whole value in a number field is still a double': [
    object({ x: number(rules('self / 2.0 == 1.5')), n: integer(rules('self / 2 == 1')) }),
    { x: 3, n: 3 },
    { x: 2, n: 4 },
  ],
  'int-or-string is told apart by type': [
    intOrString(rules('type(self) == int ? self < 10 : self.endsWith("%")')),
    5,
    50,
    '50%',
    '5',
  ],
  'sets compare without order and unite with +': [
    object(
      { a: set(integer(), { maxItems: 5 }) },
      rules('self.a == [1, 2]', { rule: 'size(self.a + [2, 3]) == 3', reason: 'FieldValueForbidden' }),
    ),
    { a: [2, 1] },
    { a: [1, 4] },
  ],
  'a bounded list of strings can be joined and compared': [
    list(string({ maxLength: 4 }), {
      maxItems: 4,
      ...rules('self.isSorted()', { rule: 'self.join("-") == "a-b"', reason: 'FieldValueForbidden' }),
    }),
    ['a', 'b'],
    ['b', 'a'],
    ['a'],
  ],
  'an embedded resource shows its kind and name': [
    embedded(rules('self.kind == "Pod" && self.metadata.name == "a"')),
    { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'a' } },
    { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'b' } },
  ],
  'some schema errors keep rules from running': [
    object({ n: integer({ minimum: 0 }), s: string({ maxLength: 1 }) }, rules({ rule: 'false', reason: 'FieldValueForbidden' })),
    { n: -1 },
    { n: 'x' },
    { s: 'ab' },
  ],
});

/** Each row is a schema for `spec`, the spec to create, and merge patches to try in turn. */
const transitionCases = casesFrom(
  {
    'a transition rule runs only when both values exist': [
      object({ id: string({ maxLength: 9, ...rules('self == oldSelf') }) }),
      {},
      { id: 'a' },
      { id: 'b' },
      { id: null },
      { id: 'b' },
    ],
    'oldSelf follows the items of a map list by key': [
      object({ rows: keyedList(['id'], { id: integer(), n: integer(rules('self >= oldSelf')) }, { maxItems: 5 }) }),
      {
        rows: [
          { id: 1, n: 1 },
          { id: 2, n: 5 },
        ],
      },
      {
        rows: [
          { id: 2, n: 5 },
          { id: 1, n: 2 },
          { id: 3, n: 0 },
        ],
      },
      {
        rows: [
          { id: 1, n: 2 },
          { id: 2, n: 4 },
        ],
      },
    ],
    'a reordered map list equals the old one, a reordered plain list does not': [
      object({
        keyed: keyedList(['id'], { id: integer() }, { maxItems: 5, ...rules('self == oldSelf') }),
        plain: list(integer(), { maxItems: 5, ...rules('self == oldSelf') }),
      }),
      { keyed: [{ id: 1 }, { id: 2 }], plain: [1, 2] },
      { keyed: [{ id: 2 }, { id: 1 }] },
      { plain: [2, 1] },
    ],
    'optionalOldSelf makes a transition rule run without an old value': [
      object({ n: integer(rules({ rule: 'self == oldSelf.orValue(0) + 1', optionalOldSelf: true })) }),
      {},
      { n: 5 },
      { n: 1 },
      { n: 2 },
      { n: 4 },
    ],
  },
  async (t, [spec, first, ...patches]) => {
    const widgets = await install(t, { spec });
    await widgets.create(first);
    for (const patch of patches) await widgets.change(patch, { pick: (body) => body.spec });
  },
);

export default {
  ...compileCases,
  ...creationCases,
  ...transitionCases,

  async 'a failure shows the message expression, else the message, else the rule'(t) {
    const widgets = await install(t, {
      spec: object(
        FIELDS,
        rules({ rule: 'self.n != 1', message: 'plain text', messageExpression: '"" + self.s' }, 'self.n != 2'),
      ),
    });
    const says = ['plain text', 'computed', 'self.n != 2'];
    for (const spec of [{ n: 1, s: 'computed' }, { n: 1 }, { n: 1, s: ' ' }, { n: 1, s: 'computed\nlines' }, { n: 2 }])
      await widgets.attempt(spec, { says });
  },

  async 'a rule at the root sees the name but no other metadata'(t) {
    const root = (rule) => object({ spec: object({ s: string() }) }, rules(rule));
    await propose(t, definition(t, { root: root('has(self.metadata.labels)') }));
    const widgets = await install(t, { root: root('self.kind == "Widget" && self.metadata.name == self.spec.s') });
    for (const s of ['one', 'two']) await widgets.attempt({ s });
  },

  async 'rules run on writes of the status subresource'(t) {
    const root = object(
      { spec: object({ n: integer() }), status: object({ n: integer(rules('self >= oldSelf')) }) },
      rules('!has(self.status) || self.status.n <= self.spec.n'),
    );
    const widgets = await install(t, { root, subresources: { status: {} } });
    await widgets.seed({ n: 5 });
    for (const n of [3, 2, 6]) await t.patch(`${widgets.one}/status`, 'merge', { status: { n } });
  },

  async 'a new rule is ratcheted, a new transition rule is not'(t) {
    const widgets = await install(t);
    await widgets.seed({ a: 0, b: 0 });
    await widgets.redefine({ spec: object({ a: integer(rules('self > 5')), b: integer() }) });
    await widgets.change({ b: 1 });
    await widgets.change({ a: 1 });
    await widgets.redefine({ spec: object({ a: integer(rules('self > oldSelf')), b: integer() }) });
    await widgets.change({ b: 2 });
  },
};
