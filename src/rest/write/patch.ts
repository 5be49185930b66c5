// Turns each type of patch into a proposal for the update loop.

import { ApiError, badRequest, conflict, internalError, invalid, unclassified } from '../../base/errors.ts';
import { isEqual, isObject, type Json, type JsonObject, withMember } from '../../base/json.ts';
import { NO_TYPE } from '../../base/phrases/verbs.ts';
import { IN_STEP } from '../../base/runtime/cohort.ts';
import { isOverdue, nextTurn } from '../../base/runtime/scheduler.ts';
import type { Exchange } from '../../http/exchange.ts';
import { withEntries } from '../../model/apply/tracking.ts';
import { conform, DecodeError } from '../../model/codec/decode.ts';
import type { Report } from '../../model/codec/decode-error.ts';
import { mayHoldFractions } from '../../model/codec/json/fractions.ts';
import { parseJson } from '../../model/codec/json.ts';
import type { ApiObject, TypeName } from '../../model/object.ts';
import { applyJsonPatch, reportUnknownMembers } from '../../model/patch/json-patch.ts';
import { applyMergePatch } from '../../model/patch/merge-patch.ts';
import { noteSpelling } from '../../model/patch/spelling.ts';
import { applyStrategicMergePatch } from '../../model/patch/strategic-merge.ts';
import type { WriteOptions } from '../options.ts';
import { contentTypeOf, Findings, parseYamlBody } from './body.ts';
import { decodeValue, type Job, withDefaults } from './job.ts';
import { applyTo, track } from './tracking.ts';
import { checkIdentity, type Proposal } from './update.ts';

const JSON_PATCH = 'application/json-patch+json';
const MERGE_PATCH = 'application/merge-patch+json';
const STRATEGIC_PATCH = 'application/strategic-merge-patch+json';
export const APPLY_PATCH = 'application/apply-patch+yaml';

export function patchTypeOf(exchange: Exchange, isCustom: boolean): string {
  const known = isCustom ? [JSON_PATCH, MERGE_PATCH, APPLY_PATCH] : [JSON_PATCH, MERGE_PATCH, STRATEGIC_PATCH, APPLY_PATCH];
  const type = contentTypeOf(exchange);
  if (known.includes(type)) return type;
  const message = `the body of the request was in an unknown format - accepted media types include: ${known.join(', ')}`;
  throw new ApiError(415, 'UnsupportedMediaType', message, isCustom ? undefined : {});
}

function invalidPatch(explanation: string): ApiError {
  return invalid({ group: '', kind: '' }, '', [{ reason: 'FieldValueInvalid', field: 'patch', value: '', explanation }]);
}

/** Runs `decode`, and turns its `DecodeError` into what this step answers. */
function refusing<T>(refusal: (why: string) => ApiError, decode: () => T): T {
  try {
    return decode();
  } catch (error) {
    throw error instanceof DecodeError ? refusal(error.message) : error;
  }
}

/** Patches see the object as a client does, with its kind and apiVersion. */
export function documentOf({ type }: Job, current: ApiObject): JsonObject {
  return { kind: type.kind, apiVersion: type.apiVersion, ...current } as unknown as JsonObject;
}

function checkTypeIsReadable(patched: Json): void {
  const { kind, apiVersion } = isObject(patched) ? patched : ({} as JsonObject);
  if ([kind, apiVersion].some((given) => typeof (given ?? '') !== 'string'))
    throw new DecodeError(`${NO_TYPE}: kind and apiVersion must be strings`);
  if (String(apiVersion).split('/').length > 2) throw new DecodeError('apiVersion must be a version, or a group and a version');
}

/** For a custom kind this is left to validation. */
export function checkPatchedType(type: TypeName, patched: Json, report?: Report, conclude?: () => void): void {
  const { kind, apiVersion } = isObject(patched) ? patched : ({} as JsonObject);
  const isOther = (given: Json | undefined, own: string): boolean => (given ?? '') !== '' && given !== own;
  checkTypeIsReadable(patched);
  if (isOther(kind, type.kind) || isOther(apiVersion, type.apiVersion)) {
    throw new DecodeError('a patch cannot change kind or apiVersion');
  }
  if (!isObject(patched) || apiVersion) return;
  // Without its version the real server knows none of the object's fields, and so finds no name.
  for (const name in patched)
    if (patched[name] !== undefined && name !== 'kind' && name !== 'apiVersion')
      report?.(`unknown field ${JSON.stringify(name)}`);
  conclude?.();
  throw badRequest('a patch cannot remove apiVersion');
}

