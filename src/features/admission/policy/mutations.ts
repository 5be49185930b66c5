// Turns what a mutation's expression gave into the changed object: by merging it in, or by applying it as a JSON patch.
import { ApiError, internalError } from '../../../base/errors.ts';
import { isObject, type Json, type JsonObject } from '../../../base/json.ts';
import { findMisfit } from '../../../model/apply/check.ts';
import { merge } from '../../../model/apply/merge.ts';
import { EvaluationError, toJson } from '../../../model/cel/index.ts';
import { Struct } from '../../../model/cel/libraries/patches.ts';
import { Budget, Meter } from '../../../model/cel/meter.ts';
import { CelList, ValueList, ValueMap } from '../../../model/cel/values/collections.ts';
import type { Value } from '../../../model/cel/values/value.ts';
import { DecodeError } from '../../../model/codec/decode.ts';
import type { ApiObject } from '../../../model/object.ts';
import { applyJsonPatch, TEST_FAILED } from '../../../model/patch/json-patch.ts';
import { builtinSchema } from '../../../model/schema/builtin.ts';
import type { Schema } from '../../../model/schema/schema.ts';
import type { AdmissionRequest } from '../../../rest/admission.ts';
import type { Resource } from '../../../rest/resource.ts';
import { checkPatchedType } from '../../../rest/write/patch.ts';
import { decodeChanged, type Review } from '../review.ts';
import { PolicyError } from './parameters.ts';

/** The object under change, in the version that the policy sees. */
export interface Target {
  readonly request: AdmissionRequest;
  readonly version: Resource;
  readonly type: Review['type'];
  readonly object: JsonObject;
}

/** Each literal must be named after its place: `Object.spec.containers` inside `Object.spec`. */
function checkTypeNames(value: Value | undefined, place: string, meter: Meter): void {
  meter.step();
  if (value instanceof Struct && value.typeName !== place)
    throw new PolicyError(`type mismatch: ${value.typeName} stands where ${place} should be`);
  if (value instanceof ValueList) for (const item of value.toArray()) checkTypeNames(item, place, meter);
  if (!(value instanceof ValueMap)) return;
  for (const key of value.keys()) checkTypeNames(value.get(key), value instanceof Struct ? `${place}.${key}` : place, meter);
}

const isBuilt = (value: Value | undefined): value is ValueList | ValueMap =>
  value instanceof ValueList || value instanceof ValueMap;

/** The real server cannot merge these, so a policy that has one would fail there. */
function checkMergeable(value: Value | undefined): void {
  if (value === null || value instanceof Uint8Array) throw new PolicyError('an Object cannot hold null or bytes');
  if (!isBuilt(value)) return;
  for (const part of value instanceof ValueList ? value.toArray() : value.keys().map((key) => value.get(key))) {
    if (!(value instanceof Struct || part instanceof Struct) && isBuilt(part) && part.size > 0)
      throw new PolicyError('a list or map cannot hold another here: write the inner one as a part, such as Object.spec{…}');
    checkMergeable(part);
  }
}

/** A value may refer to its parts many times over, so writing it out is metered too. */
function jsonOf(result: Value, literals: readonly (Value | undefined)[]): Json {
  const meter = new Meter(new Budget());
  try {
    for (const literal of literals) if (literal instanceof Struct) checkTypeNames(literal, literal.typeName, meter);
    return toJson(result, meter, true);
  } catch (error) {
    throw error instanceof EvaluationError ? new PolicyError(error.message) : error;
  }
}

/** Merging one of these would drop whatever the expression left out of it. */
function atomicPaths(schema: Schema | undefined, value: Json | undefined, path: string): string[] {
  if (schema?.type === 'list' && Array.isArray(value))
    return schema.listType === 'atomic' ? [path] : value.flatMap((item, at) => atomicPaths(schema.items, item, `${path}[${at}]`));
  if (!isObject(value) || (schema?.type !== 'object' && schema?.type !== 'map')) return [];
  if (schema.isAtomic) return [path];
  if (schema.type === 'map') return [];
  return Object.keys(value).flatMap((name) => atomicPaths(schema.fields.get(name)?.schema, value[name], `${path}.${name}`));
}

export async function mergeConfiguration({ request, version, type, object }: Target, result: Value): Promise<ApiObject> {
  if (!(result instanceof Struct)) throw new PolicyError('the expression must give an Object');
  const schema = type.kind === version.kind.kind ? version.schema : builtinSchema(type.apiVersion, type.kind, version.release);
  const configuration = { ...(jsonOf(result, [result]) as JsonObject), apiVersion: type.apiVersion, kind: type.kind };
  checkMergeable(result);
  const misfit = findMisfit(schema, configuration);
  if (misfit) throw new PolicyError(`error applying patch: ${misfit}`);
  const atomic = atomicPaths(schema, configuration, '');
  if (atomic.length > 0)
    throw new PolicyError(`may not mutate atomic arrays, maps or structs: ${atomic.join(', ')}. A JSONPatch can change them`);
  try {
    return await decodeChanged(request, version, merge(schema, object, configuration));
  } catch (error) {
    throw error instanceof DecodeError ? new PolicyError(`error applying patch: ${error.message}`) : error;
  }
}

function patched(object: JsonObject, result: Value): Json {
  const operations = result instanceof CelList ? result.toArray() : [null];
  if (!operations.every((item) => item instanceof Struct && item.typeName === 'JSONPatch'))
    throw new PolicyError('the expression must give a list of JSONPatch');
  const values = operations.map((item) => (item as Struct).get('value'));
  const patch = (jsonOf(result, values) as JsonObject[]).map((operation) => ({ path: '', ...operation }));
  try {
    return applyJsonPatch(object, patch);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    // A test is how a patch says that it does not apply.
    if (error.message.endsWith(TEST_FAILED)) return object;
    throw new PolicyError(`JSON Patch: ${error.message}`);
  }
}

/** A patch that leaves no object of the kind fails the request, whatever the failure policy. */
export async function applyOperations({ request, version, type, object }: Target, result: Value): Promise<ApiObject> {
  const json = patched(object, result);
  try {
    if (version.kind.custom) return await decodeChanged(request, version, json);
    checkPatchedType(type, isObject(json) ? { apiVersion: type.apiVersion, ...json } : json);
    return await decodeChanged(request, version, json, (problem) => {
      throw new DecodeError(`strict decoding error: ${problem}`);
    });
  } catch (error) {
    if (error instanceof DecodeError || error instanceof ApiError)
      throw internalError(`a policy's JSON patch cannot be applied: ${error.message}`);
    throw error;
  }
}
