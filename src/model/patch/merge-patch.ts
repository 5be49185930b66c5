// JSON merge patch (RFC 7386).

import { badRequest } from '../../base/errors.ts';
import { getMember, isObject, type Json, type JsonObject, setMember } from '../../base/json.ts';
import { carryFractions, mayHoldFractions } from '../codec/json/fractions.ts';

/** A copy of a value that a patch adds, without the nulls that would have removed members. */
export function withoutNulls(value: Json): Json {
  if (Array.isArray(value)) return value.map(withoutNulls);
  return isObject(value) ? merge({}, value) : value;
}

function merge(target: JsonObject, patch: JsonObject): JsonObject {
  const merged = { ...target };
  for (const key in patch) {
    const change = patch[key];
    if (change === undefined) continue;
    const current = getMember(target, key);
    if (change === null) delete merged[key];
    else setMember(merged, key, isObject(change) && isObject(current) ? merge(current, change) : withoutNulls(change));
  }
  return merged;
}

/** The result shares with `document` what the patch leaves alone. */
export function applyMergePatch(document: JsonObject, patch: Json): JsonObject {
  if (!isObject(patch)) throw badRequest('error decoding patch: a merge patch must be a JSON object');
  const patched = merge(document, patch);
  if (mayHoldFractions(patch)) carryFractions(patch, patched);
  return patched;
}
