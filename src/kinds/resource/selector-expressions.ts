import { nextTurn, shouldYield } from '../../base/runtime/scheduler.ts';
import { BOOL, CompileError, compile, DYN, describeType, mapOf, objectOf, STRING, type Type } from '../../model/cel/index.ts';
import { namedType } from '../../model/cel/types.ts';
import type { Field } from '../../model/validation/field.ts';

const MAX_COST = 1_000_000;

const sized = (type: Type, maxSize: number): Type => ({ ...type, maxSize });

/** Values by the domain of their name, and then by the rest of it. */
const byName = (value: Type): Type => sized(mapOf(sized(STRING, 63), sized(mapOf(sized(STRING, 32), value), 32)), 32);

/** The one value of an unknown type that a selector may give as its result. */
const ATTRIBUTE = sized(DYN, 64);

const MEMBERS = { driver: sized(STRING, 63), attributes: byName(ATTRIBUTE), capacity: byName(namedType('kubernetes.Quantity')) };
const WHOLE_DEVICE = objectOf('kubernetes.DRADevice', MEMBERS);
const SHAREABLE_DEVICE = objectOf('kubernetes.DRADevice', { ...MEMBERS, allowMultipleAllocations: BOOL });

function checkExpression(expression: Field<string>, isStored: boolean): void {
  const minor = isStored ? undefined : expression.scope.features.minCompatibility;
  const device = isStored || expression.scope.features.has('DRAConsumableCapacity') ? SHAREABLE_DEVICE : WHOLE_DEVICE;
  try {
    const program = compile(expression.value, { variables: { device }, minor, hasBind: true });
    const result = describeType(program.type);
    if (result !== BOOL.name && program.type !== ATTRIBUTE) expression.invalid(`must evaluate to bool, not ${result}`);
    else if (!isStored && program.estimateCost(device) > MAX_COST) expression.forbidden('too complex, exceeds cost limit');
  } catch (error) {
    if (!(error instanceof CompileError)) throw error;
    expression.invalid(`compilation failed: ${error.message}`);
  }
}

export async function checkExpressions(expressions: readonly Field<string>[], isStored: boolean): Promise<void> {
  for (const expression of expressions) {
    if (shouldYield()) await nextTurn();
    checkExpression(expression, isStored);
  }
}
