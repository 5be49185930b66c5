// The syntax tree. Operators are calls of functions with names such as `+`, and macros are nodes of their own.
import type { Value } from '../values/value.ts';

export type Node = Literal | Name | Select | Index | Call | Logic | Choice | ListLiteral | MapLiteral | Loop;

interface Located {
  /** Where it is in the source. */
  readonly offset: number;
}

interface Literal extends Located {
  readonly kind: 'literal';
  readonly value: Value;
}

interface Name extends Located {
  readonly kind: 'name';
  readonly name: string;
}

/** `a.b`, `a.?b` or `has(a.b)`. */
export interface Select extends Located {
  readonly kind: 'select';
  readonly operand: Node;
  readonly field: string;
  readonly mode: 'value' | 'optional' | 'presence';
}

/** `a[b]` or `a[?b]`. */
export interface Index extends Located {
  readonly kind: 'index';
  readonly operand: Node;
  readonly key: Node;
  readonly isOptional: boolean;
}

/** A method's receiver is its first argument. */
export interface Call extends Located {
  readonly kind: 'call';
  readonly name: string;
  readonly args: readonly Node[];
  readonly isMethod: boolean;
}

export interface Logic extends Located {
  readonly kind: 'logic';
  readonly operator: '&&' | '||';
  readonly terms: readonly Node[];
}

interface Choice extends Located {
  readonly kind: 'choice';
  readonly condition: Node;
  readonly whenTrue: Node;
  readonly whenFalse: Node;
}

/** An optional item (`?x`) is left out when it is empty. */
export interface Item {
  readonly value: Node;
  readonly isOptional: boolean;
}

export interface ListLiteral extends Located {
  readonly kind: 'list';
  readonly items: readonly Item[];
}

export interface MapLiteral extends Located {
  readonly kind: 'map';
  readonly entries: readonly (Item & { readonly key: Node })[];
}

export type LoopAction = 'all' | 'exists' | 'existsOne' | 'list' | 'map' | 'entries' | 'sortBy' | 'optMap' | 'optFlatMap';

/** A macro that evaluates `body` for each item of `range` that passes `filter`. */
export interface Loop extends Located {
  readonly kind: 'loop';
  readonly action: LoopAction;
  readonly range: Node;
  /** One is a list's item or a map's key. Two are the index or key, and the value. */
  readonly variables: readonly string[];
  readonly filter: Node | undefined;
  readonly body: Node;
}

export function childrenOf(node: Node): readonly Node[] {
  switch (node.kind) {
    case 'literal':
    case 'name':
      return [];
    case 'select':
      return [node.operand];
    case 'index':
      return [node.operand, node.key];
    case 'call':
      return node.args;
    case 'logic':
      return node.terms;
    case 'choice':
      return [node.condition, node.whenTrue, node.whenFalse];
    case 'list':
      return node.items.map(({ value }) => value);
    case 'map':
      return node.entries.flatMap(({ key, value }) => [key, value]);
    case 'loop':
      return node.filter ? [node.range, node.filter, node.body] : [node.range, node.body];
  }
}

/** `a.b.c` as text, if the node is nothing more. */
export function dottedName(node: Node): string | undefined {
  if (node.kind === 'name') return node.name;
  const prefix = node.kind === 'select' && node.mode === 'value' && dottedName(node.operand);
  return prefix ? `${prefix}.${node.field}` : undefined;
}
