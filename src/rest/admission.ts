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
  /** A mutating plugin changes or replaces it. Only a custom object has its kind and apiVersion set. Undefined on DELETE. */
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
  decode(value: Json, report?: (problem: string) => void): T;
}

/**
 * Judges creates, updates, deletes and connections, after authorization. Reads never come here.
 *
 * Every plugin's `mutate` runs before the kind's validation, and every `validate` after it, on the object that will be
 * stored. So a promise about the stored object is kept in `validate`: a later plugin can undo a mutation.
 *
 * A plugin refuses by throwing an `ApiError`. No later plugin runs then, and nothing is stored. Passing promises nothing:
 * a later plugin or the store may still refuse. One request can come several times, after a conflict or a webhook's
 * change, so a mutation must be safe to repeat. A plugin has no effect elsewhere when `isDryRun` is set.
 *
 * It returns a promise only when it really waits, since each one costs the write a turn of the loop.
 */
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
