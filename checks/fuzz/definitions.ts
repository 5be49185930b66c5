// Makes CustomResourceDefinitions, with every keyword that a structural schema may have and with CEL rules.
import type { Json, JsonObject } from '../../src/base/json.ts';
import type { Random } from './random.ts';

const NAMES = ['a', 'b', 'name', 'size', 'x-y', 'in'];

/** For each type, the keywords that it may have and the values to give them. */
const KEYWORDS: Readonly<Record<string, Readonly<Record<string, Json[]>>>> = {
  string: {
    minLength: [1, 2],
    maxLength: [3, 63],
    pattern: ['^[a-z]+$', 'a', '^\\w*$', '^.{1,3}$'],
    enum: [
      ['a', 'b', 'web'],
      ['', 'a'],
    ],
    format: ['date-time', 'byte', 'ipv4', 'ipv6', 'cidr', 'hostname', 'uri', 'duration', 'date', 'k8s-short-name'],
    default: ['a', 'web'],
  },
  integer: {
    minimum: [0, 1],
    maximum: [3, 100],
    exclusiveMinimum: [true],
    multipleOf: [2],
    format: ['int32', 'int64'],
    default: [2],
  },
  number: { minimum: [0, 0.5], maximum: [2.5, 100], exclusiveMaximum: [true], multipleOf: [0.5], default: [1, 1.5] },
  boolean: { default: [true, false], enum: [[true]] },
  array: { minItems: [1, 2], maxItems: [2, 10], default: [[]] },
  object: { minProperties: [1], maxProperties: [2, 10], default: [{}], 'x-kubernetes-map-type': ['atomic', 'granular'] },
};

const RULES: Readonly<Record<string, string[]>> = {
  string: [
    "self.startsWith('a')",
    'self.size() < 4',
    "self.matches('^[a-w]+$')",
    "self != ''",
    'isIP(self) || size(self) < 5',
    'int(self) > 0',
  ],
  integer: ['self >= 1', 'self % 2 == 1', '10 / self > 2', 'self >= oldSelf', 'self * 9223372036854775807 > 0'],
  number: ['self > 0.5', 'self < 2', 'int(self) == 1'],
  boolean: ['self', 'self || !oldSelf'],
  array: ['size(self) < 3', 'self[0] == self[size(self) - 1]', 'self.all(x, x in oldSelf)', 'self.exists_one(x, x == self[0])'],
  map: ["'a' in self", 'self.all(k, size(k) < 4)', "self['a'] == self['b']", 'size(self) >= size(oldSelf)'],
  object: [
    'has(self.a)',
    '!has(self.a) || !has(self.b)',
    'has(self.a) == has(oldSelf.a)',
    'self.a == self.a',
    'self.?a.hasValue()',
  ],
};

function rule(random: Random, sort: string): JsonObject {
  const optional = { rule: '!oldSelf.hasValue() || self == oldSelf.value()', optionalOldSelf: true };
  return {
    ...(random.chance(8) ? optional : { rule: random.pick([...(RULES[sort] ?? []), 'self == oldSelf']) }),
    ...(random.chance(30) && { message: 'the rule does not hold' }),
    ...(random.chance(10) && { messageExpression: "'it is ' + 'wrong'" }),
    ...(random.chance(15) && { reason: random.pick(['FieldValueForbidden', 'FieldValueRequired', 'FieldValueDuplicate']) }),
    ...(sort === 'object' && random.chance(20) && { fieldPath: '.a' }),
  };
}

function objectSchema(random: Random, depth: number): JsonObject {
  const names = ['a', 'b', ...random.some(NAMES.slice(2), depth === 0 ? 50 : 15)];
  const [one, other] = [{ required: ['a'] }, { required: ['b'] }];
  return {
    type: 'object',
    properties: Object.fromEntries(names.map((name) => [name, schemaOf(random, depth + 1)])),
    ...(random.chance(25) && { required: [random.pick(names)] }),
    ...(random.chance(12) && random.pick([{ oneOf: [one, other] }, { anyOf: [one, other] }, { allOf: [one] }, { not: other }])),
    ...(random.chance(10) && { 'x-kubernetes-preserve-unknown-fields': true }),
  };
}

function listSchema(random: Random, depth: number): JsonObject {
  const keyed = { type: 'object', required: ['name'], properties: { name: { type: 'string' }, a: schemaOf(random, depth + 2) } };
  return random.pick<JsonObject>([
    { items: schemaOf(random, depth + 1) },
    { items: { type: random.pick(['string', 'integer']) }, 'x-kubernetes-list-type': 'set' },
    { items: keyed, 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] },
  ]);
}

function schemaOf(random: Random, depth: number): JsonObject {
  if (random.chance(12)) {
    const embedded = { type: 'object', 'x-kubernetes-embedded-resource': true, 'x-kubernetes-preserve-unknown-fields': true };
    return random.pick<JsonObject>([
      { 'x-kubernetes-int-or-string': true },
      { 'x-kubernetes-preserve-unknown-fields': true },
      embedded,
    ]);
  }
  const sort =
    depth === 0
      ? 'object'
      : random.pick([
          'string',
          'string',
          'integer',
          'number',
          'boolean',
          ...(depth < 3 ? ['array', 'array', 'map', 'object'] : []),
        ]);
  const type = sort === 'map' ? 'object' : sort;
  const keywords = random.some(Object.entries(KEYWORDS[type] ?? {}), 14).map(([name, choices]) => [name, random.pick(choices)]);
  return {
    type,
    ...(sort === 'object' && objectSchema(random, depth)),
    ...(sort === 'array' && listSchema(random, depth)),
    ...(sort === 'map' && { additionalProperties: schemaOf(random, depth + 1) }),
    ...Object.fromEntries(keywords),
    ...(random.chance(10) && { nullable: true }),
    ...(random.chance(22) && { 'x-kubernetes-validations': random.times(1, 2, () => rule(random, sort)) }),
  };
}

/** Some of these are invalid, as when a default breaks its own rule. */
export function makeDefinition(random: Random, group: string): JsonObject {
  const counted = (schema: JsonObject): JsonObject =>
    schema.properties
      ? { ...schema, properties: { ...(schema.properties as JsonObject), replicas: { type: 'integer' } } }
      : schema;
  const properties = { spec: counted(schemaOf(random, 0)), status: counted(objectSchema(random, 2)) };
  const scale = { specReplicasPath: '.spec.replicas', statusReplicasPath: '.status.replicas' };
  const version = {
    served: true,
    schema: { openAPIV3Schema: { type: 'object', properties } },
    subresources: { ...(random.chance(60) && { status: {} }), ...(random.chance(40) && { scale }) },
    ...(random.chance(40) && {
      additionalPrinterColumns: [
        { name: 'A', type: random.pick(['string', 'integer', 'number', 'boolean', 'date']), jsonPath: '.spec.a' },
      ],
    }),
  };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `gadgets.${group}` },
    spec: {
      group,
      scope: random.chance(85) ? 'Namespaced' : 'Cluster',
      names: { plural: 'gadgets', kind: 'Gadget' },
      versions: [
        { name: 'v1', storage: true, ...version },
        ...(random.chance(25) ? [{ name: 'v2', storage: false, ...version }] : []),
      ],
    },
  };
}
