// Where in its text each member and item of a parsed document was written.

/** Both count from 1. */
export interface Place {
  readonly line: number;
  readonly column: number;
}

export type Step = string | number;

export interface RepeatedKey {
  readonly mapping: object;
  readonly key: string;
  readonly first: Place;
  readonly again: Place;
}

export class Places {
  /** Where the document's value starts. */
  start: Place = { line: 1, column: 1 };
  readonly repeated: RepeatedKey[] = [];
  readonly #written = new Map<object, Map<Step, Place>>();
  readonly #merged = new Set<Place>();

  /** The place of a member is that of its key. */
  of(container: object, step: Step): Place | undefined {
    return this.#written.get(container)?.get(step);
  }

  note(container: object, step: Step, { line, column }: Place): void {
    const first = this.of(container, step);
    const place = { line, column };
    if (first && typeof step === 'string' && !this.#merged.has(first))
      this.repeated.push({ mapping: container, key: step, first, again: place });
    this.#set(container, step, place);
  }

  /** A key that YAML's `<<` brings in is there to be overridden, so it repeats nothing. */
  noteMerged(mapping: object, key: string, source: object): void {
    const place = { ...(this.of(source, key) ?? this.start) };
    this.#merged.add(place);
    this.#set(mapping, key, place);
  }

  forget(container: object): void {
    this.#written.delete(container);
  }

  #set(container: object, step: Step, place: Place): void {
    this.#written.set(container, (this.#written.get(container) ?? new Map<Step, Place>()).set(step, place));
  }
}
