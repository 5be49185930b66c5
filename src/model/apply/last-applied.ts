// The way from kubectl's client-side apply to server-side apply and back, through the annotation that the former keeps.
import { isObject, type Json, type JsonObject } from '../../base/json.ts';
import { findMisfit } from './check.ts';
import { compare } from './compare.ts';
import { difference, type FieldSet } from './field-set.ts';
import { fieldsOf } from './fields-of.ts';
import { canonicalJson } from './steps.ts';
import type { Tracking } from './tracking.ts';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const MAX_ANNOTATION_BYTES = 256 * 1024;

type Annotations = Record<string, string>;

function annotationsOf(object: JsonObject): Annotations | undefined {
  return (object.metadata as { annotations?: Annotations } | undefined)?.annotations;
}

function withAnnotations(object: JsonObject, annotations: Annotations): JsonObject {
  return { ...object, metadata: { ...(object.metadata as JsonObject), annotations } };
}

function withoutLastApplied(object: JsonObject): JsonObject {
  const annotations = annotationsOf(object);
  if (!annotations) return object;
  const { [LAST_APPLIED]: _, ...others } = annotations;
  return withAnnotations(object, others);
}

function readLastApplied(live: JsonObject): Json {
  try {
    return JSON.parse(annotationsOf(live)?.[LAST_APPLIED] ?? 'null');
  } catch {
    return null;
  }
}

/** The fields that kubectl applied client-side and that nobody has changed since. It takes these without a conflict. */
export function clientSideFields(live: JsonObject, { schema, apiVersion }: Tracking): FieldSet {
  const applied = readLastApplied(live);
  if (!isObject(applied) || applied.apiVersion !== apiVersion || findMisfit(schema, applied)) return undefined;
  return difference(fieldsOf(schema, applied), compare(schema, applied, live).touched);
}

/** Keeps the annotation current where there is one, and drops it when it no longer fits. */
export function recordLastApplied(object: JsonObject, configuration: JsonObject): JsonObject {
  const current = annotationsOf(object);
  if (!current?.[LAST_APPLIED]) return object;
  const annotations = { ...current, [LAST_APPLIED]: `${canonicalJson(withoutLastApplied(configuration))}\n` };
  const size = Buffer.byteLength(Object.entries(annotations).flat().join(''));
  return size > MAX_ANNOTATION_BYTES ? withoutLastApplied(object) : withAnnotations(object, annotations);
}
