// Cuts a file into documents and parses each by itself, so that a mistake in one hides nothing in the others.
import { messageOf } from '../../../base/errors.ts';
import type { Json } from '../../../base/json.ts';
import { decodeFile } from '../../../model/codec/file-text.ts';
import { type Place, Places } from '../../../model/codec/places.ts';
import { YamlError } from '../../../model/codec/yaml/cursor.ts';
import { type DocumentText, hintFor, parseDocument, splitDocuments } from '../../../model/codec/yaml.ts';
import { parseJsonValue, splitJsonValues } from './json-values.ts';

export interface Document {
  readonly value: Json;
  readonly places: Places;
  readonly source: string | undefined;
}

/** It quotes nothing of the text, since there is no telling whether that was meant to be a Secret. */
export interface Mistake extends Place {
  readonly message: string;
  readonly source?: string | undefined;
}

const HELM_SOURCE = /^(?:---.*\n)?# Source: (\S+)\n/;

function hintOf({ text, firstLine }: DocumentText, { line }: Place): string {
  if (text.split('\n')[line - firstLine]?.includes('{{')) return '; if this is a template, render it first';
  return /^\s*\/[/*]/m.test(text) ? '; remove its // or /* comments' : hintFor(text);
}

function parse(document: DocumentText, mayBeJson: boolean, source: string | undefined): Document | Mistake {
  const places = new Places();
  try {
    const value = (mayBeJson ? parseJsonValue(document, places) : undefined) ?? parseDocument(document, places);
    return { value, places, source };
  } catch (cause) {
    if (!(cause instanceof YamlError)) throw cause;
    // A bracket that is never closed is noticed only past the last line.
    const lastLine = document.firstLine + document.text.trimEnd().split('\n').length - 1;
    const place = cause.place.line > lastLine ? { line: lastLine, column: 1 } : cause.place;
    return { ...place, source, message: `syntax error: ${cause.why}${hintOf(document, cause.place)}` };
  }
}

function firstBadByte(bytes: Buffer): Place {
  const lines = (bytes.toString().split('\ufffd', 1)[0] ?? '').split('\n');
  return { line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 };
}

export function documentsIn(bytes: Buffer): (Document | Mistake)[] {
  let text: string;
  try {
    text = decodeFile(bytes);
  } catch (cause) {
    return [{ ...firstBadByte(bytes), message: messageOf(cause) }];
  }
  return splitDocuments(text).flatMap((document) => {
    const source = HELM_SOURCE.exec(document.text)?.[1];
    return splitJsonValues(document)?.map((value) => parse(value, true, source)) ?? parse(document, false, source);
  });
}
