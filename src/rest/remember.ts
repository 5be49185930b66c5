import type { Stored } from './objects.ts';

/** Keeps a small fact about each stored object for as long as that version of it is cached, without keeping it parsed. */
export function rememberPerEntry<T, Fact>(compute: (object: T) => Fact): (entry: Stored<T>) => Fact {
  const facts = new WeakMap<Stored<T>, Fact>();
  return (entry) => {
    if (!facts.has(entry)) facts.set(entry, compute(entry.read()));
    return facts.get(entry) as Fact;
  };
}

/** The same for a fact that follows from the stored bytes alone, and that nobody changes. Servers from one snapshot share it. */
export function rememberPerValue<T, Fact extends object>(compute: (stored: Stored<T>) => Fact): (stored: Stored<T>) => Fact {
  const facts = new WeakMap<Buffer, Fact>();
  return (stored) => {
    let fact = facts.get(stored.bytes);
    if (!fact) {
      fact = compute(stored);
      facts.set(stored.bytes, fact);
    }
    return fact;
  };
}
