import type { Schema } from './schema.ts';

/** The schema less the field at a path, for a reader that need not decode it. */
export function schemaWithout(schema: Schema, [name = '', ...rest]: readonly string[]): Schema {
  if (schema.type === 'list') return { ...schema, items: schemaWithout(schema.items, [name, ...rest]) };
  if (schema.type !== 'object') return schema;
  const fields = new Map(schema.fields);
  const field = fields.get(name);
  if (field && rest.length > 0) fields.set(name, { ...field, schema: schemaWithout(field.schema, rest) });
  else fields.delete(name);
  return { ...schema, fields };
}
