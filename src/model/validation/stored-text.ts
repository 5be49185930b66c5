// For a rule that a gate makes stricter: a value that the stored object has already stays valid.
import type { Field } from './field.ts';

const textsOf = new WeakMap<object, Set<string>>();

function collect(value: unknown, texts: Set<string>): Set<string> {
  if (typeof value === 'string') texts.add(value.trim());
  else if (typeof value === 'object' && value !== null) for (const member of Object.values(value)) collect(member, texts);
  return texts;
}

/** Whether this text is in the spec or status of the stored object, in any place. Metadata does not count, as anyone can add to it. */
export function isStoredText({ value, scope: { old } }: Field<string>): boolean {
  if (!old) return false;
  const texts = textsOf.get(old) ?? collect({ ...old, metadata: undefined }, new Set());
  textsOf.set(old, texts);
  return texts.has(value);
}
