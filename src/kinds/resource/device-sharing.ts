// How a device is shared: by portions of its capacity, or by counters that several devices draw on.
import { Quantity } from '../../model/codec/quantity.ts';
import type { Counter, CounterSet, Device, DeviceCapacity, ResourceSliceSpec } from '../../model/schema/types/resource-v1.ts';
import type { Field, Rule } from '../../model/validation/field.ts';
import { distinctBy } from '../../model/validation/lists.ts';
import { dnsLabel } from '../../model/validation/names.ts';
import { each, fields, maxItems, required, unique } from '../../model/validation/rules.ts';

const MAX_COUNTERS = 32;
const MAX_VALID_VALUES = 10;

type Amount = Field<string | null | undefined>;

const quantityOf = ({ value }: Amount): Quantity | undefined => (value ? Quantity.parse(value) : undefined);
const exceeds = (left: Quantity | undefined, right: Quantity | undefined): boolean =>
  Boolean(left && right && left.compare(right) > 0);

function checkValidValues(list: Field<string[] | undefined>, fallback: Quantity, total: Quantity): void {
  const items = list.items();
  const amounts = items.map((item) => Quantity.parse(item.value));
  for (const [position, item] of items.entries())
    if (exceeds(amounts[position - 1], amounts[position])) item.invalid('the values must be in ascending order');
  list.check(maxItems(MAX_VALID_VALUES), unique);
  for (const [position, item] of items.entries())
    if (exceeds(amounts[position], total)) item.invalid(`must be no more than the capacity of ${total}`);
  if (!amounts.some((amount) => amount.compare(fallback) === 0)) list.invalid(`must include the default of ${fallback}`);
}

function checkValidRange(
  range: Field<{ min?: string; max?: string; step?: string } | undefined>,
  fallback: Quantity,
  total: Quantity,
): void {
  const [min, max, step] = [quantityOf(range.at('min')), quantityOf(range.at('max')), quantityOf(range.at('step'))];
  if (!min) return void range.at('min').required();
  if (exceeds(min, total)) range.at('min').invalid(`must be no more than the capacity of ${total}`);
  if (exceeds(min, fallback)) range.at('min').invalid(`must be no more than the default of ${fallback}`);
  if (exceeds(min, max)) range.at('max').invalid('must be at least min');
  if (exceeds(max, total)) range.at('max').invalid(`must be no more than the capacity of ${total}`);
  if (exceeds(fallback, max)) range.at('max').invalid(`must be at least the default of ${fallback}`);
  if (!step) return;
  if (step.value() === 0n) return void range.at('step').invalid('must not be 0');
  if (exceeds(min.add(step), total)) range.at('step').invalid(`min plus one step must be no more than the capacity of ${total}`);
  for (const amount of [fallback, max])
    if (amount && (amount.value() - min.value()) % step.value() !== 0n)
      range.at('step').invalid(`${amount} must be min plus whole steps`);
}

export function checkRequestPolicy(capacity: Field<DeviceCapacity>, { allowMultipleAllocations }: Device): void {
  const policy = capacity.at('requestPolicy');
  if (!policy.value) return;
  if (!allowMultipleAllocations) return void policy.forbidden('needs allowMultipleAllocations to be true');
  const { validValues, validRange } = policy.value;
  if (validValues && validRange) return void policy.forbidden('may have validValues or validRange, but not both');
  if (!validValues && !validRange) return;
  const [fallback, total] = [quantityOf(policy.at('default')), Quantity.parse(capacity.value.value)];
  if (!fallback) policy.at('default').required('must be set beside validValues or validRange');
  else if (validValues) checkValidValues(policy.at('validValues'), fallback, total);
  else checkValidRange(policy.at('validRange'), fallback, total);
}

const counters: Rule<Record<string, Counter>> = required((map) => {
  const names = Object.keys(map.value);
  if (map.scope.features.has('deviceLimitsRevised') && names.length > MAX_COUNTERS) map.tooMany(names.length, MAX_COUNTERS);
  for (const name of names) dnsLabel(map.index(name, name));
});

const counterSets = each(fields<CounterSet>({ name: required(dnsLabel), counters }));
const consumptions = each(fields<NonNullable<Device['consumesCounters']>[number]>({ counterSet: required(dnsLabel), counters }));
const countIn = (holders: readonly { counters?: object }[] = []): number =>
  holders.reduce((sum, holder) => sum + Object.keys(holder.counters ?? {}).length, 0);

/** Counters are in the slice of their devices, and the limits are on all of them together. */
function checkCountersBesideDevices(spec: Field<ResourceSliceSpec>): void {
  const sets = spec.at('sharedCounters');
  if (countIn(sets.value) > MAX_COUNTERS) sets.invalid(`may have at most ${MAX_COUNTERS} counters in all`);
  const byName = new Map(sets.value?.map((set) => [set.name, set.counters ?? {}]));
  const devices = spec.at('devices');
  if (countIn(devices.value?.flatMap(({ consumesCounters = [] }) => consumesCounters)) > 1024)
    devices.invalid('may consume at most 1024 counters in all');
  for (const device of devices.items()) {
    if (countIn(device.value.consumesCounters) > MAX_COUNTERS) device.invalid(`may consume at most ${MAX_COUNTERS} counters`);
    for (const consumption of device.at('consumesCounters').items()) {
      const known = byName.get(consumption.value.counterSet);
      if (!known) consumption.at('counterSet').invalid('must name one of spec.sharedCounters');
      for (const name in known && consumption.value.counters)
        if (!Object.hasOwn(known ?? {}, name)) consumption.at('counters').with(name).invalid('must name a counter of that set');
    }
  }
}

/** Counters are in a slice of their own, so what a device consumes cannot be looked up. */
function checkCountersApart(spec: Field<ResourceSliceSpec>): void {
  const { devices, sharedCounters } = spec.value;
  if (devices && sharedCounters) spec.with('').invalid('may have devices or sharedCounters, but not both');
  spec.at('sharedCounters').check(maxItems(8));
  if (devices?.some(({ taints, consumesCounters }) => taints ?? consumesCounters) && devices.length <= 128)
    spec.at('devices').check(maxItems(64));
  for (const device of spec.at('devices').items()) device.at('consumesCounters').check(maxItems(2));
}

export const sharedCounters: Rule<ResourceSliceSpec> = (spec) => {
  spec.at('sharedCounters').check(counterSets, distinctBy('name'));
  for (const device of spec.at('devices').items()) device.at('consumesCounters').check(consumptions, distinctBy('counterSet'));
  (spec.scope.features.has('deviceLimitsRevised') ? checkCountersApart : checkCountersBesideDevices)(spec);
};
