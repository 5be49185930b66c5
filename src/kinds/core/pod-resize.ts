// pods/resize changes the cpu and memory of containers in place.
import { isEqual } from '../../base/json.ts';
import { OTHER_QOS_CLASS, removedInResize } from '../../base/phrases/fields.ts';
import type { Features } from '../../model/release/features.ts';
import type { Container, Pod, PodSpec, ResourceRequirements } from '../../model/schema/types/core-v1.ts';
import type { Field } from '../../model/validation/field.ts';
import type { Part } from '../../rest/kind.ts';
import { isSidecar } from '../pod-spec/container-lists.ts';
import { isEquivalent } from '../pod-spec/equivalence.ts';
import { defaultPodLevel, qosClassOf } from '../pod-spec/pod-resources.ts';
import { isCpuOrMemory, type ResourceList } from '../pod-spec/resources.ts';
import { keepOnly } from './pod-ephemeral-containers.ts';
import { checkPod, isStatic } from './pod-rules.ts';

const LISTS = ['containers', 'initContainers'] as const;

const hasSameLists = (spec: PodSpec, old: PodSpec): boolean => LISTS.every((list) => spec[list]?.length === old[list]?.length);

/** The stored containers with the new sizes. A list that was renamed or reordered stays, to be refused. */
function resized(sent: Container[] | null | undefined, old: Container[] | null | undefined): Container[] | undefined {
  if (sent?.some(({ name }, position) => name !== old?.[position]?.name)) return sent;
  return sent?.map(({ name, resources, resizePolicy }, position) => ({ ...old?.[position], name, resources, resizePolicy }));
}

/** A node that can resize reports the resources of the containers that it runs. */
function nodeCanResize({ status }: Pod): boolean {
  const running = status.containerStatuses?.find(({ state }) => state.running);
  return !running || running.resources !== undefined;
}

/** As on the real server, a side that was empty may gain anything, and a container that has claims never compares equal. */
function withCpuAndMemoryOf(old: ResourceRequirements, { requests, limits }: ResourceRequirements): ResourceRequirements {
  const mixed = (list: ResourceList = {}, before?: ResourceList): ResourceList | undefined =>
    before &&
    Object.fromEntries([
      ...Object.entries(list).filter(([name]) => !isCpuOrMemory(name)),
      ...Object.entries(before).filter(([name]) => isCpuOrMemory(name)),
    ]);
  return { requests: mixed(requests, old.requests), limits: mixed(limits, old.limits) };
}

function checkContainer(container: Field<Container>, old: Container, isResizable: boolean, spec: Field<unknown>): void {
  const { resources } = container.value;
  if (!isResizable) {
    if (!isEquivalent('Container', container.value, old)) spec.forbidden('of the init containers, only sidecars can be resized');
    return;
  }
  for (const side of ['requests', 'limits'] as const)
    if (Object.keys(old.resources[side] ?? {}).some((resource) => !Object.hasOwn(resources[side] ?? {}, resource)))
      container
        .at('resources')
        .at(side)
        .forbidden(`${removedInResize(side)} by a resize`);
  if (!isEquivalent('Container', { ...container.value, resources: withCpuAndMemoryOf(old.resources, resources) }, old))
    spec.forbidden('only cpu and memory resources are mutable, and only in a container without resource claims');
}

/** Whether the containers are the stored ones, in their order. */
function checkOrder(spec: Field<PodSpec>, old: PodSpec): boolean {
  const problemsBefore = spec.scope.problems.length;
  for (const list of LISTS) {
    if (spec.value[list]?.length !== old[list]?.length) spec.at(list).forbidden('a resize cannot add or remove containers');
    else
      for (const [position, container] of spec.at(list).items().entries())
        if (container.value.name !== old[list]?.[position]?.name)
          container.at('name').forbidden('a resize cannot rename or reorder containers');
  }
  return spec.scope.problems.length === problemsBefore;
}

function obstacle(pod: Pod, features: Features): string | undefined {
  if (isStatic(pod)) return 'a static pod cannot be resized';
  if (pod.spec.os?.name === 'windows') return 'a Windows pod cannot be resized';
  if (features.has('InPlacePodLevelResourcesVerticalScaling')) return undefined;
  return pod.spec.resources?.requests || pod.spec.resources?.limits
    ? 'a pod with resources of its own cannot be resized'
    : undefined;
}

function checkOwnResources(field: Field<ResourceRequirements | undefined>, old: ResourceRequirements | undefined): void {
  if (old && !field.value) return void field.forbidden('cannot be removed by a resize');
  const besideCpuAndMemory = (list: ResourceList = {}): ResourceList =>
    Object.fromEntries(Object.entries(list).filter(([name]) => !isCpuOrMemory(name)));
  for (const side of ['requests', 'limits'] as const) {
    const [now, before] = [field.value?.[side] ?? {}, old?.[side] ?? {}];
    if (Object.keys(before).some((name) => !Object.hasOwn(now, name)))
      field.at(side).forbidden(`${removedInResize(side)} by a resize`);
    else if (!isEqual(besideCpuAndMemory(now), besideCpuAndMemory(before)))
      field.parent.forbidden('only cpu and memory resources are mutable');
  }
}

function checkResize(pod: Field<Pod>, old: Pod): void {
  const spec = pod.at('spec');
  checkPod(pod);
  if (qosClassOf(spec.value) !== old.status.qosClass) spec.with(old.status.qosClass).invalid(OTHER_QOS_CLASS);
  if (!nodeCanResize(old)) spec.forbidden('the node of this pod does not support resizing');
  checkOwnResources(spec.at('resources'), old.spec.resources);
  if (!checkOrder(spec, old.spec)) return;
  const takesInit = spec.scope.features.has('InPlacePodVerticalScalingInitContainers');
  for (const list of LISTS) {
    for (const [position, container] of spec.at(list).items().entries()) {
      const before = old.spec[list]?.[position] ?? container.value;
      checkContainer(container, before, list === 'containers' || isSidecar(before) || takesInit, spec);
    }
  }
}

export const resizePart: Part<Pod> = {
  needs: 'InPlacePodVerticalScaling',
  hasNoTable: true,
  checksNames: true,
  prepare(pod, { old, core: { features } }) {
    if (!hasSameLists(pod.spec, old.spec)) return;
    const containers = resized(pod.spec.containers, old.spec.containers);
    const { resources } = features.has('InPlacePodLevelResourcesVerticalScaling') ? pod.spec : old.spec;
    keepOnly({ containers, initContainers: resized(pod.spec.initContainers, old.spec.initContainers), resources }, pod, old);
    if (features.has('PodLevelResourcesFixDefaulting')) defaultPodLevel(pod.spec, true);
  },
  validate(pod, old) {
    const why = obstacle(old, pod.scope.features) ?? obstacle(pod.value, pod.scope.features);
    if (why) pod.absolute('[]').forbidden(why);
    else checkResize(pod, old);
  },
};
