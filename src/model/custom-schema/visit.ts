// Finds the values whose schema nodes have some trait, without entering the parts that can hold none.
import { getMember, isObject, type Json } from '../../base/json.ts';
import type { Field } from '../validation/field.ts';
import type { SchemaNode } from './node.ts';

export type Visitor = (field: Field<Json>) => void;

/** Undefined when no node has the trait, which is when `ruleFor` gives nothing for any. */
export function compileVisitor(
  node: SchemaNode | undefined,
  ruleFor: (node: SchemaNode) => Visitor | undefined,
): Visitor | undefined {
  if (!node) return undefined;
  const own = ruleFor(node);
  const [items, others] = [compileVisitor(node.items, ruleFor), compileVisitor(node.others, ruleFor)];
  const properties = [...node.properties].flatMap(([name, child]) => {
    const visit = compileVisitor(child, ruleFor);
    return visit ? [{ name, visit }] : [];
  });
  if (!items && !others && properties.length === 0) return own;

  return (field) => {
    const { value } = field;
    own?.(field);
    if (items && Array.isArray(value)) for (const [index, item] of value.entries()) items(field.index(index, item));
    if (!isObject(value)) return;
    for (const { name, visit } of properties) {
      const member = getMember(value, name);
      if (member !== undefined) visit(field.child(name, member));
    }
    if (others) for (const name in value) others(field.index(name, value[name] ?? null));
  };
}
