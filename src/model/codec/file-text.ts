/** The text of a YAML or JSON file: UTF-8, or UTF-16 after a byte-order mark. Other bytes are refused, not replaced. */
export function decodeFile(bytes: Buffer): string {
  const mark = bytes.toString('hex', 0, 2);
  try {
    return new TextDecoder(mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new Error('it is not UTF-8: if it was saved as Windows-1252 or Latin-1, save it again as UTF-8');
  }
}
