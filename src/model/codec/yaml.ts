// YAML as Kubernetes reads and writes it, which is YAML 1.1 with the quirks of Go's library. Import this lazily.
import { badRequest, messageOf } from '../../base/errors.ts';
import type { Json } from '../../base/json.ts';
import { runAtOnce, type Steps } from '../../base/runtime/scheduler.ts';
import type { Report } from './decode-error.ts';
import { decodeFile } from './file-text.ts';
import { parseJson } from './json.ts';
import { Cursor, YamlError } from './yaml/cursor.ts';
import { YamlReader } from './yaml/reader.ts';
import { Tokenizer } from './yaml/tokens.ts';

export { stringifyYaml } from './yaml/writer.ts';

const OPEN_BRACE = 0x7b;
const CONTROL_CHARACTER = /[^\t\n\r -~\x85\xa0-\ufffd]/;
/** Go's library checks characters a block at a time, so it notices a bad one that closely follows the document. */
const CHECKED_AT_ONCE = 512;
/** What JSON and YAML read differently: some escapes and characters, whole fractions, and a colon far from its key's start. */
const BEYOND_YAML =
  /\\(?:\/|u[dD])|[\x7f-\x9f\u2028\u2029\ufffd-\uffff]|"(?:\s+|[^"]{1000,}"):|[:,[]\s*-?\d[\d.]*(?:[eE]|\.0+\b)/;

function checkCharacters(text: string, firstLine: number): void {
  const at = text.search(CONTROL_CHARACTER);
  if (at < 0) return;
  const code = text.charCodeAt(at).toString(16).padStart(4, '0');
  const line = firstLine + text.slice(0, at).split('\n').length - 1;
  throw new YamlError(line, `control characters are not allowed: remove it, or write it as "\\u${code}"`);
}

/** What pasting from a web page leaves behind, where the parser's own words would point elsewhere. */
function hintFor(text: string): string {
  if (/^```/m.test(text)) return '; remove the ``` lines of Markdown';
  return /(^|[:-] ?)\u00a0/m.test(text) ? '; replace its non-breaking spaces with ordinary ones' : '';
}

interface Reading {
  readonly report?: Report | undefined;
  /** The number of the text's first line in its file. */
  readonly firstLine?: number;
  /** Refuses what follows the first document, where Kubernetes would drop it without a word. */
  readonly isWhole?: boolean;
}

function* readDocument(input: Buffer | string, { report, firstLine = 1, isWhole }: Reading): Steps<Json> {
  let text = '';
  try {
    text = (typeof input === 'string' ? input.replace(/^\ufeff/, '') : decodeFile(input)).replace(/\r\n?|\x85/g, '\n');
    const cursor = new Cursor(text, firstLine);
    const reader = new YamlReader(yield* new Tokenizer(cursor).run(), report);
    checkCharacters(text.slice(0, Math.ceil((cursor.at + 1) / CHECKED_AT_ONCE) * CHECKED_AT_ONCE), firstLine);
    yield;
    const value = reader.read();
    const line = isWhole && (reader.lineOfLeftovers ?? (/^[ \t]*[^\s#]/m.test(text.slice(cursor.at + 3)) && cursor.line));
    if (line) throw new YamlError(line, 'kubectl would ignore the rest: indent it, or start a new document with ---');
    return value;
  } catch (error) {
    throw badRequest(`error decoding YAML: ${messageOf(error)}${hintFor(text)}`);
  }
}

/** Most applied configurations are JSON. One that only looks so, or that repeats a key, is left to the YAML parser. */
function tryJson(input: Buffer | string, mindsDuplicates: boolean): Json | undefined {
  if (input[0] !== '{' && input[0] !== OPEN_BRACE) return undefined;
  const text = input.toString();
  if (BEYOND_YAML.test(text) || text.includes('\t', text.lastIndexOf('}'))) return undefined;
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
export function* parseYamlInSteps(input: Buffer | string, report?: Report): Steps<Json> {
  return tryJson(input, report !== undefined) ?? (yield* readDocument(input, { report }));
}

/** The first document, or null if there is none. Of duplicate keys the last wins, and each is reported. Throws a 400. */
export function parseYaml(input: Buffer | string, report?: Report): Json {
  return runAtOnce(parseYamlInSteps(input, report));
}

/**
 * Every document that is not empty, as kubectl reads a file: it cuts the text at each line that starts with `---`, and gives
 * the last line a line break. Throws a 400.
 */
export function parseYamlDocuments(text: string): Json[] {
  const documents: Json[] = [];
  let firstLine = 1;
  // Files that were joined each bring their own byte-order mark.
  for (const part of text
    .replace(/^\ufeff/gm, '')
    .replace(/\r\n?/g, '\n')
    .replace(/(?<!\n)$/, '\n')
    .split(/(?<=\n)(?=---)/)) {
    if (/^---[^\S\n]*[^\s#]/.test(part))
      throw badRequest(`error decoding YAML: line ${firstLine}: kubectl allows only a comment after ---`);
    documents.push(runAtOnce(readDocument(part.replace(/^---.*/, ''), { firstLine, isWhole: true })));
    firstLine += part.split('\n').length - 1;
  }
  return documents.filter((document) => document !== null);
}
