// JSON files, which may hold several values one after another. YAML reads some of JSON's escapes differently.
import type { Json } from '../../../base/json.ts';
import { parseJson } from '../../../model/codec/json.ts';
import type { Place, Places, Step } from '../../../model/codec/places.ts';
import type { DocumentText } from '../../../model/codec/yaml.ts';

const TOKEN = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"|[[\]{},:\n]|[^\s"[\]{},:]+/g;
const MARKER = /^---[ \t]*(#.*)?$/my;

function* tokensOf({ text, firstLine }: DocumentText): Generator<Place & { readonly token: string; readonly at: number }> {
  let [line, lineStart] = [firstLine, 0];
  for (const { 0: token, index: at } of text.matchAll(TOKEN)) {
    if (token === '\n') [line, lineStart] = [line + 1, at + 1];
    else yield { token, at, line, column: at - lineStart + 1 };
  }
}

/** The text of each value, padded so that it keeps its columns. Undefined when it is not brackets after brackets. */
export function splitJsonValues({ text: marked, firstLine }: DocumentText): DocumentText[] | undefined {
  const text = marked.replace(MARKER, '');
  if (!/^\s*[{[]/.test(text)) return undefined;
  const starts: (Place & { readonly at: number })[] = [];
  let depth = 0;
  for (const found of tokensOf({ text, firstLine })) {
    const opens = found.token === '{' || found.token === '[';
    if (depth === 0 && !opens) return undefined;
    if (depth === 0) starts.push(found);
    if (opens) depth++;
    else if (found.token === '}' || found.token === ']') depth--;
  }
  return starts.map(({ at, line, column }, index) => ({
    text: ' '.repeat(column - 1) + text.slice(at, starts[index + 1]?.at),
    firstLine: line,
  }));
}

function notePlaces(document: DocumentText, root: Json, places: Places): void {
  const open: { container: Record<Step, Json> | undefined; isList: boolean; step: Step }[] = [];
  let previous = '';
  for (const found of tokensOf(document)) {
    const { token } = found;
    const top = open.at(-1);
    if (token === '}' || token === ']') open.pop();
    else if (!top) places.start = found;
    else if (previous === ',' || previous === '{' || previous === '[') {
      top.step = top.isList ? Number(top.step) + 1 : (JSON.parse(token) as string);
      if (top.container) places.note(top.container, top.step, found);
    }
    previous = token;
    if (token !== '{' && token !== '[') continue;
    // Each repeat of a key leads to the value of the last, which may be of another shape.
    const value = top ? top.container?.[top.step] : root;
    const container = typeof value === 'object' && value !== null ? (value as Record<Step, Json>) : undefined;
    if (container) places.forget(container);
    open.push({ container, isList: token === '[', step: -1 });
  }
}

/** Undefined when it is not JSON. kubectl then reads it as YAML. */
export function parseJsonValue(document: DocumentText, places: Places): Json | undefined {
  try {
    const value = parseJson(document.text);
    notePlaces(document, value, places);
    return value;
  } catch {
    return undefined;
  }
}
