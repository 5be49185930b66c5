// Devices are selected by CEL expressions. The compiler is loaded only when an object has one.
import type { CELDeviceSelector, DeviceSelector } from '../../model/schema/types/resource-v1.ts';
import type { Field } from '../../model/validation/field.ts';
import { each, fields, maxBytes, required } from '../../model/validation/rules.ts';
import { upTo } from './common.ts';

const MAX_SELECTORS = 32;
const MAX_EXPRESSION_BYTES = 10 * 1024;

const cel = fields<CELDeviceSelector>({ expression: maxBytes(MAX_EXPRESSION_BYTES) });
const shape = upTo(MAX_SELECTORS, each(fields<DeviceSelector>({ cel: required(cel) })));

/** `isStored` is for expressions that were accepted before, which may use every library and cost more. */
export async function checkSelectors(lists: readonly Field<DeviceSelector[] | undefined>[], isStored: boolean): Promise<void> {
  for (const list of lists) list.check(shape);
  const expressions = lists
    .flatMap((list) => list.items())
    .flatMap((selector) => (selector.value.cel ? [selector.child('cel').child('expression', selector.value.cel.expression)] : []))
    .filter(({ value }) => Buffer.byteLength(value) <= MAX_EXPRESSION_BYTES);
  if (expressions.length === 0) return;
  const { checkExpressions } = await import('./selector-expressions.ts');
  await checkExpressions(expressions, isStored);
}
