// Applies what a kind declares to an object that is about to be stored: prepare, then validate.

import { invalid } from '../../base/errors.ts';
import { clone, isEqual, type JsonObject, setMember } from '../../base/json.ts';
import type { Problem } from '../../base/problems.ts';
import { IN_STEP } from '../../base/runtime/cohort.ts';
import { isOverdue, nextTurn } from '../../base/runtime/scheduler.ts';
import { problemsOfManagedFields } from '../../model/apply/index.ts';
import { conform } from '../../model/codec/decode.ts';
import { type ApiObject, splitApiVersion } from '../../model/object.ts';
import { Field } from '../../model/validation/field.ts';
import { isQualifiedFinalizer, validateMetadata, validateMetadataUpdate } from '../../model/validation/metadata.ts';
import type { Kind, Update, Write } from '../kind.ts';
import type { Job } from './job.ts';

const membersOf = (object: ApiObject): JsonObject => object as unknown as JsonObject;

function prepareCreate({ resource }: Job, object: ApiObject, write: Write<ApiObject>): void {
  const { kind } = resource;
  if (kind.status && !kind.status.isKeptOnCreate) {
    const status = kind.custom ? undefined : resource.schema.fields.get('status');
    membersOf(object).status = status && conform<JsonObject>(status.schema, {});
  }
  if (kind.generation) object.metadata.generation = 1;
  kind.prepare?.(object, write);
}

function keepAllButStatus(object: JsonObject, old: JsonObject): void {
  const isKept = (key: string): boolean => key !== 'status' && key !== 'metadata';
  for (const key in object) if (isKept(key) && object[key] !== undefined && !Object.hasOwn(old, key)) delete object[key];
  for (const key in old) if (isKept(key)) setMember(object, key, old[key]);
}

function prepareUpdate({ resource: { kind }, subresource, part }: Job, object: ApiObject, write: Update<ApiObject>): void {
  const { old } = write;
  object.metadata.generation = old.metadata.generation;
  if (subresource === 'status') keepAllButStatus(membersOf(object), membersOf(old));
  else if (!part && kind.status) membersOf(object).status = clone(membersOf(old).status);
  (part ?? kind).prepare?.(object, write);

  const { metadata } = object;
  if (kind.generation && subresource !== 'status' && !isEqual(kind.generation(object), kind.generation(old))) {
    metadata.generation = Number(old.metadata.generation ?? 0) + 1;
  }
  // In a custom object Go's zero time counts as none.
  if (kind.custom && metadata.deletionTimestamp === null) metadata.deletionTimestamp = undefined;
  metadata.uid ||= old.metadata.uid;
  metadata.creationTimestamp = old.metadata.creationTimestamp;
  if (old.metadata.deletionTimestamp) metadata.deletionTimestamp = old.metadata.deletionTimestamp;
  metadata.deletionGracePeriodSeconds ??= old.metadata.deletionGracePeriodSeconds;
}

function warnOfFinalizers({ resource, caller }: Job, object: ApiObject, old: ApiObject | undefined): void {
  if (!resource.kind.custom) return;
  const known = new Set(old?.metadata.finalizers);
  for (const finalizer of object.metadata.finalizers ?? []) {
    if (isQualifiedFinalizer(finalizer) || known.has(finalizer)) continue;
    caller.warn(
      `metadata.finalizers: "${finalizer}": prefer a domain-qualified finalizer name, such as example.com/${finalizer}`,
    );
  }
}

function checkMetadata(metadata: Field<ApiObject['metadata']>, kind: Kind, part: Job['part']): void {
  if (kind.metadata) metadata.check(kind.metadata);
  else if (!part || part.checksNames) validateMetadata(metadata, kind);
  else
    validateMetadata(metadata, {
      isNamespaced: kind.isNamespaced,
      needsQualifiedFinalizers: kind.needsQualifiedFinalizers && !part.takesPlainFinalizers,
    });
}

/** An object that was stored with a malformed entry is not locked by it. */
function checkManagers({ metadata }: ApiObject, old: ApiObject | undefined, problems: Problem[]): void {
  const found = problemsOfManagedFields(metadata.managedFields);
  if (found.length > 0 && problemsOfManagedFields(old?.metadata.managedFields).length === 0) problems.push(...found);
}

/** Prepares and validates an object, and throws 422 with every problem that it has. */
export async function applyRules(job: Job, object: ApiObject, write: Write<ApiObject>): Promise<void> {
  const { resource, caller } = job;
  const { kind } = resource;
  const { old } = write;
  const update = write as Update<ApiObject>;
  const part = old && job.part;
  if (isOverdue(job.caller)) await nextTurn(job.caller);
  if (old) prepareUpdate(job, object, update);
  else prepareCreate(job, object, write);

  await IN_STEP;
  if (isOverdue(job.caller)) await nextTurn(job.caller);
  const problems: Problem[] = [];
  const { features, flags } = job.core;
  const field = new Field(object, { object, old, features, allowsPrivileged: flags['allow-privileged'], problems });
  const metadata = field.at('metadata');
  const isMetadataLast = kind.checksMetadataLast && !old;
  if (!isMetadataLast) checkMetadata(metadata, kind, part);
  if (old) validateMetadataUpdate(metadata, old.metadata);
  checkManagers(object, old, problems);
  const waiting = part ? part.validate?.(field, old, update) : kind.validate?.(field, write);
  if (waiting) await waiting;
  if (isMetadataLast && problems.length === 0) checkMetadata(metadata, kind, part);
  if (old && !part) kind.validateUpdate?.(field, old, update);
  if (problems.length > 0) {
    // A custom object is refused under the type that it claims.
    const { group } = splitApiVersion(object.apiVersion || kind.apiVersion);
    throw invalid({ group: kind.invalidGroup ?? group, kind: object.kind || kind.kind }, object.metadata.name ?? '', problems);
  }

  await IN_STEP;
  if (isOverdue(job.caller)) await nextTurn(job.caller);
  for (const warning of (part ? part.warnings?.(object, update) : kind.warnings?.(object, write)) ?? []) caller.warn(warning);
  warnOfFinalizers(job, object, old);
}
