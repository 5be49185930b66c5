// The names and the driver settings that several kinds of this group have.

import { isObject, type Json } from '../../base/json.ts';
import { stringifyJson } from '../../model/codec/json.ts';
import type { DeviceConfiguration, DeviceTaint, OpaqueDeviceConfiguration } from '../../model/schema/types/resource-v1.ts';
import type { Rule } from '../../model/validation/field.ts';
import { dnsSubdomain, driverName, labelValue, qualifiedName } from '../../model/validation/names.ts';
import {
  all,
  byFeature,
  each,
  fields,
  maxBytes,
  maxItems,
  oneOf,
  required,
  satisfies,
  unique,
} from '../../model/validation/rules.ts';

const MAX_OBJECT_BYTES = 10 * 1024;

/** A list with a limit, whose items are checked even past it. */
export const upTo = <T>(max: number, ...rules: Rule<readonly T[]>[]): Rule<readonly T[]> =>
  all<readonly T[]>(maxItems(max), ...rules);

export const poolName: Rule<string> = required(maxBytes(253), (name) => {
  for (const part of name.value.split('/')) dnsSubdomain(name.with(part));
});

const identifier: Rule<string> = required(
  maxBytes(32),
  satisfies((text) => /^[A-Za-z_]\w*$/.test(text), "must be letters, digits or '_', and not begin with a digit"),
);

/** `name` or `example.com/name`. The real server lets a name with more slashes pass unchecked. */
export const attributeName: Rule<string> = (name) => {
  const [first = '', second, third] = name.value.split('/', 3);
  if (third !== undefined) return;
  if (second !== undefined) name.with(first).check(required(driverName));
  name.with(second ?? first).check(identifier);
};

/** Free-form data that only a driver understands. */
export const driverData: Rule<Json> = (data) => {
  if (Buffer.byteLength(stringifyJson(data.value)) > MAX_OBJECT_BYTES) data.tooLong(MAX_OBJECT_BYTES);
  else if (!isObject(data.value)) data.with('<value omitted>').invalid('must be a JSON object');
};

const opaque = fields<OpaqueDeviceConfiguration>({ driver: driverName, parameters: driverData }, (field) => {
  if ((field.value.parameters ?? null) === null) field.at('parameters').required();
});

export const configuration: Rule<DeviceConfiguration> = fields<DeviceConfiguration>({ opaque: required(opaque) });

export const taintEffect: Rule<string> = byFeature(
  'deviceLimitsRevised',
  oneOf('NoExecute', 'NoSchedule', 'None'),
  oneOf('NoExecute', 'NoSchedule'),
);

export const deviceTaint: Rule<DeviceTaint> = fields<DeviceTaint>({
  key: qualifiedName,
  value: labelValue,
  effect: required(taintEffect),
});

const conditionTypes = upTo<string>(4, each(qualifiedName), unique);

/** The conditions that a pod waits for before it is bound, and those that end the wait. */
export const bindingConditions: Rule<{ bindingConditions?: string[]; bindingFailureConditions?: string[] }> = (holder) => {
  const [awaited, failures] = [holder.at('bindingConditions'), holder.at('bindingFailureConditions')];
  awaited.check(conditionTypes);
  failures.check(conditionTypes);
  for (const failure of failures.items())
    if (awaited.value?.slice(0, 4).includes(failure.value)) failure.invalid('may not be in bindingConditions too');
  if (failures.value && !awaited.value) awaited.invalid('must be set beside bindingFailureConditions');
  if (awaited.value && !failures.value) failures.invalid('must be set beside bindingConditions');
};
