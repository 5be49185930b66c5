import { LOOP_COSTS } from '../costs.ts';
import { type EvaluationError, fail, isAbsorbable } from '../errors.ts';
import type { Loop, LoopAction } from '../syntax/tree.ts';
import { CelList, CelMap, ValueList, ValueMap } from '../values/collections.ts';
import { compare, Optional, type Value } from '../values/value.ts';
import { asBoolean, type Frame, noOverload, type Step } from './frame.ts';

/** A loop in progress. Each `next()` puts another item in the loop's variables. */
class Cursor {
  private index = -1;
  private readonly keys: readonly Value[] | undefined;
  private readonly size: number;

  constructor(
    private readonly frame: Frame,
    private readonly range: CelList | CelMap,
    private readonly slot: number,
    private readonly hasTwoVariables: boolean,
  ) {
    this.keys = range instanceof CelMap ? range.keys() : undefined;
    this.size = range.size;
  }

  /** The first variable's value. */
  get current(): Value {
    return this.frame.locals[this.slot] ?? null;
  }

  next(): boolean {
    const { frame, range, slot } = this;
    const index = ++this.index;
    if (index >= this.size) return false;
    frame.step();
    if (range instanceof CelMap) {
      const key = this.keys?.[index] ?? null;
      frame.locals[slot] = key;
      if (this.hasTwoVariables) frame.locals[slot + 1] = range.get(key) ?? null;
    } else if (this.hasTwoVariables) {
      frame.locals[slot] = index;
      frame.locals[slot + 1] = range.at(index);
    } else frame.locals[slot] = range.at(index);
    return true;
  }
}

/** `body` gives `undefined` for an item that the filter drops. */
type Fold = (cursor: Cursor, body: (frame: Frame) => Value | undefined, frame: Frame) => Value;

/** Looks for an item that gives `decisive`. An error counts only if there is none. */
function search(decisive: boolean): Fold {
  return (cursor, body, frame) => {
    let failure: EvaluationError | undefined;
    while (cursor.next()) {
      try {
        if (asBoolean(body(frame) ?? null) === decisive) return decisive;
      } catch (error) {
        if (!isAbsorbable(error)) throw error;
        failure ??= error;
      }
    }
    if (failure) throw failure;
    return !decisive;
  };
}

function collectMap(add: (map: ValueMap, key: Value, result: Value) => void): Fold {
  return (cursor, body, frame) => {
    const map = new ValueMap();
    while (cursor.next()) {
      const result = body(frame);
      if (result !== undefined) add(map, cursor.current, result);
    }
    return map;
  };
}

function addEntries(map: ValueMap, _key: Value, entries: Value): void {
  if (!(entries instanceof CelMap)) noOverload('transformMapEntry', entries);
  for (const key of entries.keys()) {
    if (map.has(key)) fail('transformMapEntry gave the same key twice');
    map.set(key, entries.get(key) ?? null);
  }
}

const FOLDS: Readonly<Record<Exclude<LoopAction, 'optMap' | 'optFlatMap'>, Fold>> = {
  all: search(false),
  exists: search(true),
  existsOne(cursor, body, frame) {
    let count = 0;
    while (cursor.next()) if (asBoolean(body(frame) ?? null)) count++;
    return count === 1;
  },
  list(cursor, body, frame) {
    const items: Value[] = [];
    while (cursor.next()) {
      const item = body(frame);
      if (item !== undefined) items.push(item);
    }
    return new ValueList(items);
  },
  map: collectMap((map, key, value) => map.set(key, value)),
  entries: collectMap(addEntries),
  sortBy(cursor, body, frame) {
    const rows: { item: Value; rank: Value }[] = [];
    while (cursor.next()) rows.push({ item: cursor.current, rank: body(frame) ?? null });
    return new ValueList(rows.sort((a, b) => compare(a.rank, b.rank)).map(({ item }) => item));
  },
};

function optionalStep(action: LoopAction, slot: number, range: Step, body: Step): Step {
  return (frame) => {
    const optional = range(frame);
    if (!(optional instanceof Optional)) return noOverload(action, optional);
    if (optional.value === undefined) return optional;
    frame.charge(LOOP_COSTS[action].once);
    frame.locals[slot] = optional.value;
    return action === 'optMap' ? new Optional(body(frame)) : body(frame);
  };
}

/** The loop's variables live in `slot` and the one after it. */
export function loopStep({ action, variables }: Loop, slot: number, range: Step, filter: Step | undefined, body: Step): Step {
  if (action === 'optMap' || action === 'optFlatMap') return optionalStep(action, slot, range, body);
  const fold = FOLDS[action];
  const { each } = LOOP_COSTS[action];
  const round = (frame: Frame): Value | undefined => {
    const isKept = !filter || asBoolean(filter(frame));
    frame.charge(isKept ? each : 1);
    return isKept ? body(frame) : undefined;
  };
  return (frame) => {
    const items = range(frame);
    if (!(items instanceof CelList || items instanceof CelMap)) return noOverload('a loop', items);
    frame.cost++;
    return fold(new Cursor(frame, items, slot, variables.length === 2), round, frame);
  };
}
