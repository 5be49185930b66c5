// The three lists of containers in a pod spec.
import type { Container, PodSpec } from '../../model/schema/types/core-v1.ts';
import type { Field } from '../../model/validation/field.ts';

export const CONTAINER_LISTS = ['initContainers', 'containers', 'ephemeralContainers'] as const;

/** An init container that keeps running beside the others. */
export const isSidecar = (container: Container): boolean => container.restartPolicy === 'Always';

/** The containers that a pod starts with: all but the ephemeral ones. */
export function startedContainers({ initContainers, containers }: PodSpec): readonly Container[] {
  return initContainers ? [...initContainers, ...(containers ?? [])] : (containers ?? []);
}

export function allContainers(spec: PodSpec): readonly Container[] {
  return spec.ephemeralContainers ? [...startedContainers(spec), ...spec.ephemeralContainers] : startedContainers(spec);
}

/** Every container, with its path. */
export function containerFields(spec: Field<PodSpec>): Field<Container>[] {
  const found: Field<Container>[] = [];
  for (const list of CONTAINER_LISTS) if (spec.value[list]) for (const container of spec.at(list).items()) found.push(container);
  return found;
}
