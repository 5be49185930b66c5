// Writers to one object take turns. If all worked at once, all but one would have to do their work again, and again.
import type { Caller } from '../../base/caller.ts';
import type { Collection } from '../../storage/cache/collection.ts';

const CHECK_MS = 100;
/** No writer keeps the next waiting for longer, whatever it is doing. */
const PATIENCE_MS = 3000;

interface Waiter {
  readonly caller: Caller;
  resolve(): void;
}

/** The writers that wait for one key. It exists only while there are some. */
class Line {
  readonly #waiters: Waiter[] = [];
  readonly #timer = setInterval(() => this.#check(), CHECK_MS);
  #waitedMs = 0;

  constructor(
    public holder: Caller,
    private readonly onEmpty: () => void,
  ) {}

  join(caller: Caller): Promise<void> {
    return new Promise((resolve) => this.#waiters.push({ caller, resolve }));
  }

  pass(): void {
    const next = this.#waiters.shift();
    this.#waitedMs = 0;
    if (!next) {
      clearInterval(this.#timer);
      this.onEmpty();
      return;
    }
    this.holder = next.caller;
    next.resolve();
  }

  /** A webhook may hang for one writer alone, or write to this very object before it answers. */
  #check(): void {
    this.#waitedMs += CHECK_MS;
    const isAtWebhook = this.holder.spent.current?.place === 'admission' && this.#waitedMs > CHECK_MS;
    if (isAtWebhook || this.#waitedMs >= PATIENCE_MS) this.pass();
  }
}

const linesByCollection = new WeakMap<Collection, Map<string, Line>>();

/** Undefined when nobody else is writing to the key. Whoever has waited must call `endTurn`, as must whoever has written. */
export function awaitTurn(collection: Collection, id: string, caller: Caller): Promise<void> | undefined {
  const known = linesByCollection.get(collection);
  let line = known?.size ? known.get(id) : undefined;
  const holder = line?.holder ?? collection.get(id)?.writer;
  if (!holder || holder === caller) return undefined;
  if (!line) {
    const lines = known ?? new Map<string, Line>();
    line = new Line(holder, () => lines.delete(id));
    linesByCollection.set(collection, lines.set(id, line));
  }
  return line.join(caller);
}

export function endTurn(collection: Collection, id: string, caller: Caller): void {
  const lines = linesByCollection.get(collection);
  const line = lines?.size ? lines.get(id) : undefined;
  if (line?.holder === caller) line.pass();
}
