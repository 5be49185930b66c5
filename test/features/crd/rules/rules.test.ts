import { describe, expect, test } from 'vitest';
import { checkRules, compileRules } from '../../../../src/features/crd/rules/index.ts';
import { typeOfSchema } from '../../../../src/features/crd/rules/schema-types.ts';
import { compile } from '../../../../src/model/cel/index.ts';

const rules = (...all) => ({ 'x-kubernetes-validations': all.map((rule) => (typeof rule === 'string' ? { rule } : rule)) });
const object = (properties, more) => ({ type: 'object', properties, ...more });
const list = (items, more) => ({ type: 'array', items, ...more });
const integer = (more) => ({ type: 'integer', ...more });
const string = (more) => ({ type: 'string', ...more });
const KEYED = { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['id'], maxItems: 5 };
const lines = (problems) => problems.map(({ field, reason }) => `${field}: ${reason.replace('FieldValue', '')}`);

describe('storing a schema', () => {
  const check = async (spec, options) =>
    lines(await checkRules(object({ spec }), 'schema', options)).map((line) =>
      line.replace('schema.properties[spec]', '').replace('x-kubernetes-validations', 'rules'),
    );
  const about = (rule) => object({ n: integer() }, rules(rule));

  test.each([
    [about('self.n > 0'), []],
    [about('self.n'), ['.rules[0].rule: Invalid']],
    [about('self.absent > 0'), ['.rules[0].rule: Invalid']],
    [about(' '), ['.rules[0].rule: Required']],
    [about({ rule: 'true', messageExpression: 'self.n' }), ['.rules[0].messageExpression: Invalid']],
    [
      about({ rule: 'true', reason: 'Why', fieldPath: '.absent' }),
      ['.rules[0].reason: NotSupported', '.rules[0].fieldPath: Invalid'],
    ],
    [about({ rule: 'true', optionalOldSelf: true }), ['.rules[0].optionalOldSelf: Invalid']],
    [list(integer(rules('self == oldSelf')), { maxItems: 5 }), ['.items.rules[0].rule: Invalid']],
    [
      list(string({ maxLength: 99, ...rules('self.matches("^[a-z]+$")') }), { maxItems: 200_000 }),
      ['.items.rules[0].rule: Forbidden'],
    ],
    [integer({ default: 1, ...rules('self > 1') }), ['.default: Invalid']],
  ])('%j', async (spec, problems) => expect(await check(spec)).toEqual(problems));

  test('the newest library is only for rules that are stored already', async () => {
    const spec = about('lists.range(1).size() == 1');
    expect(await check(spec, { minor: 33 })).toHaveLength(1);
    expect(await check(spec, { minor: 33, previous: [object({ spec })] })).toEqual([]);
  });

  // As kube-apiserver 1.34 estimates them.
  test.each([
    ['self.l.map(x, x + x).all(y, y.contains("abc"))', 308],
    ['self.l.filter(x, x != "").all(y, y.matches("^abcdefg$"))', 161],
    ['url(self.s) == url(self.t)', 128],
    ['self.?l.optFlatMap(v, v[?0]).hasValue()', 19],
  ])('%s costs %d', (rule, cost) => {
    const self = typeOfSchema(
      object({
        s: string({ maxLength: 50 }),
        t: string({ maxLength: 130 }),
        l: list(string({ maxLength: 30 }), { maxItems: 7 }),
      }),
    );
    expect(compile(rule, { variables: { self } }).estimateCost(self)).toBe(cost);
  });
});

describe('judging an object', () => {
  const judge = (schema, spec, old) =>
    compileRules(object({ spec: schema })).validate({ spec }, old === undefined ? undefined : { spec: old });
  const problems = (...args) => lines(judge(...args).problems);

  test.each([
    [
      object({ 'a-b': integer(), if: integer() }, rules('self.a__dash__b == self.__if__')),
      { 'a-b': 1, if: 1 },
      { 'a-b': 1, if: 2 },
    ],
    [object({ a: string() }, rules('!has(self.a)')), { a: null }, { a: '' }],
    [{ type: 'number', ...rules('self / 2.0 == 1.5') }, 3, 2],
    [string({ format: 'duration', ...rules('self > duration("1h")') }), '2 days', '60m'],
    [string({ format: 'date', ...rules('self.getDayOfWeek() == 6') }), '2000-01-01', '2000-01-02'],
    [string({ format: 'byte', ...rules('self == b"hi"') }), 'aGk=', 'aG8='],
    [{ 'x-kubernetes-int-or-string': true, ...rules('type(self) == int') }, 5, '5'],
    [
      list(integer(), { 'x-kubernetes-list-type': 'set', ...rules('self == [1, 2] && size(self + [2, 3]) == 3') }),
      [2, 1],
      [1, 4],
    ],
  ])('%j', (schema, good, bad) => {
    expect(problems(schema, good)).toEqual([]);
    expect(problems(schema, bad)).toEqual(['spec: Invalid']);
  });

  test('a problem has its path, reason and message', () => {
    const rule = {
      rule: 'false',
      reason: 'FieldValueForbidden',
      fieldPath: "['a.b']",
      message: 'plain',
      messageExpression: 'self.say',
    };
    const schema = list({ type: 'object', additionalProperties: string(), ...rules(rule) });
    const shown = judge(schema, [{ say: 'computed' }, {}]).problems.map(({ field, reason, explanation }) => [
      field,
      reason,
      explanation,
    ]);
    expect(shown).toEqual([
      ['spec[0][a.b]', 'FieldValueForbidden', 'computed'],
      ['spec[1][a.b]', 'FieldValueForbidden', 'plain'],
    ]);
  });

  test('oldSelf follows list items by key', () => {
    const schema = list(object({ id: integer(), n: integer(rules('self >= oldSelf')) }), KEYED);
    expect(
      problems(
        schema,
        [
          { id: 3, n: 0 },
          { id: 2, n: 4 },
          { id: 1, n: 2 },
        ],
        [
          { id: 1, n: 1 },
          { id: 2, n: 5 },
        ],
      ),
    ).toEqual(['spec[1].n: Invalid']);
  });

  test('optionalOldSelf runs the rule without an old value', () => {
    const schema = integer(rules({ rule: 'self == oldSelf.orValue(0) + 1', optionalOldSelf: true }));
    expect([problems(schema, 1), problems(schema, 5), problems(schema, 5, 4)]).toEqual([[], ['spec: Invalid'], []]);
  });

  test('an unchanged value that breaks a rule only gets a warning', () => {
    const schema = object({ a: integer(rules('self > 5')), b: integer() });
    expect(judge(schema, { a: 0, b: 1 }, { a: 0, b: 0 })).toMatchObject({
      problems: [],
      warnings: [{ field: 'spec.a' }],
    });
    expect(problems(schema, { a: 1 }, { a: 0 })).toEqual(['spec.a: Invalid']);
  });

  test('no rule runs after one that went over the cost limit', async () => {
    const schema = list(integer(), rules('self.all(a, self.all(b, true))', 'false'));
    expect((await judge(schema, Array(1000).fill(1))).problems.map(({ explanation }) => explanation)).toEqual([
      expect.stringContaining('no further rules'),
    ]);
  });
});
