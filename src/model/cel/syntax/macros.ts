// Calls that are not functions: `has`, and the loops.
import { CompileError } from '../errors.ts';
import type { Call, LoopAction, Node } from './tree.ts';

interface Macro {
  action: LoopAction;
  variables: number;
  /** The minor release of Kubernetes that brought it. */
  since?: number;
}

/** By name and number of arguments. An argument between the variables and the last one is a filter. */
const LOOPS = new Map<string, Macro>([
  ['all/2', { action: 'all', variables: 1 }],
  ['exists/2', { action: 'exists', variables: 1 }],
  ['exists_one/2', { action: 'existsOne', variables: 1 }],
  ['map/2', { action: 'list', variables: 1 }],
  ['map/3', { action: 'list', variables: 1 }],
  ['filter/2', { action: 'list', variables: 1 }],
  ['optMap/2', { action: 'optMap', variables: 1, since: 28 }],
  ['optFlatMap/2', { action: 'optFlatMap', variables: 1, since: 28 }],
  ['all/3', { action: 'all', variables: 2, since: 32 }],
  ['exists/3', { action: 'exists', variables: 2, since: 32 }],
  ['exists_one/3', { action: 'existsOne', variables: 2, since: 32 }],
  ['existsOne/3', { action: 'existsOne', variables: 2, since: 32 }],
  ['transformList/3', { action: 'list', variables: 2, since: 32 }],
  ['transformList/4', { action: 'list', variables: 2, since: 32 }],
  ['transformMap/3', { action: 'map', variables: 2, since: 32 }],
  ['transformMap/4', { action: 'map', variables: 2, since: 32 }],
  ['transformMapEntry/3', { action: 'entries', variables: 2, since: 32 }],
  ['transformMapEntry/4', { action: 'entries', variables: 2, since: 32 }],
  ['sortBy/2', { action: 'sortBy', variables: 1, since: 34 }],
]);

function variableName(node: Node): string {
  if (node.kind === 'name' && node.name !== '__result__') return node.name;
  throw new CompileError("a loop's variable must be a simple name", node.offset);
}

/** `cel.bind(x, value, body)` is `[value].map(x, body)[0]`. */
export function expandBind({ name, args, offset }: Call): Node | undefined {
  const [target, variable, value, body, extra] = args;
  if (name !== 'bind' || target?.kind !== 'name' || target.name !== 'cel' || !variable || !value || !body || extra)
    return undefined;
  const range: Node = { kind: 'list', offset, items: [{ value, isOptional: false }] };
  const operand: Node = {
    kind: 'loop',
    offset,
    action: 'list',
    range,
    variables: [variableName(variable)],
    filter: undefined,
    body,
  };
  return { kind: 'index', offset, operand, key: { kind: 'literal', offset, value: 0 }, isOptional: false };
}

/** The call itself, if it is no macro in that release. */
export function expandMacro(call: Call, minor: number): Node {
  const [first, ...rest] = call.args;
  if (!first) return call;
  if (!call.isMethod) {
    if (call.name !== 'has' || rest.length > 0) return call;
    if (first.kind === 'select' && first.mode !== 'optional') return { ...first, mode: 'presence' };
    throw new CompileError('has() takes a field, as in has(self.name)', first.offset);
  }
  const macro = LOOPS.get(`${call.name}/${rest.length}`);
  if (!macro || (macro.since ?? 0) > minor) return call;
  const variables = rest.slice(0, macro.variables).map(variableName);
  if (variables[0] === variables[1]) throw new CompileError("a loop's variables need different names", call.offset);
  // `filter(x, test)` is `map(x, test, x)`.
  const steps = call.name === 'filter' ? rest.toReversed() : rest.slice(macro.variables);
  const body = steps.pop() as Node;
  return { kind: 'loop', offset: call.offset, action: macro.action, range: first, variables, filter: steps[0], body };
}
