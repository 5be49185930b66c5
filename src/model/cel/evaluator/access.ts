// Reading fields, keys and positions.
import { NO_SUCH_KEY } from '../../../base/phrases/custom-resources.ts';
import { fail } from '../errors.ts';
import type { Select } from '../syntax/tree.ts';
import { CelList, CelMap } from '../values/collections.ts';
import { numberIn, Optional, typeNameOf, type Value } from '../values/value.ts';
import { noOverload, type Step } from './frame.ts';

const NONE = new Optional(undefined);

function find(owner: Value, key: Value): Value | undefined {
  if (owner instanceof CelMap) return owner.get(key);
  if (!(owner instanceof CelList)) return undefined;
  const index = Number(numberIn(key));
  if (!Number.isInteger(index)) noOverload('[]', owner, key);
  return index >= 0 && index < owner.size ? owner.at(index) : undefined;
}

function missing(owner: Value, key: Value): never {
  const shown = typeof key === 'string' ? key.slice(0, 256) : String(numberIn(key) ?? typeNameOf(key));
  return fail(owner instanceof CelList ? `index out of bounds: ${shown}` : `${NO_SUCH_KEY} ${shown}`);
}

/** Once a chain has met an optional, whatever is missing further on makes it empty. */
function findOptional(owner: Value, key: Value): Optional {
  const content = owner instanceof Optional ? owner.value : owner;
  const found = content === undefined ? undefined : find(content, key);
  return found === undefined ? NONE : new Optional(found);
}

function findRequired(owner: Value, key: Value): Value {
  const found = find(owner, key);
  if (found !== undefined) return found;
  return owner instanceof Optional ? findOptional(owner, key) : missing(owner, key);
}

export function selectStep({ field, mode }: Select, operand: Step): Step {
  if (mode === 'presence') {
    return (frame) => {
      const owner = operand(frame);
      return owner instanceof CelMap ? owner.has(field) : findOptional(owner, field).value !== undefined;
    };
  }
  const read = mode === 'optional' ? findOptional : findRequired;
  return (frame) => {
    frame.cost++;
    return read(operand(frame), field);
  };
}

export function indexStep(operand: Step, key: Step, isOptional: boolean): Step {
  const read = isOptional ? findOptional : findRequired;
  return (frame) => {
    frame.cost++;
    return read(operand(frame), key(frame));
  };
}
