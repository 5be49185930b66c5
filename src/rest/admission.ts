import type { Caller } from '../base/caller.ts';
import type { Json, JsonObject } from '../base/json.ts';
import type { Edit } from '../base/trail.ts';
import type { ApiObject, MaybePromise, TypeName } from '../model/object.ts';
import type { Resource } from './resource.ts';

export interface AdmissionRequest<T extends ApiObject = ApiObject> {
  readonly operation: 'CREATE' | 'UPDATE' | 'DELETE' | 'CONNECT';
  /** `resource.id` is `pods`, `deployments.apps` and so on. */
  readonly resource: Resource;
  readonly subresource: string;
  /** The type of `object`, which differs from the resource's for a subresource such as `scale`. */
  readonly type: TypeName;
  /** For a Namespace this is its own name, except on create, as in the URL. */
  readonly namespace: string;
  /** Empty while a name is yet to be generated. */
  readonly name: string;
  /** Whether a DELETE is one of those of a whole collection, whose reviews have no name. */
  readonly isOfCollection?: boolean | undefined;
  /** A mutating plugin changes or replaces it. It has no kind and apiVersion unless it is custom. Undefined on DELETE. */
  object: T | undefined;
  /** Must not be changed. */
  readonly old: T | undefined;
  readonly isDryRun: boolean;
  /** The CreateOptions, UpdateOptions or DeleteOptions, with kind and apiVersion. */
  options(): JsonObject | undefined;
  readonly caller: Caller;
  /** A webhook that changes the object sets `wanted`. Every mutating plugin then runs once more, and sees `running`. */
  reinvocation?: 'wanted' | 'running';
  /** What the running plugin has changed through `assign`. */
  edits?: Edit[];
  /** An object of `type`, with its defaults, from JSON such as a webhook's patch leaves. Throws `DecodeError`. */
  decode(value: Json): T;
}

/** A plugin refuses a request by throwing an `ApiError`. It returns a promise only when it really waits. */
export interface AdmissionPlugin {
  /** The ids of the resources that it looks at; all when left out. */
  readonly resources?: readonly string[];
  mutate?(request: AdmissionRequest): MaybePromise<void>;
  validate?(request: AdmissionRequest): MaybePromise<void>;
}

/** The enabled plugins, in order. */
export interface AdmissionChain {
  mutate(request: AdmissionRequest): MaybePromise<void>;
  validate(request: AdmissionRequest): MaybePromise<void>;
}
