// The JSONPath of printer columns: fields, `*`, `..`, indexes, slices, unions and filters such as `[?(@.type=="Ready")]`.
import { compareText, getMember, isObject, type Json } from '../../base/json.ts';

type Step = (value: Json) => Json[];

/** A path may repeat `..`, and each multiplies what has to be looked at. */
const MAX_MATCHES = 100_000;
const MAX_PATH_LENGTH = 4096;

/** The path does not fit the object, as when it indexes past the end of a list. */
class Mismatch extends Error {}

function listOf(value: Json): Json[] {
  if (!Array.isArray(value)) throw new Mismatch();
  return value;
}

function childrenOf(value: Json): Json[] {
  return typeof value === 'object' && value !== null ? Object.values(value).filter((child) => child !== undefined) : [];
}

function descendants(value: Json): Json[] {
  const found: Json[] = [];
  for (const pending = [value]; pending.length > 0; ) {
    const next = pending.pop() ?? null;
    const children = childrenOf(next);
    if (children.length > 0) found.push(next);
    for (const child of children.reverse()) pending.push(child);
  }
  return found;
}

function follow(steps: readonly Step[], start: Json): Json[] {
  let values = [start];
  for (const step of steps) {
    let count = 0;
    values = values.flatMap((value) => {
      const found = step(value);
      count += found.length;
      if (count > MAX_MATCHES) throw new Mismatch();
      return found;
    });
  }
  return values;
}

function fieldStep(name: string): Step {
  return (value) => {
    const member = isObject(value) ? getMember(value, name) : undefined;
    return member === undefined ? [] : [member];
  };
}

function sliceStep(text: string): Step {
  const [whole, first, colon, last, stride] = /^(-?\d+)?(?:(:)(-?\d+)?(?::(-?\d+)?)?)?$/.exec(text === '*' ? ':' : text) ?? [];
  if (whole === undefined) throw new SyntaxError(`${text} is not an index`);
  return (value) => {
    if (value === null) return [];
    const list = listOf(value);
    const position = (index: number): number => (index < 0 ? index + list.length : index);
    const start = position(Number(first ?? 0));
    const end = colon ? position(Number(last ?? list.length)) : start + 1;
    if (start < 0 || start > end || end > list.length || Number(stride) <= 0) throw new Mismatch();
    return list.slice(start, end).filter((_, offset) => offset % Number(stride ?? 1) === 0);
  };
}

function subscriptStep(text: string): Step {
  const alternatives = text.split(',').map((part) => {
    const quoted = /^'([^']*)'$/.exec(part.trim())?.[1];
    return quoted === undefined ? [sliceStep(part.trim())] : parseSteps(`.${quoted}`);
  });
  return (value) => alternatives.flatMap((steps) => follow(steps, value));
}

/** Integers and fractions cannot be compared with each other, so a literal remembers which it was written as. */
interface Operand {
  readonly value: Json;
  readonly type: string;
}

function operandOf(value: Json): Operand {
  return { value, type: typeof value === 'bigint' || Number.isInteger(value) ? 'integer' : typeof value };
}

function literalOf(text: string): Operand | undefined {
  if (/^(".*"|'.*')$/.test(text)) return operandOf(text.slice(1, -1).replace(/\\(.)/g, '$1'));
  if (text === 'true' || text === 'false') return operandOf(text === 'true');
  return /^[-+]?\d+(\.\d*)?$/.test(text) ? { value: Number(text), type: text.includes('.') ? 'number' : 'integer' } : undefined;
}

/** A literal stands for itself. Any other word, such as text without its quotes, fits no object. */
function wordStep(word: string): Step {
  const literal = literalOf(word);
  return () => {
    if (!literal) throw new Mismatch();
    return [literal.value];
  };
}

function parseOperand(text: string): (item: Json) => Operand | undefined {
  const literal = literalOf(text);
  if (literal) return () => literal;
  const steps = parseSteps(text);
  return (item) => {
    const [value, another] = follow(steps, item);
    if (another !== undefined) throw new Mismatch();
    return value === undefined ? undefined : operandOf(value);
  };
}

const ORDERS_BY_OPERATOR: Readonly<Record<string, readonly number[]>> = {
  '==': [0],
  '!=': [-1, 1],
  '<': [-1],
  '<=': [-1, 0],
  '>': [1],
  '>=': [0, 1],
};

function holds(left: Operand, operator: string, right: Operand): boolean {
  const orders = getMember(ORDERS_BY_OPERATOR, operator);
  if (!orders || left.type !== right.type || left.type === 'object') throw new Mismatch();
  const order =
    left.type === 'string' ? compareText(String(left.value), String(right.value)) : Number(left.value) - Number(right.value);
  return orders.includes(Math.sign(order));
}

function filterStep(condition: string): Step {
  const [, leftText = condition, operator, rightText = ''] = /^([^!<>=]+)([!<>=]+)(.+)$/.exec(condition) ?? [];
  const [left, right] = [parseOperand(leftText.trim()), parseOperand(rightText.trim())];
  return (value) =>
    listOf(value).filter((item) => {
      const [a, b] = [left(item), right(item)];
      return a !== undefined && (operator === undefined || (b !== undefined && holds(a, operator, b)));
    });
}

const TOKEN =
  /[ @$]|(\.\.)(?=[.[])|(\.\.?)((?:\\.|[^ .,[\]$@{}\\])*)|\[\?\(((?:"[^"]*"|'[^']*'|[^)"'])*)\)\]|\[([^\]]*)\]|(\}.*)|("(?:[^"\\]|\\.)*"|'[^']*'|[-+]?\d[\d.]*|\w[^ .,[\]$@{}]*)/sy;

function parseSteps(path: string): Step[] {
  const steps: Step[] = [];
  for (let position = 0; position < path.length; ) {
    TOKEN.lastIndex = position;
    const [token, bareDescent, dots, name, condition, subscript, , word] = TOKEN.exec(path) ?? [];
    if (token === undefined) throw new SyntaxError(`unexpected ${path[position]}`);
    position += token.length;
    if (bareDescent || dots === '..') steps.push(descendants);
    if (name !== undefined) steps.push(name === '*' ? childrenOf : fieldStep(name.replaceAll('\\', '')));
    if (condition !== undefined) steps.push(filterStep(condition));
    if (subscript !== undefined) steps.push(subscriptStep(subscript));
    if (word !== undefined) steps.push(wordStep(word));
  }
  return steps;
}

/** Gives a function that finds the first match in an object, or undefined for a path that is malformed. */
export function compileJsonPath(path: string): ((object: Json) => Json | undefined) | undefined {
  if (path.length > MAX_PATH_LENGTH) return undefined;
  try {
    const steps = parseSteps(path);
    return (object) => firstMatch(steps, object);
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

function firstMatch(steps: readonly Step[], object: Json): Json | undefined {
  try {
    return follow(steps, object)[0];
  } catch (error) {
    if (error instanceof Mismatch) return undefined;
    throw error;
  }
}
