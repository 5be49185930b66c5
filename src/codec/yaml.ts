// YAML as Kubernetes reads and writes it. Import this lazily: it loads js-yaml.
import { type Event, parseEvents, YAMLException } from 'js-yaml';
import { badRequest, messageOf } from '../api/errors.ts';
import type { Json } from '../api/json.ts';
import { runAtOnce, type Steps } from '../runtime/scheduler.ts';
import { parseJson } from './json.ts';
import { MAX_DEPTH, YamlReader } from './yaml-reader.ts';

export { stringifyYaml } from './yaml-writer.ts';

const OPEN_BRACE = 0x7b;
const MAX_REPARSED_CHARACTERS = 4_000_000;
const EXTRA_INDENT = ' '.repeat(40);

function textOf(input: Buffer | string): string {
  if (typeof input === 'string') return input.replace(/^\ufeff/, '');
  const mark = input.toString('hex', 0, 2);
  return new TextDecoder(mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8').decode(input);
}

/** What follows the first document is never read, so it may be broken. */
function firstDocument(text: string): string {
  const start = /(?<=^|\n)(?![ \t]*[#\r\n]|%)/.exec(text)?.index ?? 0;
  const marker = /\n(---|\.\.\.)(?=\s|$)/g;
  marker.lastIndex = start;
  const end = marker.exec(text)?.index;
  return end === undefined ? text : text.slice(0, end + 1);
}

/**
 * Inside brackets or quotes, Kubernetes lets a line be indented less than YAML 1.2 asks, and closing brackets often are.
 * Indentation means nothing there, so such a line is indented and the text is parsed again.
 */
function* parseLeniently(text: string): Steps<{ source: string; events: Event[] }> {
  let source = text;
  for (let reparsed = 0; ; reparsed += source.length) {
    try {
      return { source, events: parseEvents(source, { maxDepth: MAX_DEPTH }) };
    } catch (error) {
      const mark = error instanceof YAMLException && error.reason === 'deficient indentation' ? error.mark : undefined;
      if (!mark || reparsed > MAX_REPARSED_CHARACTERS) throw error;
      const lineStart = source.lastIndexOf('\n', mark.position - 1) + 1;
      source = source.slice(0, lineStart) + EXTRA_INDENT + source.slice(lineStart);
    }
    yield;
  }
}

function explain(error: unknown): string {
  return error instanceof YAMLException ? `line ${(error.mark?.line ?? 0) + 1}: ${error.reason}` : messageOf(error);
}

/** What pasting from a web page leaves behind, where the parser's own words would point elsewhere. */
function hintFor(text: string): string {
  if (/^```/m.test(text)) return '; remove the ``` lines of Markdown';
  return /(^|[:-] ?)\u00a0/m.test(text) ? '; replace its non-breaking spaces with ordinary ones' : '';
}

function* readDocuments(text: string, report?: (problem: string) => void): Steps<Json[]> {
  try {
    const { source, events } = yield* parseLeniently(text);
    yield;
    return new YamlReader(source, events, report).readDocuments();
  } catch (error) {
    throw badRequest(`error decoding YAML: ${explain(error)}${hintFor(text)}`);
  }
}

/** Most applied configurations are JSON. One that only looks so, or that repeats a key, is left to the YAML parser. */
function tryJson(input: Buffer | string, mindsDuplicates: boolean): Json | undefined {
  if (input[0] !== '{' && input[0] !== OPEN_BRACE) return undefined;
  let hasDuplicates = false;
  const noteDuplicate = (): void => {
    hasDuplicates = true;
  };
  try {
    const value = parseJson(input, mindsDuplicates ? noteDuplicate : undefined);
    return hasDuplicates ? undefined : value;
  } catch {
    return undefined;
  }
}

/** `parseYaml`, for a caller that pauses between its passes over the text. */
export function* parseYamlInSteps(input: Buffer | string, report?: (problem: string) => void): Steps<Json> {
  return tryJson(input, report !== undefined) ?? (yield* readDocuments(firstDocument(textOf(input)), report))[0] ?? null;
}

/** The first document, or null if there is none. Of duplicate keys the last wins, and each is reported. Throws a 400. */
export function parseYaml(input: Buffer | string, report?: (problem: string) => void): Json {
  return runAtOnce(parseYamlInSteps(input, report));
}

/** Every document that is not empty. Throws a 400. */
export function parseYamlDocuments(input: Buffer | string): Json[] {
  // Files that were joined each bring their own byte-order mark.
  return runAtOnce(readDocuments(textOf(input).replace(/^\ufeff/gm, ''))).filter((document) => document !== null);
}
