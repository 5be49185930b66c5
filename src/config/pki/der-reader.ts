// Reads DER (ITU-T X.690) strictly. The looser forms of BER let two programs find different things in the same bytes.

export const TAG = { boolean: 1, integer: 2, bitString: 3, octetString: 4, objectIdentifier: 6, sequence: 0x30, set: 0x31 };

export interface Element {
  readonly tag: number;
  readonly contents: Buffer;
  /** With its tag and length. */
  readonly bytes: Buffer;
}

const malformed = (why: string): Error => new Error(`it is not well-formed DER: ${why}`);

function elementAt(bytes: Buffer, start: number): Element {
  const [tag = 0, first = 0x80] = bytes.subarray(start, start + 2);
  const lengthBytes = first < 0x80 ? 0 : first - 0x80;
  const from = start + 2 + lengthBytes;
  if ((tag & 0x1f) === 0x1f || first === 0x80 || lengthBytes > 3 || from > bytes.length)
    throw malformed('a tag or length is bad');
  const length = lengthBytes === 0 ? first : bytes.readUIntBE(start + 2, lengthBytes);
  if (lengthBytes > 0 && (length < 0x80 || bytes[start + 2] === 0)) throw malformed('a length is not in its shortest form');
  if (from + length > bytes.length) throw malformed('it is cut short');
  return { tag, contents: bytes.subarray(from, from + length), bytes: bytes.subarray(start, from + length) };
}

/** The one element that the bytes hold. */
export function readDer(bytes: Buffer): Element {
  const element = elementAt(bytes, 0);
  if (element.bytes.length < bytes.length) throw malformed('there are bytes after its end');
  return element;
}

export function contentsOf(element: Element | undefined, tag: number): Buffer {
  if (element?.tag !== tag) throw malformed('a part is missing, or has another type');
  return element.contents;
}

/** The elements inside a sequence, a set or a tagged part. */
export function itemsOf(element: Element | undefined, tag = TAG.sequence): Element[] {
  const contents = contentsOf(element, tag);
  const items: Element[] = [];
  for (let at = 0; at < contents.length; ) {
    const item = elementAt(contents, at);
    items.push(item);
    at += item.bytes.length;
  }
  return items;
}

/** In dotted form. */
export function objectIdentifierOf(element: Element | undefined): string {
  const contents = contentsOf(element, TAG.objectIdentifier);
  const arcs: number[] = [];
  let arc = 0;
  for (const byte of contents) {
    if ((arc === 0 && byte === 0x80) || arc >= 2 ** 24) throw malformed('an object identifier is padded or too large');
    arc = arc * 128 + (byte & 0x7f);
    if (byte >= 0x80) continue;
    arcs.push(arc);
    arc = 0;
  }
  const [head, ...rest] = arcs;
  if (head === undefined || arc !== 0) throw malformed('an object identifier is cut short');
  const root = Math.min(Math.floor(head / 40), 2);
  return [root, head - root * 40, ...rest].join('.');
}
