// YAML as Kubernetes reads and writes it, which is YAML 1.1 with the quirks of Go's library. Import this lazily.
import { badRequest, messageOf } from '../../base/errors.ts';
import type { Json } from '../../base/json.ts';
import { runAtOnce, type Steps } from '../../base/runtime/scheduler.ts';
import type { Report } from './decode-error.ts';
import { decodeFile } from './file-text.ts';
import { parseJson } from './json.ts';
import type { Places } from './places.ts';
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
  const place = { line: firstLine + text.slice(0, at).split('\n').length - 1, column: at - text.lastIndexOf('\n', at) };
  throw new YamlError(place, `control characters are not allowed: remove it, or write it as "\\u${code}"`);
}

/** What pasting from a web page leaves behind, where the parser's own words would point elsewhere. */
export function hintFor(text: string): string {
  if (/^```/m.test(text)) return '; remove the ``` lines of Markdown';
  return /(^|[:-] ?)\u00a0/m.test(text) ? '; replace its non-breaking spaces with ordinary ones' : '';
}

interface Reading {
  readonly report?: Report | undefined;
  /** The number of the text's first line in its file. */
  readonly firstLine?: number;
  /** Refuses what follows the first document, where Kubernetes would drop it without a word. */
  readonly isWhole?: boolean;
  readonly places?: Places | undefined;
}

function* readText(given: string, { report, firstLine = 1, isWhole, places }: Reading): Steps<Json> {
  const text = given.replace(/\r\n?|\x85/g, '\n');
  const cursor = new Cursor(text, firstLine);
  const reader = new YamlReader(yield* new Tokenizer(cursor).run(), report, places);
  checkCharacters(text.slice(0, Math.ceil((cursor.at + 1) / CHECKED_AT_ONCE) * CHECKED_AT_ONCE), firstLine);
  yield;
  const value = reader.read();
  const rest = isWhole && (reader.leftovers ?? (/^[ \t]*[^\s#]/m.test(text.slice(cursor.at + 3)) && cursor.place));
  if (rest) throw new YamlError(rest, 'kubectl would ignore the rest: indent it, or start a new document with ---');
  return value;
}

const refusal = (error: unknown, text: string): Error => badRequest(`error decoding YAML: ${messageOf(error)}${hintFor(text)}`);

function* readDocument(input: Buffer | string, report: Report | undefined): Steps<Json> {
  let text = '';
  try {
    text = typeof input === 'string' ? input.replace(/^\ufeff/, '') : decodeFile(input);
    return yield* readText(text, { report });
  } catch (error) {
    throw refusal(error, text);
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
  return tryJson(input, report !== undefined) ?? (yield* readDocument(input, report));
}

/** The first document, or null if there is none. Of duplicate keys the last wins, and each is reported. Throws a 400. */
export function parseYaml(input: Buffer | string, report?: Report): Json {
  return runAtOnce(parseYamlInSteps(input, report));
}

/** The text of one document of a file, with the `---` before it. */
export interface DocumentText {
  readonly text: string;
  readonly firstLine: number;
}

/** As kubectl reads a file: it cuts the text at each line that starts with `---`, and gives the last line a line break. */
export function splitDocuments(file: string): DocumentText[] {
  let nextLine = 1;
  // Files that were joined each bring their own byte-order mark.
  return file
    .replace(/^\ufeff/gm, '')
    .replace(/\r\n?/g, '\n')
    .replace(/(?<!\n)$/, '\n')
    .split(/(?<=\n)(?=---)/)
    .map((text) => {
      const firstLine = nextLine;
      nextLine += text.split('\n').length - 1;
      return { text, firstLine };
    });
}

/** Null for an empty document. Throws a `YamlError`. */
export function parseDocument({ text, firstLine }: DocumentText, places?: Places): Json {
  if (/^---[^\S\n]*[^\s#]/.test(text))
    throw new YamlError({ line: firstLine, column: 4 }, 'kubectl allows only a comment after ---');
  return runAtOnce(readText(text.replace(/^---.*/, ''), { firstLine, isWhole: true, places }));
}

/** Every document of a file that is not empty. Throws a 400. */
export function parseYamlDocuments(file: string): Json[] {
  return splitDocuments(file)
    .map((document) => {
      try {
        return parseDocument(document);
      } catch (error) {
        throw refusal(error, document.text);
      }
    })
    .filter((value) => value !== null);
}
