// Builds a JSON value from the tokens of one document, with Kubernetes' rules for scalars, keys and merges.
import { clone, isObject, type Json, type JsonObject, setMember } from '../../../base/json.ts';
import { excerpt, type Report } from '../decode-error.ts';
import { decodeText } from '../json/text.ts';
import type { Places } from '../places.ts';
import { YamlError } from './cursor.ts';
import { Fraction, nameOfFraction, resolvePlainScalar, type Scalar, toJson } from './scalars.ts';
import { MAX_DEPTH, type Token, type TokenKind } from './tokens.ts';

/** What aliases may add to a document, counting one for each character of text and `NODE_SIZE` for each value. */
const MAX_ALIASED_SIZE = 3 * 1024 * 1024;
const NODE_SIZE = 8;
const INDENTED_ENDS: readonly TokenKind[] = ['?', ':', 'dedent'];
const BRACED_ENDS: readonly TokenKind[] = [',', '}'];
const BRACKETED_ENDS: readonly TokenKind[] = [',', ']'];
/** Nested merges copy the same keys once for each level. */
const MAX_MERGED_KEYS = 400_000;
const STANDARD_TAGS = 'tag:yaml.org,2002:';
const BASE64 = /^[a-z\d+/]*={0,2}$/i;

const isInteger = (value: Scalar): boolean => typeof value === 'bigint' || typeof value === 'number';

const TAGGED_TYPES = new Map<string, (value: Scalar) => boolean>([
  ['null', (value) => value === null],
  ['bool', (value) => typeof value === 'boolean'],
  ['int', isInteger],
  ['float', (value) => isInteger(value) || value instanceof Fraction],
  ['timestamp', (value) => /^\d{4}-\d\d?-\d\d?([Tt ]|$)/.test(String(value))],
]);

/** A scalar is kept as it was resolved until it is known to be a key or a value. */
type Node = Json | Scalar;

interface Anchored {
  node: Node;
  size: number;
  height: number;
}

export class YamlReader {
  readonly #tokens: readonly Token[];
  readonly #report: Report | undefined;
  readonly #places: Places | undefined;
  /** An anchor has no value while its own content is being read. */
  readonly #anchors = new Map<string, Anchored | undefined>();
  readonly #tagPrefixes = new Map<string, string>();
  #next = 0;
  #size = 0;
  #aliasedSize = 0;
  #deepest = 0;
  #mergedKeys = 0;

  /** With `places`, an alias shares the value of its anchor, and so its places. */
  constructor(tokens: readonly Token[], report?: Report, places?: Places) {
    this.#places = places;
    this.#tokens = tokens;
    this.#report = report;
  }

  read(): Json {
    while (this.#is('directive')) this.#directive();
    if (!this.#take('---') && this.#next > 0) this.#fail('a line with --- must follow the lines that start with %');
    if (this.#is('end', '---', 'directive') || (this.#next > 0 && this.#is('...'))) return null;
    if (this.#places) this.#places.start = this.#peek();
    const value = this.#toValue(this.#node(0));
    this.#peek();
    return value;
  }

  /** What follows the document's value with no marker between them. Kubernetes ignores that. */
  get leftovers(): Token | undefined {
    return this.#is('end', '---', '...') ? undefined : this.#peek();
  }

  #peek(): Token {
    const token = this.#tokens[this.#next] as Token;
    if (token.kind === 'error') throw token.error;
    return token;
  }

  #is(...kinds: TokenKind[]): boolean {
    return kinds.includes(this.#peek().kind);
  }

  #take(kind: TokenKind): Token | undefined {
    return this.#peek().kind === kind ? this.#tokens[this.#next++] : undefined;
  }

  #fail(why: string, token = this.#peek(), quoted?: string): never {
    throw new YamlError(token, why, quoted);
  }

  #failBehind(why: string, quoted?: string): never {
    this.#fail(why, this.#tokens[this.#next - 1], quoted);
  }

  #directive(): void {
    const [name, handle = '', prefix = ''] = this.#peek().text.split(/[ \t]+/);
    const key = name === '%TAG' ? handle : '';
    if (this.#tagPrefixes.has(key)) this.#fail(`remove the second ${name} line`);
    this.#tagPrefixes.set(key, prefix);
    this.#next++;
  }

