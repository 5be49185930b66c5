import type { Kind } from './kind.ts';
import { Resource, type Surroundings, storagePrefixOf } from './resource.ts';

const BUILT_IN = '';

type Listener = (added: readonly Resource[], retired: readonly Resource[]) => void;

/** The resources that a server serves now. */
export class Catalog {
  /** Grows with every change. */
  generation = 0;
  readonly #surroundings: Omit<Surroundings, 'relatives'>;
  readonly #byOwner = new Map<string, Resource[]>();
  readonly #byPlural = new Map<string, Resource[]>();
  readonly #byId = new Map<string, Resource>();
  readonly #listeners = new Set<Listener>();

  /** `declared` also has the versions that are not served, in which objects may still be stored. */
  constructor(served: readonly Kind[], declared: readonly Kind[], surroundings: Omit<Surroundings, 'relatives'>) {
    this.#surroundings = surroundings;
    this.replace(BUILT_IN, served, declared);
  }

  resources(): Resource[] {
    return [...this.#byOwner.values()].flat().filter(({ kind }) => !kind.isHidden);
  }

  find(group: string, version: string, plural: string): Resource | undefined {
    const found = this.#byPlural.get(plural)?.find((resource) => resource.group === group && resource.version === version);
    return found?.kind.isHidden ? undefined : found;
  }

  /** The resource in its storage version, or else in its first. */
  byId(id: string): Resource | undefined {
    return this.#byId.get(id);
  }

  /** All that share a resource's stored objects, itself included. */
  versionsOf({ resource, collection }: Resource): Resource[] {
    return this.#byPlural.get(resource)?.filter((other) => other.collection === collection) ?? [];
  }

  onChange(listener: Listener): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Sets what `owner`, the name of a CustomResourceDefinition, serves. Watches of what it served before end. */
  replace(owner: string, served: readonly Kind[], declared = served): void {
    const retired = this.#byOwner.get(owner) ?? [];
    const added = served.map((kind) => {
      const relatives = declared.filter((other) => other.kind === kind.kind && storagePrefixOf(other) === storagePrefixOf(kind));
      return new Resource(kind, { ...this.#surroundings, relatives });
    });
    if (added.length > 0) this.#byOwner.set(owner, added);
    else this.#byOwner.delete(owner);

    for (const resource of retired) resource.retire();
    for (const { id, resource: plural, group } of [...retired, ...added]) {
      const others = this.#byPlural.get(plural)?.filter((other) => !other.isRetired && !added.includes(other)) ?? [];
      const namesakes = [...others, ...added.filter((other) => other.resource === plural)];
      this.#byPlural.set(plural, namesakes);
      const versions = namesakes.filter((other) => other.group === group);
      const preferred = versions.find((other) => other.apiVersion === other.storageApiVersion) ?? versions[0];
      if (preferred) this.#byId.set(id, preferred);
      else this.#byId.delete(id);
    }
    this.generation++;
    for (const listener of this.#listeners) listener(added, retired);
  }
}
