/** A copy to keep. One from Node's pool, or a view, would keep its neighbours' memory alive as well. */
export function ownCopy(bytes: Uint8Array): Buffer {
  const copy = Buffer.allocUnsafeSlow(bytes.length);
  copy.set(bytes);
  return copy;
}

/** The same bytes, copied only if they share their memory. */
export const owned = (bytes: Buffer): Buffer => (bytes.length === bytes.buffer.byteLength ? bytes : ownCopy(bytes));
