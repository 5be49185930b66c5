// The order of a list after a strategic merge.
import type { Json } from '../../base/json.ts';

/** Gives what identifies an item: its merge key, or the item itself in a list of scalars. */
export type Identify = (item: Json) => unknown;

/** Where each identity first occurs. */
export function positionsOf(items: readonly Json[], identify: Identify): Map<unknown, number> {
  const positions = new Map<unknown, number>();
  for (const [index, item] of items.entries()) {
    const identity = identify(item);
    if (!positions.has(identity)) positions.set(identity, index);
  }
  return positions;
}

/**
 * Items that `wanted` names take its order, and the others keep the order of `stored`. One of the others goes before
 * a named item only if it was stored before it, so a new item comes as early as it can.
 */
export function arrange(items: readonly Json[], wanted: readonly Json[], stored: readonly Json[], identify: Identify): Json[] {
  const [wantedAt, storedAt] = [positionsOf(wanted, identify), positionsOf(stored, identify)];
  const ranked = items.map((item) => {
    const identity = identify(item);
    return { item, wanted: wantedAt.get(identity) ?? -1, stored: storedAt.get(identity) ?? stored.length };
  });
  const named = ranked.filter((entry) => entry.wanted >= 0).sort((a, b) => a.wanted - b.wanted);
  const others = ranked.filter((entry) => entry.wanted < 0).sort((a, b) => a.stored - b.stored);
  const arranged: Json[] = [];
  let taken = 0;
  for (const entry of named) {
    const limit = entry.stored === stored.length ? 0 : entry.stored;
    for (let other = others[taken]; other && other.stored < limit; other = others[++taken]) arranged.push(other.item);
    arranged.push(entry.item);
  }
  return arranged.concat(others.slice(taken).map((entry) => entry.item));
}

export function isSubsequence(items: readonly Json[], order: readonly Json[], identify: Identify): boolean {
  const identities = items.map(identify);
  let matched = 0;
  for (const item of order) if (matched < identities.length && identities[matched] === identify(item)) matched++;
  return matched === identities.length;
}
