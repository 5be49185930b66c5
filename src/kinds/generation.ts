import type { ApiObject } from '../model/object.ts';

/** Raises the generation, for a change that the kind's `generation` does not show. */
export function countChange({ metadata }: ApiObject, old: ApiObject): void {
  metadata.generation = Number(old.metadata.generation ?? 0) + 1;
}
