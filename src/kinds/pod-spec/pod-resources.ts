// The resources of a pod as a whole: what its containers add up to, `spec.resources`, claims, and the QoS class.

import { getMember, setMember } from '../../base/json.ts';
import { canonicalQuantity, Quantity } from '../../model/codec/quantity.ts';
import { wasSentEmpty } from '../../model/codec/sent-empty.ts';
import type { Container, PodResourceClaim, PodSpec, ResourceRequirements } from '../../model/schema/types/core-v1.ts';
import type { Field, Rule } from '../../model/validation/field.ts';
import { dnsLabel, dnsSubdomain, isDnsLabel } from '../../model/validation/names.ts';
import { all, each, fields, passes, required, uniqueBy } from '../../model/validation/rules.ts';
import { isSidecar, startedContainers } from './container-lists.ts';
import { compareAmounts, isCpuOrMemory, isHugePages, isPositive, requirementsNaming, resourceName } from './resources.ts';

type Totals = Map<string, Quantity>;
type Side = 'requests' | 'limits';

const isPodLevel = (name: string): boolean => isCpuOrMemory(name) || isHugePages(name);

function addTo(totals: Totals, container: Container, side: Side): void {
  for (const [name, amount] of Object.entries(container.resources[side] ?? {}))
    totals.set(name, totals.get(name)?.add(Quantity.parse(amount)) ?? Quantity.parse(amount));
}

/** The most that the containers need at one time: an init container runs beside the sidecars before it, and then ends. */
export function containerTotals(spec: PodSpec, side: Side): Totals {
  const running: Totals = new Map();
  const peaks: Totals = new Map();
  const raisePeak = (amount: Quantity, name: string): void => {
    if ((peaks.get(name)?.compare(amount) ?? -1) < 0) peaks.set(name, amount);
  };
  for (const container of spec.initContainers ?? []) {
    if (isSidecar(container)) addTo(running, container, side);
    else
      for (const [name, amount] of Object.entries(container.resources[side] ?? {}))
        raisePeak(Quantity.parse(amount).add(running.get(name) ?? Quantity.ZERO), name);
  }
  for (const container of spec.containers ?? []) addTo(running, container, side);
  running.forEach(raisePeak);
  return peaks;
}

function fillIn(resources: ResourceRequirements, side: Side, name: string, amount: string): void {
  resources[side] ??= {};
  if (!Object.hasOwn(resources[side], name)) setMember(resources[side], name, amount);
}

/** In a Pod, though not in a template, a limit stands in for a missing request. */
export function defaultRequests(spec: PodSpec): void {
  for (const { resources } of startedContainers(spec))
    for (const name in resources.limits) fillIn(resources, 'requests', name, resources.limits[name] ?? '0');
}

/** What a pod's own budget leaves out is taken from its containers. With `isComplete`, limits too, and requests that have no limit. */
export function defaultPodLevel(spec: PodSpec, isComplete: boolean): void {
  const { resources } = spec;
  if (!resources?.limits && !resources?.requests) return;
  for (const [name, total] of containerTotals(spec, 'limits'))
    if (isHugePages(name) && !getMember(resources.requests, name))
      fillIn(resources, 'limits', name, canonicalQuantity(total.toString()));
  if (!resources.limits && !isComplete) return;
  for (const [name, total] of containerTotals(spec, 'requests'))
    if (isCpuOrMemory(name)) fillIn(resources, 'requests', name, canonicalQuantity(total.toString()));
  for (const [name, limit] of Object.entries(resources.limits ?? {}))
    if (isPodLevel(name)) fillIn(resources, 'requests', name, limit);
  if (!isComplete) return;
  for (const [name, total] of containerTotals(spec, 'limits')) {
    const request = getMember(resources.requests, name);
    if (!request || !startedContainers(spec).every((container) => getMember(container.resources.limits, name))) continue;
    fillIn(resources, 'limits', name, total.compare(Quantity.parse(request)) > 0 ? canonicalQuantity(total.toString()) : request);
  }
}

export function hasPodLevelResources({ resources }: PodSpec): boolean {
  return resources !== undefined && Object.keys({ ...resources.requests, ...resources.limits }).some(isPodLevel);
}

