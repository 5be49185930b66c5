// Applies a mutating webhook's patch to the request's object.

import { ApiError, internalError, messageOf } from '../../../base/errors.ts';
import { clone, isEqual, isObject, type Json } from '../../../base/json.ts';
import { DecodeError } from '../../../model/codec/decode.ts';
import { parseJson } from '../../../model/codec/json.ts';
import type { ApiObject } from '../../../model/object.ts';
import { applyJsonPatch } from '../../../model/patch/json-patch.ts';
import { noteSpelling } from '../../../model/patch/spelling.ts';
import type { AdmissionResponse } from '../../../model/schema/types/admission-v1.ts';
import type { Resource } from '../../../rest/resource.ts';
import { checkPatchedType } from '../../../rest/write/patch.ts';
import { WebhookError } from '../../webhooks/client.ts';
import { decodeChanged } from '../review.ts';
import type { Call } from './dispatcher.ts';

export function readPatch({ patch, patchType }: AdmissionResponse): Json[] {
  if (!patch) return [];
  let operations: Json;
  try {
    const bytes = Buffer.from(patch, 'base64');
    operations = parseJson(bytes) ?? [];
    noteSpelling(operations, bytes);
  } catch (error) {
    throw new WebhookError(`its patch is not JSON: ${messageOf(error)}`);
  }
  if (!Array.isArray(operations) || !operations.every(isObject)) throw new WebhookError('its patch is not a list of operations');
  if (operations.length > 0 && patchType !== 'JSONPatch') throw new WebhookError('its patchType must be JSONPatch');
  return operations;
}

/** Gives whether the object changed. `version` is the one that the webhook was shown. */
export async function applyPatch({ hook, request, review }: Call, version: Resource, patch: Json[]): Promise<boolean> {
  const culprit = `admission webhook "${hook.webhook.name}"`;
  if (!review.object) throw internalError(`${culprit} returned a patch, but a ${request.operation} has no object to change`);
  let patched: ApiObject;
  try {
    const json = applyJsonPatch(clone(review.object), patch);
    if (!version.kind.custom)
      checkPatchedType(review.type, isObject(json) ? { apiVersion: review.type.apiVersion, ...json } : json);
    patched = await decodeChanged(request, version, json);
  } catch (error) {
    if (error instanceof ApiError || error instanceof DecodeError)
      throw internalError(`the patch of ${culprit} cannot be applied: ${error.message}`);
    throw error;
  }
  const hasChanged = !isEqual(patched, request.object);
  request.object = patched;
  return hasChanged;
}