  /** The name of a standard tag, such as `int`. Any other tag only keeps a scalar text. */
  #nameOfTag(token: Token): string {
    const [, handle = '', suffix = ''] = /^(!(?:[\w-]*!)?)(.*)/.exec(token.text) ?? [];
    const prefix = this.#tagPrefixes.get(handle) ?? { '!': '!', '!!': STANDARD_TAGS }[handle];
    if (prefix === undefined || (handle !== '!' && !suffix) || /%(?![0-7][\da-f])/i.test(suffix))
      this.#fail('%s is not a tag; if it is text, quote it', token, excerpt(token.text));
    const uri = suffix.startsWith('<') ? suffix.slice(1, -1) : prefix + suffix;
    return uri.startsWith(STANDARD_TAGS) ? uri.slice(STANDARD_TAGS.length) : uri;
  }

  /** `mayBeBareList` allows a list whose dashes line up with the keys around it. */
  #node(depth: number, mayBeBareList = false): Node {
    const alias = this.#take('alias');
    if (alias) return this.#expand(alias.text, depth);
    const firstTag = this.#take('tag');
    const anchor = this.#take('anchor')?.text;
    const tagToken = firstTag ?? this.#take('tag');
    const tag = tagToken && this.#nameOfTag(tagToken);
    if (anchor === undefined) return this.#content(depth, mayBeBareList, tag, tag !== undefined);
    const [sizeBefore, deepestBefore] = [this.#size, this.#deepest];
    this.#anchors.set(anchor, undefined);
    this.#deepest = depth;
    const node = this.#content(depth, mayBeBareList, tag, true);
    // Of two anchors with one name, the one that comes later in the text wins.
    if (!this.#anchors.get(anchor))
      this.#anchors.set(anchor, { node, size: this.#size - sizeBefore, height: this.#deepest - depth });
    this.#deepest = Math.max(this.#deepest, deepestBefore);
    return node;
  }

  #expand(name: string, depth: number): Node {
    const anchored = this.#anchors.get(name);
    if (!anchored) this.#failBehind('the alias *%s must come after the whole value that &%s marks', name);
    this.#size += anchored.size;
    this.#aliasedSize += anchored.size;
    this.#deepest = Math.max(this.#deepest, depth + anchored.height);
    if (this.#aliasedSize > MAX_ALIASED_SIZE) this.#failBehind('its aliases expand to more than 3 MiB');
    if (this.#deepest > MAX_DEPTH) this.#failBehind(`its aliases nest more than ${MAX_DEPTH} levels deep`);
    return anchored.node instanceof Fraction || this.#places ? anchored.node : clone(anchored.node);
  }

  #content(depth: number, mayBeBareList: boolean, tag: string | undefined, mayBeEmpty: boolean): Node {
    this.#size += NODE_SIZE;
    this.#deepest = Math.max(this.#deepest, depth);
    if (depth > MAX_DEPTH) this.#fail(`it nests more than ${MAX_DEPTH} levels deep`);
    const { kind, text } = this.#peek();
    if (kind === '-' && mayBeBareList) return this.#items(depth + 1, true);
    this.#next++;
    if (kind === 'plain' || kind === 'text') return this.#scalar(text, tag ?? (kind === 'text' ? 'str' : undefined));
    if (kind === 'mapping') return this.#indentedMapping(depth + 1);
    if (kind === 'list') return this.#items(depth + 1, false);
    if (kind === '{') return this.#bracedMapping(depth + 1);
    if (kind === '[') return this.#bracketedList(depth + 1);
    this.#next--;
    if (mayBeEmpty) return this.#scalar('', tag);
    this.#fail(kind === 'end' ? 'a bracket is never closed' : "a value is missing; in brackets, quote text with ':' or '?'");
  }

  #scalar(text: string, tag: string | undefined): Scalar {
    this.#size += text.length;
    if (tag === undefined) return resolvePlainScalar(text);
    if (tag === 'binary') {
      const digits = text.replace(/[\r\n]/g, '');
      if (digits.length % 4 > 0 || !BASE64.test(digits)) this.#failBehind('!!binary needs base64');
      return decodeText(Buffer.from(digits, 'base64'));
    }
    const fitsTag = TAGGED_TYPES.get(tag);
    if (!fitsTag) return text;
    const value = resolvePlainScalar(text);
    if (!fitsTag(value)) this.#failBehind(`%s is not a !!${tag}`, excerpt(text));
    return tag === 'float' && isInteger(value) ? new Fraction(Number(value)) : value;
  }

  #toValue(node: Node): Json {
    if (node instanceof Fraction && !Number.isFinite(node.value))
      this.#failBehind('JSON has no number %s: quote it', String(node.value));
    return node instanceof Fraction || typeof node === 'bigint' ? toJson(node) : node;
  }

  #items(depth: number, isBare: boolean): Json[] {
    const items: Json[] = [];
    for (let dash = this.#take('-'); dash; dash = this.#take('-')) {
      const isEmpty = this.#is('-', 'dedent') || (isBare && this.#is('?', ':'));
      this.#places?.note(items, items.length, isEmpty ? dash : this.#peek());
      items.push(isEmpty ? null : this.#toValue(this.#node(depth)));
    }
    if (!isBare && !this.#take('dedent')) this.#fail("did not find expected '-' of a list's item: check the indentation");
    return items;
  }

  #indentedMapping(depth: number): JsonObject {
    const mapping: JsonObject = {};
    while (this.#take('?')) this.#entry(mapping, depth, INDENTED_ENDS, true);
    if (!this.#take('dedent')) this.#fail('did not find expected key: check the indentation and the quotes');
    return mapping;
  }

  #bracedMapping(depth: number): JsonObject {
    const mapping: JsonObject = {};
    while (!this.#take('}')) {
      this.#entry(mapping, depth, BRACED_ENDS, this.#take('?') !== undefined);
      this.#expectCommaOr('}');
    }
    return mapping;
  }

  #bracketedList(depth: number): Json[] {
    const items: Json[] = [];
    while (!this.#take(']')) {
      this.#places?.note(items, items.length, this.#peek());
      const pair = this.#take('?') && {};
      if (pair) this.#entry(pair, depth + 1, BRACKETED_ENDS, true);
      items.push(pair ?? this.#toValue(this.#node(depth)));
      this.#expectCommaOr(']');
    }
    return items;
  }

  #expectCommaOr(close: ']' | '}'): void {
    if (this.#take(',') || this.#is(close)) return;
    this.#fail(`did not find expected ',' or '${close}'; in brackets, quote text that holds ':', '?' or a bracket`);
  }

  /** A key or a value is empty where one of `ends` stands in its place. Each level takes few calls, so the deepest fits the stack. */
  #entry(mapping: JsonObject, depth: number, ends: readonly TokenKind[], mayHaveValue: boolean): void {
    const start = this.#peek();
    const key = ends.includes(start.kind) ? null : this.#node(depth, ends === INDENTED_ENDS);
    const isMerge =
      key === '<<' && (start.kind === 'tag' ? /^!(!merge)?$/.test(start.text) : this.#tokens[this.#next - 1]?.kind === 'plain');
    const name = this.#nameOfKey(key, start);
    const hasValue = mayHaveValue && this.#take(':') && !ends.includes(this.#peek().kind);
    const value = hasValue ? this.#toValue(this.#node(depth, ends === INDENTED_ENDS)) : null;
    if (isMerge) this.#merge(mapping, value, start);
    else {
      this.#set(mapping, name, value, start);
      this.#places?.note(mapping, name, start);
    }
  }

  #merge(mapping: JsonObject, value: Json, start: Token): void {
    // Of several merged mappings, the first wins.
    for (const source of Array.isArray(value) ? value.toReversed() : [value]) {
      if (!isObject(source)) this.#fail('the merge key << takes a mapping or a list of mappings', start);
      for (const merged in source) {
        this.#set(mapping, merged, source[merged] ?? null, start);
        this.#places?.noteMerged(mapping, merged, source);
      }
      this.#mergedKeys += Object.keys(source).length;
      if (this.#mergedKeys > MAX_MERGED_KEYS) this.#fail(`it merges more than ${MAX_MERGED_KEYS} keys with <<`, start);
    }
  }

  #nameOfKey(key: Node, start: Token): string {
    if (key instanceof Fraction) return nameOfFraction(key);
    if (typeof key === 'object') this.#fail('a key must be text, a number or a boolean', start);
    if (typeof key === 'bigint' && key >= 2n ** 63n)
      this.#fail('the key %s is too large for a number: quote it', start, String(key));
    return String(key);
  }

  #set(mapping: JsonObject, key: string, value: Json, { line }: Token): void {
    if (Object.hasOwn(mapping, key)) this.#report?.(`line ${line}: key ${JSON.stringify(key)} already set in map`);
    setMember(mapping, key, value);
  }
}