export function qosClassOf(spec: PodSpec): string {
  const holders = spec.resources ? [{ resources: spec.resources }] : startedContainers(spec);
  let asksForAny = false;
  let isGuaranteed = true;
  for (const { resources } of holders) {
    for (const name of ['cpu', 'memory']) {
      const request = resources.requests?.[name] ?? '0';
      const limit = resources.limits?.[name] ?? '0';
      asksForAny ||= isPositive(request) || isPositive(limit);
      isGuaranteed &&= isPositive(limit) && compareAmounts(request, limit) === 0;
    }
  }
  if (!asksForAny) return 'BestEffort';
  return isGuaranteed ? 'Guaranteed' : 'Burstable';
}

const podLevelRequirements = requirementsNaming((name) => {
  if (!passes(name, resourceName)) resourceName(name);
  else if (!isPodLevel(name.value)) name.notSupported(['cpu', 'hugepages-', 'memory']);
});

function checkCoversTotals(
  list: Field<Record<string, string> | undefined>,
  totals: Totals,
  applies: (name: string) => boolean,
): void {
  for (const [name, total] of totals) {
    const amount = getMember(list.value, name);
    if (amount !== undefined && applies(name) && total.compare(Quantity.parse(amount)) > 0)
      list.index(name, amount).invalid(`must be at least ${total}, which the containers add up to`);
  }
}

/** `spec.resources` is a budget that the containers share. */
export const podLevelResources: Rule<PodSpec> = (spec) => {
  if (!spec.value.resources) return;
  const resources = spec.child('resources', spec.value.resources);
  if (spec.value.os?.name === 'windows') return resources.forbidden('a Windows pod cannot have resources of its own');
  if (resources.value.claims || wasSentEmpty(resources.value, 'claims'))
    resources.at('claims').forbidden('claims belong in the resources of a container');
  podLevelRequirements(resources);
  checkClaimUses(resources, claimNames(spec.value));
  checkCoversTotals(resources.at('requests'), containerTotals(spec.value, 'requests'), () => true);
  checkCoversTotals(resources.at('limits'), containerTotals(spec.value, 'limits'), isHugePages);
  for (const container of resources.child('containers', spec.value.containers).items()) {
    for (const [name, limit] of Object.entries(container.value.resources.limits ?? {})) {
      const podLimit = getMember(resources.value.limits, name);
      if (podLimit !== undefined && compareAmounts(limit, podLimit) > 0)
        container.index(name).child('limits', limit).invalid(`must be no more than the pod's limit of ${podLimit}`);
    }
  }
};

const hasOneSource: Rule<PodResourceClaim> = (claim) => {
  if ((claim.value.resourceClaimName === undefined) === (claim.value.resourceClaimTemplateName === undefined))
    claim.invalid('must have exactly one of resourceClaimName and resourceClaimTemplateName');
};

export const resourceClaims: Rule<readonly PodResourceClaim[]> = all(
  each(
    fields<PodResourceClaim>(
      { name: required(dnsLabel), resourceClaimName: dnsSubdomain, resourceClaimTemplateName: dnsSubdomain },
      hasOneSource,
    ),
  ),
  (claims) => uniqueBy('name')(claims.with(claims.value.map(({ name }) => ({ name: isDnsLabel(name) ? name : '' })))),
);

export const claimNames = ({ resourceClaims }: PodSpec): Set<string> => new Set(resourceClaims?.map(({ name }) => name));

/** A container uses a claim of its pod once: as a whole, or request by request. */
export function checkClaimUses(resources: Field<ResourceRequirements>, podClaims: ReadonlySet<string>): void {
  const requestsByClaim = new Map<string, Set<string>>();
  for (const use of resources.at('claims').items()) {
    const { name, request = '' } = use.value;
    if (name === '') {
      use.required('must name one of spec.resourceClaims');
      continue;
    }
    const taken = requestsByClaim.get(name) ?? new Set();
    if (request && !taken.has('')) use.at('request').check(dnsLabel);
    if (taken.has('') || taken.has(request) || (!request && taken.size > 0)) use.with(name).duplicate();
    requestsByClaim.set(name, taken.add(request));
    if (!podClaims.has(name)) use.with(name).notFound('must name one of spec.resourceClaims');
  }
}
