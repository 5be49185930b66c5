// The parser for the few documents that `JSON.parse` would misread. It keeps its own stack, so depth costs no call frames.
//
// Given a schema it reads as Go does into a struct: a repeated key is decoded on top of its earlier value, and an integer
// field refuses `1.0`. Without one, the last of a repeated key wins.

import { getMember, isObject, type Json, type JsonObject, setMember } from '../../../base/json.ts';
import { runAtOnce, type Steps } from '../../../base/runtime/scheduler.ts';
import type { FieldSchema, Schema } from '../../schema/schema.ts';
import { DecodeError, excerpt, formatPath, MAX_NESTING, MAX_REPORTS, type Report } from '../decode-error.ts';
import { INTEGER_TYPES, noteFraction } from './fractions.ts';
import { tooDeep } from './scan.ts';
import { Tokens } from './tokens.ts';

/** An object or array that has been opened and not yet closed. */
interface Frame {
  readonly container: JsonObject | Json[];
  readonly schema: Schema | undefined;
  /** The key or index being read. */
  step: string | number;
  /** How often each key has been written. */
  counts?: Map<string, number>;
}

const VALUES_PER_STEP = 1000;
const INTEGER = /^-?\d{1,19}$/;

function fieldOf({ schema, step }: Frame): FieldSchema | undefined {
  return schema?.type === 'object' ? schema.fields.get(step as string) : undefined;
}

function childSchema(frame: Frame): Schema | undefined {
  const { schema } = frame;
  if (schema?.type === 'object') return fieldOf(frame)?.schema ?? schema.others;
  if (schema?.type === 'map') return schema.values;
  return schema?.type === 'list' ? schema.items : undefined;
}

/** What an earlier use of the same key left where the next value goes. */
function earlierValue(frame: Frame): Json | undefined {
  if (Array.isArray(frame.container)) return frame.container[frame.step as number];
  return fieldOf(frame) && getMember(frame.container, frame.step as string);
}

/** Whether `null` leaves a field as it is, for want of a way to be unset. */
function ignoresNull({ schema, isPointer }: FieldSchema): boolean {
  return !isPointer && ['object', 'string', 'boolean', 'int32', 'int64', 'number'].includes(schema.type);
}

class ExactParser {
  private readonly frames: Frame[] = [];
  private readonly tokens: Tokens;
  private readonly schema: Schema | undefined;
  private readonly report: Report | undefined;
  private readonly reportsUnknown: boolean;
  private reports = 0;

  constructor(text: string, schema: Schema | undefined, report: Report | undefined, reportsUnknown: boolean) {
    this.reportsUnknown = reportsUnknown;
    this.tokens = new Tokens(text);
    this.schema = schema;
    this.report = report;
  }

  *parse(): Steps<Json> {
    const document = this.beginValue(this.schema, undefined);
    for (let frame = this.frames.at(-1), count = 1; frame; frame = this.frames.at(-1)) {
      if (count++ % VALUES_PER_STEP === 0) yield;
      if (Array.isArray(frame.container)) this.continueArray(frame, frame.container);
      else this.continueObject(frame, frame.container);
    }
    this.tokens.expectEnd();
    return document;
  }

  /** Reads a scalar, or opens a container that later steps fill. */
  private beginValue(schema: Schema | undefined, earlier: Json | undefined): Json {
    if (this.tokens.take('{')) {
      const merges = (schema?.type === 'object' || schema?.type === 'map') && isObject(earlier);
      return this.open(merges ? earlier : {}, schema);
    }
    if (this.tokens.take('[')) return this.open(schema?.type === 'list' && Array.isArray(earlier) ? earlier : [], schema);
    if (this.tokens.peek() === '"') return this.tokens.string();
    const literal = this.tokens.literal();
    if (literal === 'null') return null;
    return literal === 'true' || literal === 'false' ? literal === 'true' : this.number(literal, schema);
  }

  private open(container: JsonObject | Json[], schema: Schema | undefined): Json {
    if (this.frames.push({ container, schema, step: -1 }) > MAX_NESTING) throw tooDeep();
    return container;
  }

  private continueArray(frame: Frame, items: Json[]): void {
    const index = (frame.step as number) + 1;
    if (this.tokens.take(']')) {
      items.length = index;
      this.frames.pop();
      return;
    }
    if (index > 0) this.tokens.expect(',', "',' or ']'");
    frame.step = index;
    items[index] = this.beginValue(childSchema(frame), earlierValue(frame));
  }

  private continueObject(frame: Frame, object: JsonObject): void {
    if (this.tokens.take('}')) {
      this.frames.pop();
      return;
    }
    if (frame.counts) this.tokens.expect(',', "',' or '}'");
    const key = this.tokens.string();
    this.tokens.expect(':');
    frame.step = key;
    frame.counts ??= new Map();
    const count = (frame.counts.get(key) ?? 0) + 1;
    frame.counts.set(key, count);

    const schema = childSchema(frame);
    // What a schema does not know is reported as unknown, and not looked into.
    if (count === 2 && (schema || !this.schema) && this.reports++ < MAX_REPORTS) {
      this.report?.(`duplicate field ${JSON.stringify(this.path())}`);
    }
    if (this.reportsUnknown && count === 1 && !schema && frame.schema?.type === 'object' && this.reports++ < MAX_REPORTS)
      this.report?.(`unknown field ${JSON.stringify(this.path())}`);
    const earlier = earlierValue(frame);
    const value = this.beginValue(schema, earlier);
    const field = fieldOf(frame);
    if (value !== null || earlier === undefined || !field || !ignoresNull(field)) setMember(object, key, value);
  }

  private number(literal: string, schema: Schema | undefined): Json {
    if (schema?.type === 'quantity') return literal;
    const number = Number(literal);
    if (INTEGER.test(literal)) {
      if (Number.isSafeInteger(number)) return number || 0;
      const integer = BigInt(literal);
      if (BigInt.asIntN(64, integer) === integer) return integer;
    }
    const [outermost, innermost] = [this.frames[0], this.frames.at(-1)];
    if (!this.schema && outermost && innermost && Number.isSafeInteger(number))
      noteFraction(outermost.container, innermost.container, innermost.step);
    const isIgnored = this.schema !== undefined && schema === undefined;
    if (isIgnored || (Number.isFinite(number) && !INTEGER_TYPES.has(schema?.type ?? ''))) return number;
    throw new DecodeError(
      `${this.path()}: cannot unmarshal number ${excerpt(literal)} into a value of type ${schema?.type ?? 'number'}`,
    );
  }

  private path(): string {
    return formatPath(this.frames.map(({ step }) => step));
  }
}

export const parseExactlyInSteps = (
  text: string,
  schema: Schema | undefined,
  report: Report | undefined,
  reportsUnknown = false,
): Steps<Json> => new ExactParser(text, schema, report, reportsUnknown).parse();

export const parseExactly = (
  text: string,
  schema: Schema | undefined,
  report: Report | undefined,
  reportsUnknown = false,
): Json => runAtOnce(parseExactlyInSteps(text, schema, report, reportsUnknown));
