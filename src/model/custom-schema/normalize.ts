// Makes a value fit the shape of its schema in one pass: unknown fields and stray nulls go, and defaults come in.
// A value of the wrong type is left for validation to refuse.

import { tooLarge } from '../../base/errors.ts';
import { clone, compareText, getMember, isObject, type Json, type JsonObject, setMember } from '../../base/json.ts';
import { conform } from '../codec/decode.ts';
import { DecodeError, formatPath, MAX_REPORTS, type Report } from '../codec/decode-error.ts';
import { carryFractions, mayHoldFractions } from '../codec/json/fractions.ts';
import { sortedKeys } from '../codec/sorted-keys.ts';
import { builtinSchema } from '../schema/builtin.ts';
import { compileNode, RESOURCE_FIELDS, type SchemaNode } from './node.ts';

interface Normalizing {
  readonly addsDefaults: boolean;
  /** For what is read from storage or from a webhook, where nobody could be told: malformed metadata is dropped. */
  readonly isLenient?: boolean;
  /** Keeps unknown fields, as definitions from before structural schemas may ask. */
  readonly keepsUnknown?: boolean;
  /** Keeps a null that the schema's type does not allow and has no default for, which validation then refuses. */
  readonly keepsNulls?: boolean;
  readonly report?: Report | undefined;
}

/** Each item of a long list may get a long default, and that of a list may have items with defaults of their own. */
const MAX_DEFAULTED_SIZE = 6 * 1024 * 1024;
/** Every declared field is looked at in every item, whether or not it is there. */
const MAX_FIELDS_VISITED = 20_000_000;
const NOTHING_DECLARED = compileNode({ nullable: true });

const conformMetadata = (value: Json, report?: Report): JsonObject =>
  conform(builtinSchema('meta.k8s.io/v1', 'ObjectMeta'), value, report);

function wellFormedMetadata(value: Json): JsonObject {
  const members = Object.entries(isObject(value) ? value : {}).map(([name, member]) => {
    try {
      return conformMetadata({ [name]: member });
    } catch {
      return {};
    }
  });
  return Object.assign({}, ...members);
}

class Normalizer {
  readonly #options: Normalizing;
  readonly #path: (string | number)[] = [];
  /** The paths of unknown fields: those in the object's own metadata, those in its content, and those in embedded metadata. */
  readonly #unknown: [string[], string[], string[]] = [[], [], []];
  #reports = 0;
  /** An unknown field inside a default is not the client's, so it is not reported. */
  #defaultsEntered = 0;
  #defaultedSize = 0;
  #fieldsVisited = 0;

  constructor(options: Normalizing) {
    this.#options = options;
  }

