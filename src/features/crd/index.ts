// Serves custom resources. Each change of a CustomResourceDefinition updates the catalog before it is acknowledged,
// so a resource is usable the moment its definition is established. Its status and its deletion follow in the background.
import { isEqual } from '../../base/json.ts';
import type { CustomResourceDefinition } from '../../model/schema/types/apiextensions-v1.ts';
import type { Core } from '../../rest/core.ts';
import type { Stored } from '../../rest/view.ts';
import { Chores } from './chores.ts';
import { cleanUp } from './cleanup.ts';
import { kindsOf } from './custom-kinds.ts';
import { DEFINITIONS, type Definition, groupOf, outlineOf } from './definition.ts';
import { CLEANUP_FINALIZER, hasCondition, NON_STRUCTURAL } from './kinds/conditions.ts';
import { needsNewStatus, updateStatus } from './status.ts';

/** What its kinds are made from. The generation stands for the spec. */
function servingKeyOf(crd: CustomResourceDefinition): unknown {
  const { uid, generation } = crd.metadata;
  return hasCondition(crd, 'Established') ? [uid, generation, crd.status.acceptedNames] : undefined;
}

class Registry {
  readonly #core: Core;
  readonly #chores: Chores;
  /** By group, and then by name. */
  readonly #groups = new Map<string, Map<string, Definition>>();
  readonly #builtInVersions: ReadonlySet<string>;
  readonly #builtInIds: ReadonlySet<string>;

  constructor(core: Core) {
    this.#core = core;
    this.#chores = new Chores(core);
    this.#builtInVersions = new Set(core.catalog.resources().map(({ apiVersion }) => apiVersion));
    this.#builtInIds = new Set(core.catalog.resources().map(({ id }) => id));
  }

  put(stored: Stored<CustomResourceDefinition>): void {
    const { name } = stored;
    const { crd } = outlineOf(stored);
    if (!crd) return;
    const group = this.#groups.get(groupOf(name)) ?? new Map<string, Definition>();
    const definition = group.get(name) ?? {
      name,
      acceptedNames: crd.status.acceptedNames,
      isTerminating: false,
      hasAllNames: false,
    };
    const hasNewNames = !isEqual(definition.acceptedNames, crd.status.acceptedNames);
    this.#groups.set(groupOf(name), group.set(name, definition));
    definition.acceptedNames = crd.status.acceptedNames;
    definition.hasAllNames = hasCondition(crd, 'NamesAccepted');
    if (definition.isTerminating !== hasCondition(crd, 'Terminating')) {
      definition.isTerminating = !definition.isTerminating;
      // Discovery shows fewer verbs.
      this.#core.catalog.generation++;
    }

    this.#serve(definition, crd, stored);
    if (crd.metadata.deletionTimestamp && crd.metadata.finalizers?.includes(CLEANUP_FINALIZER)) this.#cleanUp(name);
    if (needsNewStatus(crd, group)) this.#updateStatus(name);
    this.#judgeStructure(definition, crd);
    if (hasNewNames) this.#offerNames(group);
  }

  remove(name: string): void {
    const group = this.#groups.get(groupOf(name));
    group?.delete(name);
    this.#core.catalog.replace(name, []);
    if (group?.size) this.#offerNames(group);
    else this.#groups.delete(groupOf(name));
  }

  /** A definition never takes the place of a built-in resource, nor adds to a built-in version of a group. */
  #serve(definition: Definition, crd: CustomResourceDefinition, stored: Stored<CustomResourceDefinition>): void {
    const servingKey = this.#builtInIds.has(definition.name) ? undefined : servingKeyOf(crd);
    if (isEqual(servingKey, definition.servingKey)) return;
    definition.servingKey = servingKey;
    const kinds = servingKey ? kindsOf(this.#core, definition, crd, stored) : [];
    this.#core.catalog.replace(
      definition.name,
      kinds.filter(({ apiVersion }) => !this.#builtInVersions.has(apiVersion)),
    );
  }

  /** Names may have come free for the definitions that wait for them. */
  #offerNames(group: ReadonlyMap<string, Definition>): void {
    for (const { name, hasAllNames } of group.values()) if (!hasAllNames) this.#updateStatus(name);
  }

  /** One at a time in each group, so that two definitions never take the same name. */
  #updateStatus(name: string): void {
    const group = groupOf(name);
    this.#chores.add(`names of ${group}`, name, () => updateStatus(this.#core, name, this.#groups.get(group) ?? new Map()));
  }

  /** Only a definition that keeps unknown fields can have got in without structural schemas. */
  #judgeStructure(definition: Definition, { metadata, spec, status }: CustomResourceDefinition): void {
    const isInDoubt = spec.preserveUnknownFields || status.conditions?.some(({ type }) => type === NON_STRUCTURAL);
    const version = `${metadata.uid} ${metadata.generation}`;
    if (!isInDoubt || definition.judged === version) return;
    definition.judged = version;
    const { name } = definition;
    const judge = async (): Promise<void> =>
      (await import('./structure-condition.ts')).updateStructureCondition(this.#core, name);
    this.#chores.add('structure', name, judge);
  }

  #cleanUp(name: string): void {
    this.#chores.add(`cleanup of ${name}`, name, () => cleanUp(this.#core, name, this.#builtInIds.has(name)));
  }
}

export function startCustomResources(core: Core): void {
  const registry = new Registry(core);
  const definitions = core.objects.view<CustomResourceDefinition>(DEFINITIONS);
  for (const stored of definitions.entries()) registry.put(stored);
  const stopWatching = definitions.onChange((current, previous) => {
    if (current) registry.put(current);
    else if (previous) registry.remove(previous.name);
  });
  core.onStop(stopWatching);
}
