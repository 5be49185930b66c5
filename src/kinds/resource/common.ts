// The names and the driver settings that several kinds of this group have.
import { isObject, type Json } from '../../base/json.ts';
import { stringifyJson } from '../../model/codec/json.ts';
import type { DeviceConfiguration, OpaqueDeviceConfiguration } from '../../model/schema/types/resource-v1.ts';
import type { Rule } from '../../model/validation/field.ts';
import { dnsSubdomain, driverName } from '../../model/validation/names.ts';
import { all, fields, maxBytes, maxItems, required, satisfies } from '../../model/validation/rules.ts';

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
