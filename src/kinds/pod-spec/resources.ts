// Amounts of compute resources: their names, their rounding, and the requests and limits of a container.

import { getMember, setMember } from '../../base/json.ts';
import { aboveLimit, NEGATIVE } from '../../base/phrases/fields.ts';
import { Quantity, roundUpToMilli, usualQuantity } from '../../model/codec/quantity.ts';
import type { ResourceRequirements } from '../../model/schema/types/core-v1.ts';
import type { Field, Rule } from '../../model/validation/field.ts';
import { isQualifiedName, qualifiedName } from '../../model/validation/names.ts';
import { satisfies } from '../../model/validation/rules.ts';

export type ResourceList = Record<string, string>;

const COUNTED = new Set([
  'pods',
  'resourcequotas',
  'services',
  'services.nodeports',
  'services.loadbalancers',
  'replicationcontrollers',
  'secrets',
  'configmaps',
  'persistentvolumeclaims',
]);
const MEASURED = /^(?:(?:requests\.|limits\.)?(?:cpu|memory|ephemeral-storage)$|(?:requests\.)?(?:storage$|hugepages-))/;

export const isStandardResource = (name: string): boolean => COUNTED.has(name) || MEASURED.test(name);
export const isHugePages = (name: string): boolean => name.startsWith('hugepages-');
export const isCpuOrMemory = (name: string): boolean => name === 'cpu' || name === 'memory';
export const isNativeResource = (name: string): boolean => !name.includes('/') || name.includes('kubernetes.io/');

/** A resource that a vendor or an operator defines, such as `example.com/gpu`. */
export function isExtendedResource(name: string): boolean {
  return !isNativeResource(name) && !name.startsWith('requests.') && isQualifiedName(`requests.${name}`);
}

/** Whether a request may be lower than its limit. */
export const canOvercommit = (name: string): boolean => isNativeResource(name) && !isHugePages(name);

export const compareAmounts = (left: string, right: string): number =>
  left === right ? 0 : usualQuantity(left).compare(usualQuantity(right));

/** No amount is kept more finely than a thousandth. */
export function roundResources(list: ResourceList | undefined): void {
  for (const name in list) setMember(list, name, roundUpToMilli(list[name] ?? '0'));
}

export function roundRequirements(resources: ResourceRequirements | undefined): void {
  roundResources(resources?.limits);
  roundResources(resources?.requests);
}

export const isWhole = (amount: string): boolean => Quantity.parse(amount).milliValue() % 1000n === 0n;

// A decoded quantity is canonical text, so its sign can be read without parsing it.
export const isPositive = (amount: string): boolean => amount !== '0' && !amount.startsWith('-');
export const positiveQuantity: Rule<string> = satisfies(isPositive, 'must be greater than zero');
export const nonNegativeQuantity: Rule<string> = satisfies((text) => !text.startsWith('-'), NEGATIVE);

const wholeQuantity: Rule<string> = satisfies(isWhole, 'must be an integer');

/** The rule for an amount of the named resource. */
export function resourceAmount(name: string): Rule<string> {
  if (!COUNTED.has(name) && !isExtendedResource(name)) return nonNegativeQuantity;
  return (field) => field.check(nonNegativeQuantity, wholeQuantity);
}

export const resourceName: Rule<string> = (field) => {
  const name = field.value;
  if (!isQualifiedName(name)) qualifiedName(field);
  else if (!name.includes('/') && !isStandardResource(name))
    field.invalid("must be a standard resource, or have a domain such as 'example.com/'");
};

export const containerResourceName: Rule<string> = (field) => {
  const name = field.value;
  if (isCpuOrMemory(name)) return;
  if (!isQualifiedName(name)) qualifiedName(field);
  else if (
    name.includes('/') ? isNativeResource(name) || isExtendedResource(name) : name === 'ephemeral-storage' || isHugePages(name)
  )
    resourceName(field);
  else field.invalid("must be cpu, memory, ephemeral-storage, hugepages-<size> or a name such as 'example.com/gpu'");
};

function isWholePages(name: string, amount: string): boolean {
  const size = Quantity.tryParse(name.slice('hugepages-'.length));
  if (!size || size.sign() <= 0 || size.milliValue() % 1000n !== 0n) return false;
  return Quantity.parse(amount).value() % size.value() === 0n;
}

function checkAmounts(list: Field<ResourceList | undefined>, nameRule: Rule<string>): void {
  for (const name in list.value) {
    const amount = list.index(name, list.value[name] ?? '0');
    nameRule(amount.with(name));
    resourceAmount(name)(amount);
    if (isHugePages(name) && !isWholePages(name, amount.value)) amount.invalid(`must be a whole number of ${name} pages`);
  }
}

const requestsFitLimits: Rule<ResourceRequirements> = (field) => {
  const { requests, limits } = field.value;
  for (const name in requests) {
    const request = requests[name] ?? '0';
    const limit = getMember(limits, name);
    if (limit === undefined) {
      if (!canOvercommit(name)) field.child('limits').required(`${name} cannot be overcommitted, so it needs a limit`);
    } else if (!canOvercommit(name)) {
      if (compareAmounts(request, limit) !== 0)
        field.child('requests', request).invalid(`must be equal to ${name} limit of ${limit}`);
    } else if (compareAmounts(request, limit) > 0) {
      field.child('requests', request).invalid(`${aboveLimit(name)} of ${limit}`);
    }
  }
};

function hasResource({ requests, limits }: ResourceRequirements, test: (name: string) => boolean): boolean {
  for (const name in requests) if (test(name)) return true;
  for (const name in limits) if (test(name)) return true;
  return false;
}

/** Requests and limits of the resources that `nameRule` allows. */
export function requirementsNaming(nameRule: Rule<string>): Rule<ResourceRequirements> {
  return (field) => {
    if (!field.value.limits && !field.value.requests) return;
    checkAmounts(field.at('limits'), nameRule);
    checkAmounts(field.at('requests'), nameRule);
    requestsFitLimits(field);
    if (hasResource(field.value, isHugePages) && !hasResource(field.value, isCpuOrMemory))
      field.forbidden('huge pages need a request or a limit for cpu or memory beside them');
  };
}

export const containerResources: Rule<ResourceRequirements> = requirementsNaming(containerResourceName);

/** What running a pod costs besides its containers. It is checked, and reported, as a set of limits. */
export const overhead: Rule<ResourceList> = (field) => containerResources(field.with({ limits: field.value }));
