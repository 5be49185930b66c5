import { getMember } from '../base/json.ts';
import type { Entry } from '../storage/cache/entry.ts';
import { FieldIndex } from './field-index.ts';
import type { Resource } from './resource.ts';

/** Each index costs a little on every write. */
const MAX_INDEXES = 4;

/** Indexes of one resource by the label keys that lists have asked for most lately. */
export class LabelIndexes {
  readonly #resource: Resource;
  /** The least recently used comes first. */
  readonly #byKey = new Map<string, FieldIndex>();

  constructor(resource: Resource) {
    this.#resource = resource;
  }

  /** An object that cannot be read leaves the index unfinished. That fails only the lists that come across the object. */
  async build(key: string): Promise<void> {
    const resource = this.#resource;
    const index =
      this.#byKey.get(key) ?? new FieldIndex(resource, (entry) => getMember(resource.form.summary(entry).labels, key));
    this.#byKey.delete(key);
    this.#byKey.set(key, index);
    const [oldest = ''] = this.#byKey.keys();
    if (this.#byKey.size > MAX_INDEXES) this.#drop(oldest);
    if (!index.isBuilt) await index.build().catch(() => {});
  }

  /** In key order. Undefined when the key has no finished index. */
  find(key: string, value: string): readonly Entry[] | undefined {
    const index = this.#byKey.get(key);
    return index?.isBuilt ? index.find(value) : undefined;
  }

  close(): void {
    for (const key of this.#byKey.keys()) this.#drop(key);
  }

  #drop(key: string): void {
    this.#resource.collection.observers.delete(this.#byKey.get(key) as FieldIndex);
    this.#byKey.delete(key);
  }
}
