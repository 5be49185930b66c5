// Finds every unknown field and wrong type, where decoding stops at the first. What is left can then be validated.
import { isObject, type Json, type JsonObject, setMember } from '../../base/json.ts';
import { suggestion } from '../../base/suggest.ts';
import { DecodeError, formatPath, MAX_TYPE_NESTING, type Path, typeTooDeep } from '../../model/codec/decode-error.ts';
import type { Step } from '../../model/codec/places.ts';
import { SCALAR_CONFORMERS } from '../../model/codec/scalars.ts';
import { builtinSchema } from '../../model/schema/builtin.ts';
import type { AnySchema, ListSchema, ObjectSchema, ScalarSchema, Schema } from '../../model/schema/schema.ts';
import type { Remark } from './finding.ts';

const WANTED: Readonly<Record<Exclude<Schema['type'], 'any'>, string>> = {
  object: 'a mapping',
  map: 'a mapping',
  list: 'a list',
  string: 'a string',
  boolean: 'true or false',
  int32: 'a whole number of 32 bits',
  int64: 'a whole number of 64 bits',
  number: 'a number',
  bytes: 'a string in base64',
  time: 'a date and time',
  microTime: 'a date and time',
  quantity: 'a quantity',
  intOrString: 'a string or a whole number of 32 bits',
};

/** It never shows the value, which may be a Secret's. */
function typeOf(value: Json): string {
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : 'a mapping';
  return typeof value === 'bigint' ? 'a number' : `a ${typeof value}`;
}

/** What was meant by a value that has quotes too many or too few. */
function requoted({ type }: ScalarSchema, value: Json): Json | undefined {
  if (typeof value !== 'string') return type === 'string' && typeof value !== 'object' ? String(value) : undefined;
  if (type === 'boolean') return /^(true|false)$/i.test(value) ? value.length === 'true'.length : undefined;
  return /^(int32|int64|number)$/.test(type) && /^-?\d{1,9}$/.test(value) ? Number(value) : undefined;
}

export function schemaAt(schema: Schema | undefined, step: Step): Schema | undefined {
  if (schema?.type === 'object') return schema.fields.get(String(step))?.schema ?? schema.others;
  return schema?.type === 'map' ? schema.values : schema?.type === 'list' ? schema.items : undefined;
}

export function unknownField(path: Path, holder: Schema | undefined): Remark {
  const hint = holder?.type === 'object' ? suggestion(String(path.at(-1)), holder.fields.keys()) : undefined;
  return { severity: 'error', path, field: formatPath(path), message: `unknown field${hint ?? ''}` };
}

export class Shape {
  readonly remarks: Remark[] = [];
  /** The fields that could not be mended. Whatever validation says of them follows from that. */
  readonly lost: Path[] = [];
  readonly #path: Step[] = [];
  /** The server drops unknown fields inside a union without a word. */
  #unions = 0;

  /** A copy of a member that decodes, or undefined. Throws a `DecodeError` only when it nests too deeply. */
  member(step: Step, schema: Schema, value: Json | undefined): Json | undefined {
    if (this.#path.push(step) > 3 * MAX_TYPE_NESTING) throw typeTooDeep();
    const mended = value === null || value === undefined ? value : this.#value(schema, value);
    this.#path.pop();
    return mended;
  }

  object(schema: ObjectSchema | Extract<Schema, { type: 'map' }>, object: JsonObject): JsonObject {
    const copy: JsonObject = {};
    for (const key of Object.keys(object)) {
      const inner = schemaAt(schema, key);
      const mended = inner && this.member(key, inner, object[key]);
      if (mended !== undefined) setMember(copy, key, mended);
      if (!inner && this.#unions === 0) this.remarks.push(unknownField([...this.#path, key], schema));
    }
    return copy;
  }

  #value(schema: Schema, value: Json): Json | undefined {
    if (schema.type === 'any') return this.#freeForm(schema, value);
    if (schema.type === 'list') return this.#list(schema, value);
    if (schema.type !== 'object' && schema.type !== 'map') return this.#scalar(schema, value);
    return isObject(value) ? this.object(schema, value) : this.#lose(`must be a mapping, not ${typeOf(value)}`);
  }

  #list({ items }: Pick<ListSchema, 'items'>, value: Json): Json | undefined {
    if (Array.isArray(value)) return value.map((item, at) => this.member(at, items, item) ?? null);
    const isItem = isObject(value) && items.type === 'object';
    this.#lose(`must be a list, not ${typeOf(value)}${isItem ? ': start each item with "- "' : ''}`);
    // Other fields may refer to it, as a mount does to its volume.
    return isItem ? [new Shape().object(items, value)] : undefined;
  }

  #scalar(schema: ScalarSchema, value: Json): Json | undefined {
    try {
      SCALAR_CONFORMERS[schema.type](value);
      return value;
    } catch (cause) {
      if (!(cause instanceof DecodeError)) throw cause;
      if (!cause.message.includes('cannot unmarshal')) return this.#lose(cause.message);
    }
    const isOtherNumber = typeOf(value) === 'a number' && schema.type.startsWith('int');
    const complaint = `must be ${WANTED[schema.type]}${isOtherNumber ? '' : `, not ${typeOf(value)}`}`;
    const meant = requoted(schema, value);
    if (meant === undefined) return this.#lose(complaint);
    this.#report(`${complaint}: ${typeof value === 'string' ? 'remove the quotes' : 'put it in quotes'}`);
    return meant;
  }

  /** The unions in a CRD's schema hold a schema or something else. */
  #freeForm({ form }: AnySchema, value: Json): Json | undefined {
    if (!form?.startsWith('schemaOr')) return value;
    const schema = builtinSchema('apiextensions.k8s.io/v1', 'JSONSchemaProps');
    if (form === 'schemaOrBoolean' && typeof value !== 'boolean' && !isObject(value))
      return this.#lose(`must be a schema, true or false, not ${typeOf(value)}`);
    if (typeof value !== 'object') return value;
    this.#unions++;
    const items: Schema = form === 'schemaOrNames' ? { type: 'string' } : schema;
    const mended = isObject(value) ? this.object(schema, value) : this.#list({ items }, value);
    this.#unions--;
    return mended;
  }

  #report(message: string): void {
    this.remarks.push({ severity: 'error', path: [...this.#path], field: formatPath(this.#path), message });
  }

  #lose(message: string): undefined {
    this.#report(message);
    this.lost.push([...this.#path]);
  }
}
