// How one controller writes: through admission, as the user that the real one has, and with its Events.

import { hasReason, messageOf } from '../../base/errors.ts';
import { isEqual } from '../../base/json.ts';
import { nextTurn, shouldYield } from '../../base/runtime/scheduler.ts';
import { formatTime } from '../../model/codec/time.ts';
import type { ApiObject } from '../../model/object.ts';
import type { Event } from '../../model/schema/types/core-v1.ts';
import type { DeleteOptions, OwnerReference } from '../../model/schema/types/meta-v1.ts';
import { selects } from '../../model/selectors.ts';
import type { DeepPartial, OwnWriteOptions } from '../../rest/objects.ts';
import { ignoreMissing, type Writer, writerFor } from '../controllers/access.ts';
import { idOf, type World } from './world.ts';

/** As the real recorders, it says this much about one object and then falls silent for a while. */
const EVENT_BURST = 25;
const EVENT_REFILL_MS = 5 * 60_000;
const MOST_REMEMBERED = 4096;

type Selecting = ApiObject & { spec: { selector?: Parameters<typeof selects>[0] } };

/** What has been said about one object: the names of its Events by their text, and when it may be spoken of again. */
interface Said {
  readonly names: Map<string, string>;
  debtUntil: number;
}

let eventCount = 0;

export class Actor {
  readonly #world: World;
  readonly #component: string;
  readonly #writer: Writer;
  readonly #said = new Map<string, Said>();

  constructor(world: World, component: string, writer: Writer = writerFor(world.core, component)) {
    this.#world = world;
    this.#component = component;
    this.#writer = writer;
  }

  get caller(): Writer['caller'] {
    return this.#writer.caller;
  }

  create<T extends ApiObject>(id: string, object: NoInfer<T | DeepPartial<T>>, options?: OwnWriteOptions<T>): Promise<void> {
    return this.#world.core.objects.create<T>(id, object, { ...this.#writer, ...options });
  }

  /** Changes an object unless it has changed since it was read, in which case its controller is about to run again anyway. */
  async change<T extends ApiObject>(
    id: string,
    seen: T,
    edit: (object: T) => void,
    options?: OwnWriteOptions<T>,
  ): Promise<boolean> {
    const { namespace = '', name = '', resourceVersion } = seen.metadata;
    let isChanged = false;
    function editIfCurrent(object: T): boolean {
      isChanged = object.metadata.resourceVersion === resourceVersion;
      if (isChanged) edit(object);
      return isChanged;
    }
    await this.#world.core.objects
      .update(id, namespace, name, editIfCurrent, { ...this.#writer, ...options })
      .catch(ignoreMissing);
    return isChanged;
  }

  /** Whether the object has that status now. */
  async setStatus<T extends ApiObject & { status?: object }>(id: string, seen: T, status: T['status']): Promise<boolean> {
    if (isEqual(seen.status, status)) return true;
    return (await this.#world.core.objects.setStatus(id, seen, status, this.#writer).catch(ignoreMissing)) ?? false;
  }

  delete(id: string, { metadata: { namespace = '', name = '', uid } }: ApiObject, how: DeleteOptions = {}): Promise<void> {
    return this.#world.core.objects
      .delete(id, namespace, name, { ...how, preconditions: { uid } }, this.#writer)
      .catch(ignoreMissing);
  }

  /** Writes for one item after another, and lets requests in between. It stops at an error, which usually holds for all. */
  async each<T>(items: Iterable<T>, write: (item: T) => Promise<unknown>): Promise<void> {
    for (const item of items) {
      if (shouldYield()) await nextTurn();
      this.#world.core.stopping.throwIfAborted();
      await write(item);
    }
  }

  referenceTo(id: string, { metadata: { name = '', uid = '' } }: ApiObject): OwnerReference {
    const { apiVersion = '', kind = '' } = this.#world.core.catalog.byId(id)?.kind ?? {};
    return { apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true };
  }

  /** The objects that an owner's selector picks: it adopts those that nothing controls, and lets go those that no longer fit. */
  async claim<T extends ApiObject>(ownerId: string, owner: Selecting, id: string): Promise<T[]> {
    const fits = ({ metadata }: T): boolean => selects(owner.spec.selector, metadata.labels);
    if (!owner.metadata.deletionTimestamp) {
      const strays = this.#world.owned<T>(id, owner).filter((object) => !fits(object));
      const found = this.#world
        .orphans<T>(id, owner.metadata.namespace)
        .filter((one) => fits(one) && !one.metadata.deletionTimestamp);
      for (const object of [...strays, ...found]) {
        await this.change(id, object, ({ metadata }) => {
          const others = metadata.ownerReferences?.filter(({ uid }) => uid !== owner.metadata.uid) ?? [];
          metadata.ownerReferences = fits(object) ? [...others, this.referenceTo(ownerId, owner)] : others;
        });
      }
    }
    return this.#world.owned<T>(id, owner).filter(fits);
  }

  /** An Event that repeats an earlier one counts that one up. One that is refused is no reason to stop. */
  async tell(id: string, about: ApiObject, type: 'Normal' | 'Warning', reason: string, message: string): Promise<void> {
    const { core, now } = this.#world;
    const said = this.#said.get(idOf(about) + about.metadata.uid) ?? { names: new Map<string, string>(), debtUntil: now };
    if (this.#said.size >= MOST_REMEMBERED) this.#said.clear();
    this.#said.set(idOf(about) + about.metadata.uid, said);
    if (said.debtUntil - now >= EVENT_BURST * EVENT_REFILL_MS - 1000) return;
    said.debtUntil = Math.max(said.debtUntil, now) + EVENT_REFILL_MS;

    const { namespace, name, uid, resourceVersion } = about.metadata;
    const lastTimestamp = formatTime(now);
    const earlier = this.#world.get<Event>('events', namespace ?? 'default', said.names.get(reason + message));
    const { apiVersion, kind } = this.referenceTo(id, about);
    const eventName = `${name?.slice(0, 230)}.${now.toString(16)}${(eventCount++ % 0x10000).toString(16).padStart(4, '0')}`;
    if (!earlier) said.names.set(reason + message, eventName);
    const writing = earlier
      ? this.change('events', earlier, (event) => Object.assign(event, { count: (event.count ?? 1) + 1, lastTimestamp }))
      : this.create<Event>('events', {
          metadata: { namespace: namespace ?? 'default', name: eventName },
          involvedObject: { apiVersion, kind, namespace, name, uid, resourceVersion },
          ...{ type, reason, message, count: 1, firstTimestamp: lastTimestamp, lastTimestamp },
          source: { component: this.#component },
          reportingComponent: this.#component,
        });
    await writing.catch((error: unknown) => {
      if (!hasReason(error, 'Forbidden') && !core.stopping.aborted)
        core.log.warn('An Event was not recorded', { err: messageOf(error) });
    });
  }
}
