// The few ASN.1 types that an X.509 certificate is made of, written as DER (ITU-T X.690).

function lengthBytes(length: number): Buffer {
  if (length < 0x80) return Buffer.of(length);
  const hex = length.toString(16);
  const bytes = Buffer.from(hex.length % 2 ? `0${hex}` : hex, 'hex');
  return Buffer.of(0x80 | bytes.length, ...bytes);
}

function element(tag: number, ...contents: Uint8Array[]): Buffer {
  const body = Buffer.concat(contents);
  return Buffer.concat([Buffer.of(tag), lengthBytes(body.length), body]);
}

export const TRUE = element(0x01, Buffer.of(0xff));
/** The bytes are big-endian and minimal, and the first is below 0x80. */
export const integer = (bytes: Uint8Array): Buffer => element(0x02, bytes);
export const bitString = (bytes: Uint8Array, unusedBits = 0): Buffer => element(0x03, Buffer.of(unusedBits), bytes);
export const octetString = (bytes: Uint8Array): Buffer => element(0x04, bytes);
export const utf8String = (text: string): Buffer => element(0x0c, Buffer.from(text));
export const sequence = (...items: Buffer[]): Buffer => element(0x30, ...items);
export const set = (item: Buffer): Buffer => element(0x31, item);
export const implicit = (tag: number, bytes: Uint8Array): Buffer => element(0x80 | tag, bytes);
export const explicit = (tag: number, item: Buffer): Buffer => element(0xa0 | tag, item);

function base128(value: number): number[] {
  const digits = [value & 0x7f];
  for (let rest = value >> 7; rest > 0; rest >>= 7) digits.unshift(0x80 | (rest & 0x7f));
  return digits;
}

export function objectIdentifier(dotted: string): Buffer {
  const [first = 0, second = 0, ...rest] = dotted.split('.').map(Number);
  return element(0x06, Buffer.from([first * 40 + second, ...rest].flatMap(base128)));
}

/** RFC 5280 asks for UTCTime up to 2049, and GeneralizedTime after. */
export function time(ms: number): Buffer {
  const digits = `${new Date(ms).toISOString().slice(0, 19).replace(/\D/g, '')}Z`;
  return digits < '2050' ? element(0x17, Buffer.from(digits.slice(2))) : element(0x18, Buffer.from(digits));
}
