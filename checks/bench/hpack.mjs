// Just enough HPACK (RFC 7541) to write request headers and to find the status of a reply.

/** Positions of header names in the static table. */
export const NAME = {
  authority: 1,
  method: 2,
  path: 4,
  scheme: 6,
  accept: 19,
  authorization: 23,
  contentLength: 28,
  contentType: 31,
  userAgent: 58,
};
export const FIRST_DYNAMIC_INDEX = 62;
const STATIC_STATUSES = { 8: 200, 9: 204, 10: 206, 11: 304, 12: 400, 13: 404, 14: 500 };

function integer(value, prefixBits, flags = 0) {
  const limit = 2 ** prefixBits - 1;
  if (value < limit) return [flags | value];
  const bytes = [flags | limit];
  for (value -= limit; value >= 128; value >>= 7) bytes.push(128 | (value & 127));
  return [...bytes, value];
}

/** One header. With `remember`, the peer adds it to its dynamic table, and `indexed` can then stand for it. */
export function literal(nameIndex, value, remember = false) {
  const text = Buffer.from(String(value));
  const name = remember ? integer(nameIndex, 6, 0x40) : integer(nameIndex, 4);
  return Buffer.concat([Buffer.from([...name, ...integer(text.length, 7)]), text]);
}

export const indexed = (index) => Buffer.from(integer(index, 7, 0x80));

/** Huffman codes give 0-2 five bits (0-2) and 3-9 six bits (25-31). */
function huffmanStatus(bytes) {
  let bits = (bytes[0] << 24) | (bytes[1] << 16) | ((bytes[2] ?? 0) << 8);
  let status = 0;
  for (let place = 0; place < 3; place++) {
    const isShort = bits >>> 27 <= 2;
    status = status * 10 + (isShort ? bits >>> 27 : (bits >>> 26) - 22);
    bits <<= isShort ? 5 : 6;
  }
  return status;
}

/** Reads the header blocks of one connection, in order. The status is always a block's first header. */
export class StatusReader {
  #inserted = 0;
  #statusByInsertion = new Map();
  #block;
  #at;

  read(block) {
    this.#block = block;
    this.#at = 0;
    let status;
    while (this.#at < block.length) {
      const first = block[this.#at];
      if (first & 0x80) {
        const index = this.#integer(7);
        status ??= STATIC_STATUSES[index] ?? this.#statusByInsertion.get(this.#inserted - (index - FIRST_DYNAMIC_INDEX));
      } else if ((first & 0xe0) === 0x20) {
        this.#integer(5); // a change of table size
      } else {
        const isRemembered = first & 0x40;
        if (this.#integer(isRemembered ? 6 : 4) === 0) this.#skipString();
        if (isRemembered) this.#inserted++;
        const isHuffman = block[this.#at] & 0x80;
        const start = this.#skipString();
        if (status !== undefined) continue;
        const value = block.subarray(start, this.#at);
        status = isHuffman ? huffmanStatus(value) : Number(value.toString());
        if (isRemembered) this.#statusByInsertion.set(this.#inserted, status);
      }
    }
    return status;
  }

  #integer(prefixBits) {
    const limit = (1 << prefixBits) - 1;
    let value = this.#block[this.#at++] & limit;
    for (let shift = 0, hasMore = value === limit; hasMore; shift += 7) {
      const byte = this.#block[this.#at++];
      value += (byte & 127) << shift;
      hasMore = byte & 128;
    }
    return value;
  }

  /** Returns where the string began. */
  #skipString() {
    const length = this.#integer(7);
    this.#at += length;
    return this.#at - length;
  }
}
