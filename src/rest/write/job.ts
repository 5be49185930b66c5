// One write, whether a client or the server itself asked for it, and the steps that every write shares.

import { badRequest } from '../../base/errors.ts';
import type { Json } from '../../base/json.ts';
import { IN_STEP } from '../../base/runtime/cohort.ts';
import { isOverdue, nextTurn } from '../../base/runtime/scheduler.ts';
import { countWait } from '../../base/time-spent.ts';
import { readEntries } from '../../model/apply/index.ts';
import { conform } from '../../model/codec/decode.ts';
import type { ApiObject, TypeName } from '../../model/object.ts';
import { builtinSchema } from '../../model/schema/builtin.ts';
import type { ObjectSchema } from '../../model/schema/schema.ts';
import type { AdmissionRequest } from '../admission.ts';
import type { Kept, Kind, Operation, Part } from '../kind.ts';
import type { Resource } from '../resource.ts';

/** The type of object that an endpoint takes: the resource's own, or another such as Scale. */
export interface BodyType extends TypeName {
  readonly schema: ObjectSchema;
  readonly custom?: Kind['custom'];
  /** An older version of the same shape, in which a body may come too. */
  readonly formerApiVersion?: string;
  defaults?(object: ApiObject): void;
}

export interface Job extends Operation {
  readonly resource: Resource;
  readonly subresource: string;
  /** The rules of the subresource, in place of the kind's own. */
  readonly part: Part<ApiObject> | undefined;
  readonly type: BodyType;
  /** Undefined leaves managedFields as they are. */
  readonly manager: string | undefined;
  readonly skipsAdmission: boolean;
  readonly isOfCollection?: boolean;
  /** As the client gave them. */
  readonly options: object;
}

/** What a kind's rules are told. It is spelled out, because a spread that adds a member makes a new hidden class each time. */
export function writeOf<Old>({ core, caller, namespace, name, isDryRun }: Job, old: Old): Operation & { readonly old: Old } {
  return { core, caller, namespace, name, isDryRun, old };
}

export function bodyTypeOf(resource: Resource, other?: TypeName, defaults?: BodyType['defaults']): BodyType {
  if (other) return { ...other, schema: builtinSchema(other.apiVersion, other.kind, resource.release), defaults };
  const { apiVersion, kind, custom } = resource.kind;
  return { apiVersion, kind, custom, schema: resource.schema, defaults: resource.kind.defaults };
}

/** Finishes a freshly decoded object: only a custom one keeps its kind and apiVersion, and all get their defaults. */
export function withDefaults(type: BodyType, object: ApiObject): ApiObject {
  if (!type.custom && (object.kind ?? object.apiVersion) !== undefined) {
    object.kind = undefined;
    object.apiVersion = undefined;
  }
  type.defaults?.(object);
  return object;
}

/** A fresh object with its defaults. Throws `DecodeError`. */
export function decodeValue(type: BodyType, value: Json, report?: (problem: string) => void, kept?: Kept): ApiObject {
  return withDefaults(
    type,
    type.custom ? type.custom.decode(value, report, kept) : conform<ApiObject>(type.schema, value, report),
  );
}

/** Gives the object the namespace of its URL, unless it names another. */
export function ensureNamespace({ namespace }: Job, { metadata }: ApiObject): void {
  if (namespace && metadata.namespace && metadata.namespace !== namespace) {
    throw badRequest('the namespace of the provided object does not match the namespace sent on the request');
  }
  if (namespace || metadata.namespace) metadata.namespace = namespace || undefined;
}

const OPTIONS_KINDS = { CREATE: 'CreateOptions', UPDATE: 'UpdateOptions', DELETE: 'DeleteOptions', CONNECT: undefined };

export function admissionRequestOf(
  job: Job,
  operation: AdmissionRequest['operation'],
  object: ApiObject | undefined,
  old: ApiObject | undefined,
): AdmissionRequest {
  const { resource, subresource, type, caller, isDryRun } = job;
  const optionsKind = OPTIONS_KINDS[operation];
  const name = job.name || (object?.metadata.name ?? '');
  return {
    operation,
    resource,
    subresource,
    type,
    namespace: resource.id === 'namespaces' ? name : job.namespace,
    name,
    isOfCollection: job.isOfCollection,
    object,
    old,
    isDryRun,
    caller,
    options: () =>
      optionsKind ? { kind: optionsKind, apiVersion: 'meta.k8s.io/v1', ...job.options, force: undefined } : undefined,
    decode: (value, report) => decodeValue(type, value, report),
  };
}

/** Runs one phase of admission. Returns a promise only when a plugin waits. */
export function admit(job: Job, phase: 'mutate' | 'validate', request: AdmissionRequest): Promise<void> | undefined {
  if (job.skipsAdmission) return undefined;
  const began = performance.now();
  const waiting = job.core.admission[phase](request);
  if (waiting) return countWait(job.caller.spent, 'admission', waiting, began);
  job.caller.spent.admission += performance.now() - began;
  return undefined;
}

function dropRepeatedOwners(job: Job, { metadata }: ApiObject): void {
  const owners = metadata.ownerReferences;
  if (!owners || owners.length < 2) return;
  const distinct = new Map(owners.map((owner) => [JSON.stringify(owner), owner]));
  if (distinct.size === owners.length) return;
  metadata.ownerReferences = [...distinct.values()];
  job.caller.warn('.metadata.ownerReferences contains duplicate entries; each is stored once, so send each once');
}

/** Runs mutating admission on an object that is to be created or updated, and gives the result. */
export async function mutate(job: Job, object: ApiObject, old: ApiObject | undefined): Promise<ApiObject> {
  const { managedFields } = object.metadata;
  await IN_STEP;
  if (isOverdue(job.caller)) await nextTurn(job.caller);
  dropRepeatedOwners(job, object);
  const request = admissionRequestOf(job, old ? 'UPDATE' : 'CREATE', object, old);
  const waiting = admit(job, 'mutate', request);
  if (waiting) await waiting;
  const mutated = request.object as ApiObject;
  if (mutated === object) return object;
  ensureNamespace(job, mutated);
  dropRepeatedOwners(job, mutated);
  if (readEntries(mutated.metadata.managedFields ?? []) === undefined) {
    job.caller.warn('.metadata.managedFields was in an invalid state after admission, so that change to it was undone');
    mutated.metadata.managedFields = managedFields;
  }
  return mutated;
}
