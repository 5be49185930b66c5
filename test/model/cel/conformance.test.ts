// The part of the CEL specification's own suite (Apache-2.0, from @bufbuild/cel-spec) that applies to Kubernetes.
import { tests } from '@bufbuild/cel-spec/testdata/conformance.js';
import { expect, test } from 'vitest';
import { Budget, CompileError, compile, DYN, EvaluationError } from '../../../src/model/cel/index.ts';
import { Meter } from '../../../src/model/cel/meter.ts';
import { CelList, CelMap, ValueList, ValueMap } from '../../../src/model/cel/values/collections.ts';
import { Double, equals, TypeValue, toInt, typeNameOf, Uint } from '../../../src/model/cel/values/value.ts';

/** The others are about protobuf messages, or libraries that Kubernetes lacks. */
const SUITES =
  'basic comparisons conversions fields fp_math integer_math lists logic macros macros2 optionals parse plumbing string string_ext timestamps'.split(
    ' ',
  );
const NEEDS_PROTOBUF = /TestAllTypes|google\.protobuf\.\w+ ?\{|objectValue/;
/** Kubernetes follows an earlier version of the specification here, or leaves the feature off. */
const DIFFERENT_IN_KUBERNETES = [
  /quoted_map_fields/,
  /map_value_repeat_key/,
  /map_null_entry_no_such_key|map_present_key_invalid_field/,
  /indexof_out_of_range/,
  /format\/.*(scientific|infinity|NaN|list support|map support|support for (lists|maps))/,
];

function valueFrom(spec) {
  const [[kind, content]] = Object.entries(spec);
  const map = new ValueMap();
  for (const { key, value } of content?.entries ?? []) map.set(valueFrom(key), valueFrom(value));
  const makers = {
    int64Value: () => toInt(BigInt(content)),
    uint64Value: () => new Uint(BigInt(content)),
    doubleValue: () => new Double(Number(content)),
    bytesValue: () => Buffer.from(content, 'base64'),
    nullValue: () => null,
    typeValue: () => new TypeValue(content),
    listValue: () => new ValueList((content.values ?? []).map(valueFrom)),
    mapValue: () => map,
  };
  return makers[kind] ? makers[kind]() : content;
}

function isSame(actual, wanted) {
  if (typeNameOf(actual) !== typeNameOf(wanted)) return false;
  if (wanted instanceof Double && Number.isNaN(wanted.value)) return Number.isNaN(actual.value);
  if (wanted instanceof CelList && !wanted.toArray().every((item, index) => isSame(actual.at(index) ?? null, item))) return false;
  if (wanted instanceof CelMap && !wanted.keys().every((key) => isSame(actual.get(key) ?? null, wanted.get(key)))) return false;
  return equals(actual, wanted, new Meter(new Budget()));
}

function run({ expr, bindings = {} }) {
  const entries = Object.entries(bindings);
  try {
    const program = compile(expr, { variables: Object.fromEntries(entries.map(([name]) => [name, DYN])) });
    return program.evaluate(Object.fromEntries(entries.map(([name, { value }]) => [name, valueFrom(value)])));
  } catch (error) {
    if (error instanceof CompileError) return error;
    throw error;
  }
}

function passes(outcome, { value = { boolValue: true }, evalError }) {
  const hasFailed = outcome instanceof EvaluationError || outcome instanceof CompileError;
  return evalError ? hasFailed : !hasFailed && isSame(outcome, valueFrom(value));
}

test('the conformance suite', () => {
  const results = tests.suites
    .filter(({ name }) => SUITES.includes(name))
    .flatMap((suite) =>
      suite.suites.flatMap((part) =>
        part.tests.map(({ original }) => ({ ...original, id: `${suite.name}/${part.name}/${original.name}` })),
      ),
    )
    .filter((spec) => !spec.disableCheck && !NEEDS_PROTOBUF.test(JSON.stringify(spec)))
    .map((spec) => ({ spec, outcome: run(spec) }))
    // Kubernetes refuses literals that mix types.
    .filter(({ outcome }) => !outcome?.message?.includes('must have one type'));
  const failed = results.filter(({ spec, outcome }) => !passes(outcome, spec));

  expect(failed.map(({ spec }) => spec.id).filter((id) => !DIFFERENT_IN_KUBERNETES.some((pattern) => pattern.test(id)))).toEqual(
    [],
  );
  expect({ passed: results.length - failed.length, different: failed.length }).toEqual({ passed: 1213, different: 28 });
});