export function applyPatch(job: Job, type: string, document: JsonObject, patch: Json): Json {
  if (type === STRATEGIC_PATCH) return applyStrategicMergePatch(job.type.schema, document, patch);
  return (type === JSON_PATCH ? applyJsonPatch : applyMergePatch)(document, patch);
}

/** A write of the status keeps the stored spec. So one that the patch left alone is shared, and needs no comparing either. */
function decodePatched({ type, subresource }: Job, document: JsonObject, patched: Json, { report }: Findings): ApiObject {
  if (
    subresource !== 'status' ||
    type.custom ||
    !isObject(patched) ||
    patched.spec !== document.spec ||
    mayHoldFractions(patched)
  )
    return decodeValue(type, patched, report);
  const object = conform<JsonObject>(type.schema, withMember(patched, 'spec', undefined), report);
  object.spec = document.spec;
  return withDefaults(type, object as unknown as ApiObject);
}

function parsePatch(type: string, bytes: Buffer, { report }: Findings): Json {
  if (type !== JSON_PATCH) return parseJson(bytes, report);
  const patch = parseJson(bytes, report && ((problem) => report(`json patch ${problem}`)));
  noteSpelling(patch, bytes);
  return patch;
}

export function patchProposal(job: Job, exchange: Exchange, type: string, bytes: Buffer, options: WriteOptions): Proposal {
  return {
    async make(current: ApiObject | undefined): Promise<ApiObject> {
      if (isOverdue(job.caller)) await nextTurn(job.caller);
      const findings = new Findings(options.fieldValidation);
      const patch = refusing(badRequest, () => parsePatch(type, bytes, findings));
      exchange.recorder?.request(patch);
      if (isOverdue(job.caller)) await nextTurn(job.caller);
      const document = documentOf(job, current as ApiObject);
      const patched = applyPatch(job, type, document, patch);
      if (type === JSON_PATCH && findings.report) reportUnknownMembers(patch, findings.report);
      await IN_STEP;
      if (isOverdue(job.caller)) await nextTurn(job.caller);

      const object = refusing(invalidPatch, () => {
        if (job.type.custom) checkTypeIsReadable(patched);
        else if (type !== STRATEGIC_PATCH)
          checkPatchedType(job.type, patched, findings.report, () => findings.conclude(exchange, invalidPatch));
        return decodePatched(job, document, patched, findings);
      });
      findings.conclude(exchange, invalidPatch);
      checkIdentity(job, object);
      if (job.type.custom && !object.apiVersion) throw internalError("Object 'apiVersion' is missing: a patch cannot remove it");
      await IN_STEP;
      if (isOverdue(job.caller)) await nextTurn(job.caller);
      return track(job, current, object);
    },
  };
}

const unappliable = (): ApiError => unclassified('the scale of a custom resource cannot be applied: send a merge patch');

export async function applyProposal(job: Job, exchange: Exchange, bytes: Buffer, options: WriteOptions): Promise<Proposal> {
  const findings = new Findings(options.fieldValidation);
  const unreadable = (why: string): ApiError => badRequest(`error decoding YAML: ${why}`);
  const configuration = await parseYamlBody(exchange, bytes, findings).catch((error) => {
    throw error instanceof DecodeError ? unreadable(error.message) : error;
  });
  exchange.recorder?.request(configuration);
  const { kind } = isObject(configuration) ? configuration : job.type;
  if (kind !== job.type.kind) throw badRequest(`invalid object type: the configuration must have the kind ${job.type.kind}`);
  return {
    async make(current: ApiObject | undefined): Promise<ApiObject> {
      const isCustomScale = job.subresource === 'scale' && job.resource.kind.custom;
      // As on the real server, that fails unless someone owns the count, and then it may only conflict or change nothing.
      const isOwned = Boolean(current?.metadata.managedFields);
      if (isCustomScale && !isOwned && (configuration as JsonObject).apiVersion === job.type.apiVersion) throw unappliable();
      const merged = await applyTo(job, current && documentOf(job, current), configuration, options.force ?? false);
      if (
        isCustomScale &&
        !isEqual(withEntries(merged, undefined), withEntries(documentOf(job, current as ApiObject), undefined))
      )
        throw unappliable();
      if (isOverdue(job.caller)) await nextTurn(job.caller);
      findings.conclude(exchange, unreadable);
      const object = refusing(unclassified, () => decodeValue(job.type, merged, undefined, 'nulls'));
      const { uid } = object.metadata;
      if (!current && uid)
        throw conflict(job.resource, job.name, `uid mismatch: the object gives the uid ${uid}, and none is stored`);
      checkIdentity(job, object);
      return object;
    },
  };
}
