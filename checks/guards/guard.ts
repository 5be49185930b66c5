/** One guard, and the edit that switches it off. `code` must stand exactly once in its file, give or take white space. */
export type Guard = readonly [name: string, code: string, without: string];

/** The guards in one source file. */
export interface Guarded {
  /** From `src/`. */
  readonly file: string;
  /** Filters for Vitest: the test files that are to notice. */
  readonly tests: readonly string[];
  readonly guards: readonly Guard[];
}

/** Throws when the code has changed since the guard was listed. */
export function switchOff(source: string, [name, code, without]: Guard): string {
  const words = code.split(/\s+/).map((word) => word.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&'));
  const pattern = new RegExp(words.join('\\s+'), 'g');
  const count = source.match(pattern)?.length ?? 0;
  if (count !== 1) throw new Error(`"${name}": its code stands ${count} times in the file, and must stand once`);
  return source.replace(pattern, () => without);
}