  /** The items of an open list are open too. */
  value(node: SchemaNode, value: Json, isOpen: boolean): Json {
    if (typeof value !== 'object' || value === null) return value;
    if (!Array.isArray(value)) return this.#object(node, value, isOpen);
    if (isOpen && !node.items) return value;
    const items = node.items ?? NOTHING_DECLARED;
    return value.map((item, index) => this.#child(items, index, item, isOpen) ?? null);
  }

  #child(node: SchemaNode, step: string | number, given: Json | undefined, isOpen: boolean): Json | undefined {
    const isMissing = given === undefined || (given === null && !node.isNullable);
    if (isMissing && (node.default === undefined || !this.#options.addsDefaults)) {
      return node.default === undefined && !(this.#options.keepsNulls && node.type) ? undefined : given;
    }
    const value = isMissing ? this.#defaultOf(node, step) : given;
    if (typeof value !== 'object') return value;
    this.#path.push(step);
    if (isMissing) this.#defaultsEntered++;
    const normalized = this.value(node, value, isOpen || node.isOpen || this.#options.keepsUnknown === true);
    if (isMissing) this.#defaultsEntered--;
    this.#path.pop();
    return normalized;
  }

  #defaultOf(node: SchemaNode, step: string | number): Json | undefined {
    this.#defaultedSize += node.defaultSize + String(step).length;
    if (this.#defaultedSize <= MAX_DEFAULTED_SIZE) return clone(node.default);
    throw tooLarge(`the defaults of its schema would add over ${MAX_DEFAULTED_SIZE} bytes to the object`);
  }

  #object(node: SchemaNode, object: JsonObject, isOpen: boolean): JsonObject {
    this.#fieldsVisited += node.properties.size;
    if (this.#fieldsVisited > MAX_FIELDS_VISITED)
      throw tooLarge('the object has too many items for a schema with so many fields');
    const result: JsonObject = node.isResource ? this.#identity(node, object) : {};
    for (const [name, property] of node.properties) {
      if (node.isResource && result[name] !== undefined && Object.hasOwn(result, name)) continue;
      const value = this.#child(property, name, getMember(object, name), node.isResource && name === 'metadata');
      if (value !== undefined) setMember(result, name, value);
    }
    // The defaults of an embedded resource's metadata may name fields that this release does not know.
    if (node.isResource && this.#path.length > 0 && result.metadata && node.properties.has('metadata'))
      result.metadata = wellFormedMetadata(result.metadata);
    for (const name of node.others || isOpen ? sortedKeys(object) : Object.keys(object)) {
      const given = object[name];
      if (given === undefined || node.properties.has(name)) continue;
      if (node.isResource && RESOURCE_FIELDS.includes(name)) continue;
      const value = node.others ? this.#child(node.others, name, given, false) : isOpen ? given : this.#drop(name);
      if (value !== undefined) setMember(result, name, value);
    }
    return result;
  }

  #drop(name: string): undefined {
    this.#note(1, [name]);
  }

  #note(rank: 0 | 1 | 2, steps: string[]): void {
    if (this.#options.report && this.#defaultsEntered === 0 && this.#reports++ < MAX_REPORTS)
      this.#unknown[rank].push(formatPath([...this.#path, ...steps]));
  }

  /** In the order in which kube-apiserver names them. */
  reportUnknown(): void {
    if (this.#reports === 0) return;
    for (const path of this.#unknown.flatMap((paths) => paths.sort(compareText)))
      this.#options.report?.(`unknown field ${JSON.stringify(path)}`);
  }

  /** The three fields that a resource has whether or not its schema declares them. */
  #identity(node: SchemaNode, object: JsonObject): JsonObject {
    const identity: JsonObject = {};
    for (const name of ['apiVersion', 'kind']) {
      const value = object[name];
      if (typeof value === 'string') identity[name] = value;
      else if (value !== undefined && !this.#options.isLenient) this.#refuse(name, 'must be a string');
    }
    if (object.metadata === undefined) return identity;
    const isRoot = this.#path.length === 0;
    const metadata = this.#metadata(object.metadata, isRoot);
    const declared = isRoot ? undefined : node.properties.get('metadata');
    identity.metadata = declared
      ? new Normalizer({ ...this.#options, keepsUnknown: true }).value(declared, metadata, true)
      : metadata;
    return identity;
  }

  #metadata(value: Json, isRoot: boolean): JsonObject {
    const report: Report = (problem) => this.#note(isRoot ? 0 : 2, ['metadata', JSON.parse(problem.slice(problem.indexOf('"')))]);
    try {
      return conformMetadata(value, this.#options.report && report);
    } catch (error) {
      if (!(error instanceof DecodeError)) throw error;
      const { isLenient, keepsNulls: isApplied } = this.#options;
      return isLenient || (isRoot && isApplied) ? wellFormedMetadata(value) : this.#refuse('metadata', error.message);
    }
  }

  #refuse(name: string, why: string): never {
    throw new MalformedResource(formatPath([...this.#path, name]), why);
  }
}

/** The apiVersion, kind or metadata of a resource has the wrong type. */
export class MalformedResource extends DecodeError {
  constructor(
    readonly field: string,
    readonly why: string,
  ) {
    super(`${field}: Invalid value: ${why}`);
  }
}

/** A fresh value, apart from open content, which is shared with the argument. */
export function normalize(node: SchemaNode, value: Json, options: Normalizing): Json {
  const normalizer = new Normalizer(options);
  const normalized = normalizer.value(node, value, node.isOpen || options.keepsUnknown === true);
  normalizer.reportUnknown();
  if (mayHoldFractions(value)) carryFractions(value, normalized);
  return normalized;
}
