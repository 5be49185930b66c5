// Builds JSON values from the events of js-yaml's parser, with Kubernetes' rules for scalars, keys and merges.
import {
  type AliasEvent,
  EVENT_ID,
  type Event,
  getScalarValue,
  type MappingEvent,
  SCALAR_STYLE,
  type ScalarEvent,
  type SequenceEvent,
} from 'js-yaml';
import { clone, isObject, type Json, type JsonObject, setMember } from '../api/json.ts';
import { resolvePlainScalar, type Scalar } from './yaml-scalars.ts';

export const MAX_DEPTH = 1000;
/** What aliases may add to a document, counting one for each character of text and `NODE_SIZE` for each value. */
const MAX_ALIASED_SIZE = 3 * 1024 * 1024;
const NODE_SIZE = 8;

const TAGGED_TYPES = new Map<string, (value: Scalar) => boolean>([
  ['!!null', (value) => value === null],
  ['!!bool', (value) => typeof value === 'boolean'],
  ['!!int', (value) => typeof value === 'bigint' || Number.isInteger(value)],
  ['!!float', (value) => typeof value === 'bigint' || typeof value === 'number'],
]);

interface Anchored {
  value: Json;
  size: number;
  height: number;
}

/** A key that is a fraction is named by the shortest text that gives the same 32-bit float. */
function nameOfFraction(value: number): string {
  let digits = 1;
  while (Math.fround(Number(value.toPrecision(digits))) !== Math.fround(value)) digits++;
  return String(Number(value.toPrecision(digits)));
}

function nameOfKey(key: Json): string {
  if (typeof key === 'object') throw new Error('a key must be text, a number or a boolean');
  return typeof key === 'number' && !Number.isInteger(key) ? nameOfFraction(key) : String(key);
}

export class YamlReader {
  readonly #source: string;
  readonly #events: readonly Event[];
  readonly #report: ((problem: string) => void) | undefined;
  /** An anchor has no value while its own content is being read. */
  readonly #anchors = new Map<string, Anchored | undefined>();
  #next = 0;
  #size = 0;
  #aliasedSize = 0;
  #deepest = 0;
  #line = 1;
  #countedUpTo = 0;

  constructor(source: string, events: readonly Event[], report?: (problem: string) => void) {
    this.#source = source;
    this.#events = events;
    this.#report = report;
  }

  readDocuments(): Json[] {
    const documents: Json[] = [];
    while (this.#events[this.#next++]?.type === EVENT_ID.DOCUMENT) {
      this.#anchors.clear();
      while (!this.#closes()) documents.push(this.#readValue(0));
    }
    return documents;
  }

  #closes(): boolean {
    const isEnd = this.#events[this.#next]?.type === EVENT_ID.POP;
    if (isEnd) this.#next++;
    return isEnd;
  }

  #readValue(depth: number): Json {
    const event = this.#events[this.#next++] as ScalarEvent | SequenceEvent | MappingEvent | AliasEvent;
    if (event.anchorStart < 0 && event.type !== EVENT_ID.ALIAS) return this.#readContent(event, depth);
    const name = this.#source.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS) return this.#expand(name, depth);
    const [sizeBefore, deepestBefore] = [this.#size, this.#deepest];
    this.#anchors.set(name, undefined);
    this.#deepest = depth;
    const value = this.#readContent(event, depth);
    this.#anchors.set(name, { value, size: this.#size - sizeBefore, height: this.#deepest - depth });
    this.#deepest = Math.max(this.#deepest, deepestBefore);
    return value;
  }

  #expand(name: string, depth: number): Json {
    const anchored = this.#anchors.get(name);
    if (!anchored) throw new Error(`the alias *${name} must come after the whole value that &${name} marks`);
    this.#size += anchored.size;
    this.#aliasedSize += anchored.size;
    this.#deepest = Math.max(this.#deepest, depth + anchored.height);
    if (this.#aliasedSize > MAX_ALIASED_SIZE) throw new Error('its aliases expand to more than 3 MiB');
    if (this.#deepest > MAX_DEPTH) throw new Error(`its aliases nest more than ${MAX_DEPTH} levels deep`);
    return clone(anchored.value);
  }

  #readContent(event: ScalarEvent | SequenceEvent | MappingEvent, depth: number): Json {
    this.#size += NODE_SIZE;
    this.#deepest = Math.max(this.#deepest, depth);
    if (event.type === EVENT_ID.SCALAR) return this.#readScalar(event);
    if (event.type === EVENT_ID.MAPPING) return this.#readMapping(depth + 1);
    const items: Json[] = [];
    while (!this.#closes()) items.push(this.#readValue(depth + 1));
    return items;
  }

  #readScalar(event: ScalarEvent): Scalar {
    const text = getScalarValue(this.#source, event);
    this.#size += text.length;
    const tag = event.tagStart < 0 ? '' : this.#source.slice(event.tagStart, event.tagEnd);
    if (tag === '!!binary') return Buffer.from(text, 'base64').toString();
    const fitsTag = TAGGED_TYPES.get(tag);
    if (!fitsTag && (tag || event.style !== SCALAR_STYLE.PLAIN)) return text;
    const value = resolvePlainScalar(text);
    if (fitsTag?.(value) === false) throw new Error(`${JSON.stringify(text)} is not a ${tag}`);
    if (typeof value === 'number' && !Number.isFinite(value)) throw new Error(`JSON has no number ${text}: quote it`);
    return value;
  }

  #readMapping(depth: number): JsonObject {
    const mapping: JsonObject = {};
    while (!this.#closes()) {
      const event = this.#events[this.#next];
      const keyEvent = event?.type === EVENT_ID.SCALAR ? event : undefined;
      const key = nameOfKey(this.#readValue(depth));
      const line = this.#report ? this.#lineAt(keyEvent?.valueStart ?? 0) : 0;
      const value = this.#readValue(depth);
      if (key === '<<' && keyEvent?.style === SCALAR_STYLE.PLAIN) this.#merge(mapping, value, line);
      else this.#set(mapping, key, value, line);
    }
    return mapping;
  }

  /** Of several merged mappings, the first wins. */
  #merge(mapping: JsonObject, value: Json, line: number): void {
    for (const source of Array.isArray(value) ? value.toReversed() : [value]) {
      if (!isObject(source)) throw new Error('the merge key << takes a mapping or a list of mappings');
      for (const key in source) this.#set(mapping, key, source[key] ?? null, line);
    }
  }

  #set(mapping: JsonObject, key: string, value: Json, line: number): void {
    if (Object.hasOwn(mapping, key)) this.#report?.(`line ${line}: key ${JSON.stringify(key)} already set in map`);
    setMember(mapping, key, value);
  }

  /** Keys are met in the order of the text, so each character is counted once. */
  #lineAt(position: number): number {
    for (; this.#countedUpTo < position; this.#countedUpTo++) if (this.#source[this.#countedUpTo] === '\n') this.#line++;
    return this.#line;
  }
}
