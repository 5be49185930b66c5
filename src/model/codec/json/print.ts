// The printer for what `JSON.stringify` refuses: bigints, and nesting deeper than the call stack.

interface Frame {
  readonly values: readonly unknown[];
  /** Absent for an array. */
  readonly keys?: readonly string[];
  next: number;
}

/** Indenting further would make the text grow with the square of the depth. */
const MAX_INDENT = 100;

function frameFor(container: object): Frame {
  if (Array.isArray(container)) return { values: container, next: 0 };
  const members = Object.entries(container).filter(([, value]) => value !== undefined);
  return { keys: members.map(([key]) => key), values: members.map(([, value]) => value), next: 0 };
}

export function printExactly(document: unknown, indent: boolean): string {
  const frames: Frame[] = [];
  const newLine = (): string => (indent ? `\n${'  '.repeat(Math.min(frames.length, MAX_INDENT))}` : '');

  function begin(value: unknown): string {
    if (typeof value === 'bigint') return value.toString();
    if (typeof value !== 'object' || value === null) return JSON.stringify(value ?? null);
    frames.push(frameFor(value));
    return Array.isArray(value) ? '[' : '{';
  }

  let text = begin(document);
  for (let frame = frames.at(-1); frame; frame = frames.at(-1)) {
    const index = frame.next++;
    if (index === frame.values.length) {
      frames.pop();
      text += (index > 0 ? newLine() : '') + (frame.keys ? '}' : ']');
    } else {
      text += (index > 0 ? ',' : '') + newLine();
      if (frame.keys) text += JSON.stringify(frame.keys[index]) + (indent ? ': ' : ':');
      text += begin(frame.values[index]);
    }
  }
  return text;
}
