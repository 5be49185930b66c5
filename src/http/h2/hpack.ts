// Header compression (RFC 7541). Requests are decoded in full. Replies are sent as plain literals, which need no state.
import type { OutgoingHttpHeaders } from 'node:http';
import { CODE, ConnectionError } from './frames.ts';
import { decodeHuffman } from './huffman.ts';

export const TABLE_BYTES = 4096;
/** Begins a block, to tell the peer that its table is not used. */
export const EMPTY_TABLE = '\x20';
const FIELD_OVERHEAD = 32;
const NAME = /^:?[a-z0-9!#$%&'*+.^_`|~-]+$/;
const FIT_VALUE = /^[\t\x20-\x7e\x80-\xff]*$/;
const UNFIT_IN_VALUE = /[^\t\x20-\x7e\x80-\xff]/g;

export interface HeaderField {
  readonly name: string;
  readonly value: string;
  /** As the limits on tables and lists count it. */
  readonly size: number;
  readonly isWellFormed: boolean;
}

const fieldOf = (name: string, value: string, isNameWellFormed = NAME.test(name)): HeaderField => ({
  name,
  value,
  size: name.length + value.length + FIELD_OVERHEAD,
  isWellFormed: isNameWellFormed && FIT_VALUE.test(value),
});

const STATIC_TABLE = `:authority :method=GET :method=POST :path=/ :path=/index.html :scheme=http :scheme=https :status=200
  :status=204 :status=206 :status=304 :status=400 :status=404 :status=500 accept-charset accept-encoding=gzip,+deflate
  accept-language accept-ranges accept access-control-allow-origin age allow authorization cache-control content-disposition
  content-encoding content-language content-length content-location content-range content-type cookie date etag expect expires
  from host if-match if-modified-since if-none-match if-range if-unmodified-since last-modified link location max-forwards
  proxy-authenticate proxy-authorization range referer refresh retry-after server set-cookie strict-transport-security
  transfer-encoding user-agent vary via www-authenticate`
  .split(/\s+/)
  .map((entry) => entry.replace('+', ' ').split('='))
  .map(([name = '', value = '']) => fieldOf(name, value));

const undecodable = (why: string): ConnectionError => new ConnectionError(CODE.compression, why);

/** Reads the header blocks of one connection, in order. */
export class HeaderDecoder {
  /** The size of the fields of the latest block. */
  listBytes = 0;
  /** The newest comes first. */
  readonly #table: HeaderField[] = [];
  #size = 0;
  #capacity = TABLE_BYTES;
  #at = 0;

  decode(block: Buffer, maxBytes: number): HeaderField[] {
    const fields: HeaderField[] = [];
    this.listBytes = 0;
    for (this.#at = 0; this.#at < block.length; ) {
      const first = block[this.#at] as number;
      if (first >= 0x80) fields.push(this.#lookUp(this.#integer(block, 0x7f)));
      else if (first >= 0x40) fields.push(this.#remember(this.#literal(block, 0x3f)));
      else if (first < 0x20) fields.push(this.#literal(block, 0x0f));
      else {
        this.#capacity = this.#integer(block, 0x1f);
        if (this.#capacity > TABLE_BYTES || fields.length > 0) throw undecodable('the header table is resized wrongly');
        this.#evict();
        continue;
      }
      this.listBytes += (fields[fields.length - 1] as HeaderField).size;
      if (this.listBytes > maxBytes) throw new ConnectionError(CODE.calmDown, 'the headers are too large');
    }
    return fields;
  }

  #lookUp(index: number): HeaderField {
    const field = index <= STATIC_TABLE.length ? STATIC_TABLE[index - 1] : this.#table[index - STATIC_TABLE.length - 1];
    if (!field) throw undecodable(`the header table has no entry ${index}`);
    return field;
  }

  #literal(block: Buffer, mask: number): HeaderField {
    const index = this.#integer(block, mask);
    if (index === 0) return fieldOf(this.#string(block), this.#string(block));
    const { name, isWellFormed } = this.#lookUp(index);
    return fieldOf(name, this.#string(block), isWellFormed || NAME.test(name));
  }

  #remember(field: HeaderField): HeaderField {
    this.#table.unshift(field);
    this.#size += field.size;
    this.#evict();
    return field;
  }

  #evict(): void {
    while (this.#size > this.#capacity) this.#size -= (this.#table.pop() as HeaderField).size;
  }

  #integer(block: Buffer, mask: number): number {
    let value = (block[this.#at++] ?? mask) & mask;
    if (value < mask) return value;
    for (let shift = 0; shift <= 21 && this.#at < block.length; shift += 7) {
      const byte = block[this.#at++] as number;
      value += (byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
    throw undecodable('a number in a header block is cut short or too large');
  }

  #string(block: Buffer): string {
    const isHuffman = (block[this.#at] ?? 0) >= 0x80;
    const length = this.#integer(block, 0x7f);
    const start = this.#at;
    this.#at += length;
    if (this.#at > block.length) throw undecodable('a header is cut short');
    return isHuffman ? decodeHuffman(block, start, this.#at) : block.toString('latin1', start, this.#at);
  }
}

export function withLength(text: string): string {
  if (text.length < 0x7f) return String.fromCharCode(text.length) + text;
  let prefix = '\x7f';
  let rest = text.length - 0x7f;
  for (; rest >= 0x80; rest >>= 7) prefix += String.fromCharCode((rest & 0x7f) | 0x80);
  return prefix + String.fromCharCode(rest) + text;
}

/** Its length goes first, so no text in a value can start another header. `join` makes one flat string, which copies quickly. */
const literal = (name: string, value: string | number): string =>
  ['\0', withLength(name), withLength(typeof value === 'number' ? String(value) : value.replace(UNFIT_IN_VALUE, '?'))].join('');

const MAX_REMEMBERED_NAMES = 64;
const MAX_REMEMBERED_CHARACTERS = 128;
/** The last field of each name. Most replies repeat nearly all the headers of the one before. */
const latest = new Map<string, { value: string | number; field: string }>();

function fieldText(name: string, value: string | number): string {
  const known = latest.get(name);
  if (known?.value === value) return known.field;
  const field = literal(name.toLowerCase(), value);
  if (field.length > MAX_REMEMBERED_CHARACTERS) return field;
  if (known) {
    known.value = value;
    known.field = field;
  } else {
    if (latest.size === MAX_REMEMBERED_NAMES) latest.clear();
    latest.set(name, { value, field });
  }
  return field;
}

let date = { second: 0, field: '' };

function dateField(): string {
  const second = Math.floor(Date.now() / 1000);
  if (second !== date.second) date = { second, field: literal('date', new Date(second * 1000).toUTCString()) };
  return date.field;
}

/** The header block of a reply. */
export function encodeHeaders(status: number, headers: OutgoingHttpHeaders): string {
  let block = `\x08\x03${status}`;
  for (const name in headers) {
    const value = headers[name];
    if (Array.isArray(value)) for (const each of value) block += literal(name.toLowerCase(), each);
    else if (value !== undefined) block += fieldText(name, value);
  }
  return headers.date ? block : block + dateField();
}
