// What the controllers of a simulated cluster share: their loop, their timers, and who owns what.
import type { ApiObject } from '../../model/object.ts';
import type { OwnerReference } from '../../model/schema/types/meta-v1.ts';
import type { Core } from '../../rest/core.ts';
import { Queue } from '../../rest/reconciling/queue.ts';
import type { Stored } from '../../rest/view.ts';
import { follow } from '../controllers/access.ts';

/** Gives the time at which it wants to run again, if nothing changes before. */
export type Reconcile<T> = (object: T) => Promise<number | undefined>;

export interface Controller<T> {
  wake(namespace: string | undefined, name: string | undefined): void;
  /** All of its objects, or those of one namespace, that pass the test. */
  wakeAll(namespace?: string, test?: (object: T) => unknown): void;
}

export const controllerOf = ({ metadata }: ApiObject): OwnerReference | undefined =>
  metadata.ownerReferences?.find(({ controller }) => controller);

export const idOf = ({ metadata }: ApiObject): string => `${metadata.namespace ?? ''}/${metadata.name}`;

/** The earliest of the times that there are. */
export function earliest(times: readonly (number | undefined)[]): number | undefined {
  let first: number | undefined;
  for (const time of times) if (time !== undefined && (first === undefined || time < first)) first = time;
  return first;
}

/** Objects by a key that each one has, kept up to date. They are shared, and must not be changed. */
export class Index<T extends ApiObject> {
  readonly #byKey = new Map<string, Map<string, T>>();

  constructor(world: World, id: string, keyOf: (object: T) => string | undefined) {
    world.follow<T>(id, (current, previous) => {
      const [key, formerKey] = [current && keyOf(current), previous && keyOf(previous)];
      if (previous && formerKey !== undefined && formerKey !== key) {
        const group = this.#byKey.get(formerKey);
        if (group?.delete(idOf(previous)) && group.size === 0) this.#byKey.delete(formerKey);
      }
      if (current && key !== undefined) this.#byKey.set(key, (this.#byKey.get(key) ?? new Map()).set(idOf(current), current));
    });
  }

  /** In the order in which they came. */
  get(key = ''): T[] {
    return [...(this.#byKey.get(key)?.values() ?? [])];
  }
}

export class World {
  readonly core: Core;
  readonly #timers = new Map<string, { readonly due: number; cancel(): void }>();
  /** One for all controllers, and one key at a time, so that the same steps always have the same outcome. */
  readonly #queue: Queue;
  readonly #reconcilers = new Map<string, (namespace: string, name: string) => Promise<number | undefined> | undefined>();
  /** The cache lets go of an object when it is replaced, and each listener would then decode it again. */
  readonly #objects = new WeakMap<Stored<unknown>, unknown>();
  #replaced: Stored<unknown> | undefined;
  readonly #owned = new Map<string, Index<ApiObject>>();

  constructor(core: Core) {
    this.core = core;
    this.#queue = new Queue(core, 'simulation', (key) => this.#run(key), 1);
    core.onStop(() => {
      for (const { cancel } of this.#timers.values()) cancel();
    });
  }

  get now(): number {
    return this.core.clock.now();
  }

  /** When a controller next wants to run. */
  get nextDue(): number | undefined {
    return earliest([...this.#timers.values()].map(({ due }) => due));
  }

  get<T>(id: string, namespace: string | undefined, name: string | undefined): T | undefined {
    return this.core.objects.view<T>(id).get(namespace ?? '', name ?? '');
  }

  list<T>(id: string, namespace?: string): T[] {
    return this.core.objects.view<T>(id).list(namespace);
  }

  /** Calls back for each object that is there now, and then for each change. `changed` is the one of the two that exists. */
  follow<T>(id: string, listener: (current: T | undefined, previous: T | undefined, changed: T) => void): void {
    follow<T>(this.core, id, (current, previous) => {
      const [now, before] = [current && this.#objectOf(current), previous && this.#objectOf(previous)];
      if (previous && previous !== this.#replaced) {
        if (this.#replaced) this.#objects.delete(this.#replaced);
        this.#replaced = previous;
      }
      listener(now, before, (now ?? before) as T);
    });
  }

  #objectOf<T>(stored: Stored<T>): T {
    if (!this.#objects.has(stored)) this.#objects.set(stored, stored.object);
    return this.#objects.get(stored) as T;
  }

  /** The objects of a resource that `owner` controls. */
  owned<T extends ApiObject>(id: string, owner: ApiObject): T[] {
    return this.#ownedIn(id).get(owner.metadata.uid) as T[];
  }

  /** Those that nothing controls. */
  orphans<T extends ApiObject>(id: string, namespace: string | undefined): T[] {
    return this.#ownedIn(id).get(`${namespace}/`) as T[];
  }

  /** Runs `reconcile` for each object of a resource, whenever it or an object that it controls in one of `owns` changes. */
  control<T extends ApiObject>(name: string, id: string, reconcile: Reconcile<T>, owns: readonly string[] = []): Controller<T> {
    this.#reconcilers.set(name, (namespace, objectName) => {
      const object = this.get<T>(id, namespace, objectName);
      return object && reconcile(object);
    });
    const enqueue = (object: T): void => this.#queue.add(`${name}/${idOf(object)}`);
    const controller: Controller<T> = {
      wake: (namespace, objectName) => this.#queue.add(`${name}/${namespace ?? ''}/${objectName}`),
      wakeAll: (namespace, test = () => true) => {
        for (const object of this.list<T>(id, namespace)) if (test(object)) enqueue(object);
      },
    };
    this.follow<T>(id, (_current, _previous, changed) => enqueue(changed));
    for (const ownedId of owns) {
      this.#ownedIn(ownedId);
      this.follow<ApiObject>(ownedId, (current, previous, { metadata: { namespace } }) => {
        for (const owner of [current && controllerOf(current), previous && controllerOf(previous)])
          if (owner && this.get<T>(id, namespace, owner.name)?.metadata.uid === owner.uid) controller.wake(namespace, owner.name);
        // An orphan may be theirs to adopt.
        const isNews = !previous || controllerOf(previous) || previous.metadata.labels !== current?.metadata.labels;
        if (current && !controllerOf(current) && isNews) controller.wakeAll(namespace);
      });
    }
    return controller;
  }

  #ownedIn(id: string): Index<ApiObject> {
    const index =
      this.#owned.get(id) ?? new Index(this, id, (object) => controllerOf(object)?.uid ?? `${object.metadata.namespace}/`);
    this.#owned.set(id, index);
    return index;
  }

  async #run(key: string): Promise<void> {
    const [controller = '', namespace = '', name = ''] = key.split('/');
    const due = await this.#reconcilers.get(controller)?.(namespace, name);
    this.#timers.get(key)?.cancel();
    this.#timers.delete(key);
    if (due === undefined || this.core.stopping.aborted) return;
    const cancel = this.core.clock.after(Math.max(due - this.now, 0), () => {
      this.#timers.delete(key);
      this.#queue.add(key);
    });
    this.#timers.set(key, { due, cancel });
  }
}
