// Compresses the headers of a connection's calls (RFC 7541). They hardly differ, so each field is sent once and then named by a byte.
import { EMPTY_TABLE, TABLE_BYTES, withLength } from '../h2/hpack.ts';

const FIRST_INDEX = 62;
/** So that an index fits one byte. */
const MOST_FIELDS = 64;
const FIELD_OVERHEAD = 32;
const [PLAIN, REMEMBERED, INDEXED] = ['\x00', '\x40', 0x80];

export class CallHeaders {
  readonly #common: readonly (readonly [name: string, value: string])[];
  /** The fields in the server's table, each with how many came before it. Nothing is ever pushed out. */
  readonly #table = new Map<string, number>();
  /** By method, for the table as it is. */
  readonly #blocks = new Map<string, string>();
  #room = TABLE_BYTES;
  #preamble = '';

  /** Pseudo-headers go first in `common`. */
  constructor(common: Readonly<Record<string, string>>) {
    this.#common = Object.entries(common);
  }

  /** A server that offers less than the usual table gets no use of it. */
  limitTable(bytes: number): void {
    if (bytes >= TABLE_BYTES) return;
    this.#table.clear();
    this.#blocks.clear();
    this.#room = 0;
    this.#preamble = EMPTY_TABLE;
  }

  /** Blocks must be sent in the order in which they were made. */
  blockFor(method: string): string {
    const known = this.#blocks.get(method);
    if (known) return known;
    const sizeBefore = this.#table.size;
    const fields = [[':path', method] as const, ...this.#common].map(([name, value]) => this.#field(name, value));
    const block = this.#preamble + fields.join('');
    if (this.#table.size === sizeBefore) this.#blocks.set(method, block);
    else this.#blocks.clear();
    return block;
  }

  #field(name: string, value: string): string {
    const text = withLength(name) + withLength(value);
    const order = this.#table.get(text);
    if (order !== undefined) return String.fromCharCode(INDEXED | (FIRST_INDEX + this.#table.size - 1 - order));
    const size = name.length + value.length + FIELD_OVERHEAD;
    if (size > this.#room || this.#table.size === MOST_FIELDS) return PLAIN + text;
    this.#room -= size;
    this.#table.set(text, this.#table.size);
    return REMEMBERED + text;
  }
}
