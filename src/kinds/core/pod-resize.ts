// pods/resize changes the cpu and memory of containers in place.
import type { Container, Pod, ResourceRequirements } from '../../schema/types/core-v1.ts';
import type { Field } from '../../validation/field.ts';
import type { Part } from '../kind.ts';
import { isSidecar } from '../pod-spec/container-lists.ts';
import { isEquivalent } from '../pod-spec/equivalence.ts';
import { hasPodLevelResources, qosClassOf } from '../pod-spec/pod-resources.ts';
import { isStatic, keepOnly } from './pod-ephemeral-containers.ts';
import { checkPod } from './pod-rules.ts';

const LISTS = ['containers', 'initContainers'] as const;

/** The stored containers with the new sizes. A list that was reordered or has another length stays, to be refused. */
function resized(sent: Container[] | null | undefined, old: Container[] | null | undefined): Container[] | undefined {
  if (!sent || sent.length !== old?.length) return sent ?? undefined;
  return sent.map((container, position) => {
    const { name, resources, resizePolicy } = container;
    return name === old[position]?.name ? { ...old[position], resources, resizePolicy } : container;
  });
}

/** A node that can resize reports the resources of the containers that it runs. */
function nodeCanResize({ status }: Pod): boolean {
  const running = status.containerStatuses?.find(({ state }) => state.running);
  return !running || running.resources !== undefined;
}

function withoutCpuAndMemory({ requests, limits, claims }: ResourceRequirements): ResourceRequirements {
  const others = ({ cpu: _cpu, memory: _memory, ...rest }: Record<string, string> = {}): Record<string, string> => rest;
  return { requests: others(requests), limits: others(limits), claims };
}

function checkContainer(container: Field<Container>, old: Container, isResizable: boolean, spec: Field<unknown>): void {
  const { name, resources } = container.value;
  if (name !== old.name) container.at('name').forbidden('a resize cannot rename or reorder containers');
  for (const side of isResizable ? (['requests', 'limits'] as const) : [])
    if (Object.keys(old.resources[side] ?? {}).some((resource) => !Object.hasOwn(resources[side] ?? {}, resource)))
      container.at('resources').at(side).forbidden(`a resize cannot remove ${side}`);
  if (!isEquivalent('ResourceRequirements', withoutCpuAndMemory(resources), withoutCpuAndMemory(old.resources)))
    spec.forbidden('only cpu and memory can be resized');
  else if (!isResizable && !isEquivalent('Container', container.value, old))
    spec.forbidden('of the init containers, only sidecars can be resized');
}

function obstacle(pod: Pod): string | undefined {
  if (isStatic(pod)) return 'a static pod cannot be resized';
  if (pod.spec.os?.name === 'windows') return 'a Windows pod cannot be resized';
  return hasPodLevelResources(pod.spec) ? 'a pod with resources of its own cannot be resized' : undefined;
}

function checkResize(pod: Field<Pod>, old: Pod): void {
  const spec = pod.at('spec');
  checkPod(pod);
  if (qosClassOf(spec.value) !== old.status.qosClass)
    spec.with(old.status.qosClass).invalid('a resize cannot change the QoS class');
  if (!nodeCanResize(old)) spec.forbidden('the node of this pod does not support resizing');
  for (const list of LISTS) {
    if (spec.value[list]?.length !== old.spec[list]?.length) {
      spec.at(list).forbidden('a resize cannot add or remove containers');
      continue;
    }
    for (const [position, container] of spec.at(list).items().entries()) {
      const before = old.spec[list]?.[position] ?? container.value;
      checkContainer(container, before, list === 'containers' || isSidecar(before), spec);
    }
  }
}

export const resizePart: Part<Pod> = {
  only: LISTS.map((list) => ['spec', list]),
  prepare(pod, { old }) {
    const containers = resized(pod.spec.containers, old.spec.containers);
    keepOnly({ containers, initContainers: resized(pod.spec.initContainers, old.spec.initContainers) }, pod, old);
  },
  validate(pod, old) {
    const why = obstacle(old);
    if (why) pod.absolute('[]').forbidden(why);
    else checkResize(pod, old);
  },
};
