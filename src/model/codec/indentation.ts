/** Indented text grows with size times depth. Past this many levels over all lines, a document is printed on one line. */
const MAX_LEVELS = 8_000_000;

export function isFitToIndent(document: unknown): boolean {
  let levels = 0;
  for (let layer = [document], depth = 0; layer.length > 0 && levels <= MAX_LEVELS; depth++) {
    levels += depth * layer.length;
    const below: unknown[] = [];
    for (const value of layer)
      if (typeof value === 'object' && value) for (const member of Object.values(value)) below.push(member);
    layer = below;
  }
  return levels <= MAX_LEVELS;
}
