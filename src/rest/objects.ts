// How the server's own parts write objects: through the same steps as a client's request, without HTTP.
import type { Caller, User } from '../base/caller.ts';
import { noSuchPath } from '../base/errors.ts';
import type { Json, JsonObject } from '../base/json.ts';
import type { TimeSpent } from '../base/time-spent.ts';
import { Exchange } from '../http/exchange.ts';
import type { ApiObject, MaybePromise } from '../model/object.ts';
import type { DeleteOptions } from '../model/schema/types/meta-v1.ts';
import type { Core } from './core.ts';
import type { Part } from './kind.ts';
import { catchUp } from './read/freshness.ts';
import type { Resource } from './resource.ts';
import { View } from './view.ts';
import { createObject } from './write/create.ts';
import { deleteObject } from './write/delete.ts';
import { bodyTypeOf, decodeValue, type Job } from './write/job.ts';
import { withRoomToDelete } from './write/room.ts';
import { applyTo, track } from './write/tracking.ts';
import { updateObject } from './write/update.ts';

export type { Stored, View } from './view.ts';

const SERVER_USER: User = { name: 'system:apiserver', groups: ['system:masters', 'system:authenticated'] };
const OWN_TIMEOUT_MS = 60_000;

export type DeepPartial<T> = Json extends T ? T : { [K in keyof T]?: DeepPartial<T[K]> };

export interface OwnWriteOptions<T = ApiObject> {
  readonly subresource?: string;
  /** The version to write in, when that is not the one in which the resource is stored. */
  readonly version?: Resource;
  /** Rules of the caller's own, in place of the kind's or the subresource's. */
  readonly part?: Part<T>;
  /** Defaults to the server itself. */
  readonly caller?: Caller;
  readonly isDryRun?: boolean;
  readonly skipAdmission?: boolean;
  /** False leaves managedFields as they are. */
  readonly manager?: string | false;
}

/** The server as the caller of one piece of its own work. */
class OwnCaller implements Caller {
  readonly user = SERVER_USER;
  readonly spent: TimeSpent = { queue: 0, admission: 0, storage: 0 };
  #signal: AbortSignal | undefined;

  get signal(): AbortSignal {
    this.#signal ??= AbortSignal.timeout(OWN_TIMEOUT_MS);
    return this.#signal;
  }

  throwIfAborted(): void {
    this.#signal?.throwIfAborted();
  }

  warn(): void {}

  annotate(): void {}
}

/** Resources are named by id, such as `pods` or `deployments.apps`. */
export class Objects {
  readonly #core: Core;
  readonly #views = new Map<string, View<unknown>>();

  constructor(core: Core) {
    this.#core = core;
  }

  view<T>(id: string): View<T> {
    const view = this.#views.get(id) ?? new View(this.#core.catalog, id);
    this.#views.set(id, view);
    return view as View<T>;
  }

  /** On a shared store, waits until the views show what other servers have written. */
  catchUp(caller: Caller = new OwnCaller()): Promise<void> | undefined {
    return catchUp(this.#core.cache, caller);
  }

  async create<T extends ApiObject>(
    id: string,
    object: NoInfer<T | DeepPartial<T>>,
    options: OwnWriteOptions<T> = {},
  ): Promise<void> {
    const job = this.#jobOf(id, (object as Partial<ApiObject>).metadata?.namespace ?? '', '', options);
    const { apiVersion, kind } = job.type;
    await createObject(job, decodeValue(job.type, { apiVersion, kind, ...object } as Json));
  }

  /** `change` edits a fresh copy, and runs again after a conflict. When it returns false, nothing is written. */
  async update<T extends ApiObject>(
    id: string,
    namespace: string,
    name: string,
    change: (object: T) => MaybePromise<unknown>,
    options: OwnWriteOptions<T> = {},
  ): Promise<T> {
    const job = this.#jobOf(id, namespace, name, options);
    const { entry } = await updateObject(job, {
      async make(current: ApiObject | undefined): Promise<ApiObject | undefined> {
        const copy = decodeValue(job.type, current as unknown as Json);
        if ((await change(copy as T)) === false) return undefined;
        return track(job, current, decodeValue(job.type, copy as unknown as Json));
      },
    });
    await job.resource.form.prefetch([entry]);
    return job.resource.form.read(entry) as T;
  }

  /** Replaces the status, unless the object has changed since `seen`. Gives whether it did. Quicker than `update`. */
  async setStatus(id: string, seen: ApiObject, status: unknown, options: OwnWriteOptions = {}): Promise<boolean> {
    const { namespace = '', name = '', resourceVersion } = seen.metadata;
    const job = this.#jobOf(id, namespace, name, { ...options, subresource: 'status' });
    let isCurrent = false;
    await updateObject(job, {
      make(current: ApiObject | undefined): MaybePromise<ApiObject | undefined> {
        isCurrent = current?.metadata.resourceVersion === resourceVersion;
        return isCurrent ? track(job, current, decodeValue(job.type, { ...current, status } as unknown as Json)) : undefined;
      },
    });
    return isCurrent;
  }

  /** As `update`, for large objects: `make` gives a well-formed object with fresh metadata, which may share the rest with `current`. */
  async amend<T extends ApiObject>(
    id: string,
    namespace: string,
    name: string,
    make: (current: T) => T | undefined,
    options: OwnWriteOptions<T> = {},
  ): Promise<void> {
    const job = this.#jobOf(id, namespace, name, options);
    await updateObject(job, {
      make(current: ApiObject | undefined): MaybePromise<ApiObject | undefined> {
        const next = make(current as T);
        return next && track(job, current, next);
      },
    });
  }

  /** Server-side apply, with force, to an object that exists. */
  async apply(id: string, configuration: object, options: OwnWriteOptions = {}): Promise<void> {
    const { namespace = '', name = '' } = (configuration as ApiObject).metadata;
    const job = this.#jobOf(id, namespace, name, options);
    const typed = (object: object | undefined) =>
      ({ apiVersion: job.type.apiVersion, kind: job.type.kind, ...object }) as JsonObject;
    await updateObject(job, {
      make: async (current) => decodeValue(job.type, await applyTo(job, typed(current), typed(configuration), true)),
    });
  }

  async delete(
    id: string,
    namespace: string,
    name: string,
    how: DeleteOptions = {},
    options: OwnWriteOptions = {},
  ): Promise<void> {
    const isDryRun = options.isDryRun || Boolean(how.dryRun?.length);
    const job = { ...this.#jobOf(id, namespace, name, options), options: how, isDryRun };
    // A request that deletes on its way, as an eviction does, has its room already.
    await (job.caller instanceof Exchange ? deleteObject(job, how) : withRoomToDelete(job, () => deleteObject(job, how)));
  }

  #jobOf<T>(id: string, namespace: string, name: string, options: OwnWriteOptions<T>): Job {
    const resource = options.version ?? this.#core.catalog.byId(id);
    if (!resource) throw noSuchPath();
    const { subresource = '', manager = 'kube-apiserver', isDryRun = false } = options;
    return {
      core: this.#core,
      caller: options.caller ?? new OwnCaller(),
      resource,
      namespace,
      name,
      subresource,
      part: (options.part as Part<ApiObject> | undefined) ?? resource.subresources.get(subresource)?.part,
      type: bodyTypeOf(resource),
      manager: manager === false ? undefined : manager,
      isDryRun,
      skipsAdmission: options.skipAdmission ?? false,
      options: isDryRun ? { dryRun: ['All'] } : {},
    };
  }
}
