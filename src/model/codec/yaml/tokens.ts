// Cuts the first document of YAML text into tokens, with indentation turned into tokens that open and close.
import type { Steps } from '../../../base/runtime/scheduler.ts';
import type { Place } from '../places.ts';
import { type Cursor, isGap, YamlError } from './cursor.ts';
import { REST_OF_LINE, readBlock, readPlain, readQuoted, TAB_AS_INDENT } from './texts.ts';

export const MAX_DEPTH = 1000;
/** How far a `:` may be from the start of its key. */
const MAX_KEY_LENGTH = 1024;
const TOKENS_PER_STEP = 4096;

const SPACES = / */y;
const BLANKS = /[ \t]*/y;
const ANCHOR = /[&*][\w-]+(?=[ \t\n\u2028\u2029?:,\]}%@`]|$)/y;
const TAG = /!(?:<[-\w;/?:@&=+$,.!~*'()[\]%]+>|[-\w;/?:@&=+$,.!~*'()[\]%]*)(?=[ \t\n\u2028\u2029]|$)/y;
const DIRECTIVE = /%(?:YAML[ \t]+0?1\.0?1[ \t]*|TAG[ \t]+!(?:[\w-]*!)?[ \t]+\S+(?:[ \t]+|$))(?:#.*)?$/my;

type Punctuation = '[' | ']' | '{' | '}' | ',' | '-' | '?' | ':' | '---' | '...';
/** What a deeper indentation opens, and what a shallower one closes. */
type Indentation = 'list' | 'mapping' | 'dedent';
export type TokenKind = Punctuation | Indentation | 'plain' | 'text' | 'anchor' | 'alias' | 'tag' | 'directive' | 'end' | 'error';

export interface Token extends Place {
  readonly kind: TokenKind;
  readonly text: string;
  readonly error?: YamlError;
}

/** A place where a key starts if a `:` follows on the same line. */
interface Candidate {
  readonly index: number;
  readonly at: number;
  readonly line: number;
  readonly column: number;
  /** It lines up with the keys or dashes above it, so it can be nothing else. */
  readonly mustBeKey: boolean;
}

export class Tokenizer {
  readonly #cursor: Cursor;
  readonly #tokens: Token[] = [];
  /** The columns of the lists and mappings that are open. */
  readonly #indents: number[] = [];
  /** One for the top, and one for each open bracket. */
  readonly #candidates: (Candidate | undefined)[] = [undefined];
  #mayStartKey = true;
  #hasBegun = false;
  /** The line on which the previous token ended. */
  #stepLine = 0;
  /** Where the current token starts, from 1. */
  #column = 1;

  constructor(cursor: Cursor) {
    this.#cursor = cursor;
  }

  /** A mistake becomes the last token, since it does no harm if the document ends before it. */
  *run(): Steps<Token[]> {
    try {
      for (let count = 1; this.#step(); count++) if (count % TOKENS_PER_STEP === 0) yield;
    } catch (error) {
      if (!(error instanceof YamlError)) throw error;
      const [undecided] = this.#candidates;
      if (undecided && (undecided.mustBeKey || this.#isNear(undecided, this.#stepLine))) this.#tokens.length = undecided.index;
      this.#tokens.push({ kind: 'error', ...error.place, text: '', error });
    }
    return this.#tokens;
  }

  get #indent(): number {
    return this.#indents.at(-1) ?? -1;
  }

  get #isInBrackets(): boolean {
    return this.#candidates.length > 1;
  }

  #add(kind: TokenKind, text = '', line = this.#cursor.line): void {
    this.#tokens.push({ kind, line, column: this.#column, text });
  }

  #skipGaps(): void {
    const cursor = this.#cursor;
    for (;;) {
      cursor.take(this.#isInBrackets || !this.#mayStartKey ? BLANKS : SPACES);
      if (cursor.peek() === '#') cursor.take(REST_OF_LINE);
      if (!cursor.takeBreak()) return;
      if (!this.#isInBrackets) this.#mayStartKey = true;
    }
  }

  /** Reads one token, and says whether the document may have more. */
  #step(): boolean {
    const cursor = this.#cursor;
    this.#stepLine = cursor.line;
    this.#skipGaps();
    this.#column = cursor.column + 1;
    const first = cursor.peek();
    const isDirective = first === '%' && cursor.column === 0;
    if (first === '' || isDirective || cursor.isAtDocumentMarker()) return this.#boundary(first);
    this.#hasBegun = true;
    this.#dedentTo(cursor.column);
    const standsAlone = isGap(cursor.peek(1));
    if (first === '-' ? standsAlone : (first === '?' || first === ':') && (standsAlone || this.#isInBrackets))
      this.#indicator(first as '-' | '?' | ':');
    else if ('[]{},'.includes(first)) this.#bracket(first as Punctuation);
    else this.#content(first);
    return true;
  }

  #boundary(first: string): boolean {
    const cursor = this.#cursor;
    this.#dedentTo(-1);
    this.#replaceCandidate(undefined);
    this.#mayStartKey = false;
    if (first === '%')
      this.#add('directive', cursor.take(DIRECTIVE) || cursor.fail('only %YAML 1.1 and %TAG may start a line with %'));
    else this.#add(first === '' ? 'end' : first === '-' ? '---' : '...');
    if (this.#hasBegun || first === '' || first === '.') return false;
    this.#hasBegun = first === '-';
    if (this.#hasBegun) cursor.at += 3;
    return true;
  }

  #dedentTo(column: number): void {
    for (; !this.#isInBrackets && this.#indent > column; this.#indents.pop()) this.#add('dedent');
  }

  /** Opens a list or a mapping before the token at `index`, unless one is open at that column. */
  #indentTo(kind: 'list' | 'mapping', column: number, index: number): void {
    if (this.#isInBrackets || this.#indent >= column) return;
    if (this.#indents.push(column) > MAX_DEPTH) this.#cursor.fail(`it nests more than ${MAX_DEPTH} levels deep`);
    this.#tokens.splice(index, 0, { kind, line: this.#cursor.line, column: column + 1, text: '' });
  }

  #isNear({ line, at }: Candidate, currentLine: number): boolean {
    return line === currentLine && this.#cursor.at - at <= MAX_KEY_LENGTH;
  }

  #replaceCandidate(next: Candidate | undefined): void {
    const previous = this.#candidates.at(-1);
    if (previous?.mustBeKey)
      this.#cursor.fail("could not find expected ':' after the key; is the line indented enough?", {
        line: previous.line,
        column: previous.column + 1,
      });
    this.#candidates[this.#candidates.length - 1] = next;
  }

  #noteCandidate(): void {
    if (!this.#mayStartKey) return;
    const { at, line, column } = this.#cursor;
    const mustBeKey = !this.#isInBrackets && column === this.#indent;
    this.#replaceCandidate({ index: this.#tokens.length, at, line, column, mustBeKey });
  }

  #indicator(kind: '-' | '?' | ':'): void {
    const cursor = this.#cursor;
    const key = kind === ':' ? this.#candidates.at(-1) : undefined;
    if (key && this.#isNear(key, cursor.line)) {
      this.#tokens.splice(key.index, 0, { kind: '?', line: key.line, column: key.column + 1, text: '' });
      this.#indentTo('mapping', key.column, key.index);
      this.#candidates[this.#candidates.length - 1] = undefined;
      this.#mayStartKey = false;
    } else {
      this.#replaceCandidate(undefined);
      if (!this.#isInBrackets && !this.#mayStartKey) {
        const what = kind === '-' ? 'list items' : 'mapping values';
        cursor.fail(`${what} are not allowed in this context: check the indentation, or quote the text that holds "${kind} "`);
      }
      this.#indentTo(kind === '-' ? 'list' : 'mapping', cursor.column, this.#tokens.length);
      this.#mayStartKey = kind === '-' || !this.#isInBrackets;
    }
    this.#add(kind);
    cursor.at++;
  }

  #bracket(kind: Punctuation): void {
    const opens = kind === '[' || kind === '{';
    if (opens) {
      this.#noteCandidate();
      if (this.#candidates.push(undefined) > MAX_DEPTH + 1) this.#cursor.fail(`it nests more than ${MAX_DEPTH} levels deep`);
    } else {
      this.#replaceCandidate(undefined);
      if (kind !== ',' && this.#isInBrackets) this.#candidates.pop();
    }
    this.#mayStartKey = opens || kind === ',';
    this.#add(kind);
    this.#cursor.at++;
  }

  #content(first: string): void {
    const cursor = this.#cursor;
    const { line } = cursor;
    if ((first === '|' || first === '>') && !this.#isInBrackets) {
      this.#replaceCandidate(undefined);
      this.#add('text', readBlock(cursor, this.#indent), line);
      this.#mayStartKey = true;
      return;
    }
    if (first === '\t') cursor.fail(TAB_AS_INDENT);
    if ('|>%@`'.includes(first)) cursor.fail('text that starts with %s needs quotes', cursor.place, first);
    this.#noteCandidate();
    this.#mayStartKey = false;
    if (first === '"' || first === "'") this.#add('text', readQuoted(cursor), line);
    else if (first === '!') this.#add('tag', cursor.take(TAG) || cursor.fail('text that starts with ! needs quotes'));
    else if (first === '&' || first === '*') {
      const name = cursor.take(ANCHOR).slice(1);
      if (!name) cursor.fail(`the name after ${first} may hold only letters, digits, '-' and '_'; if this is text, quote it`);
      this.#add(first === '&' ? 'anchor' : 'alias', name);
    } else {
      this.#add('plain', readPlain(cursor, this.#indent + 1, this.#isInBrackets), line);
      this.#mayStartKey = cursor.line > line && cursor.isAfterIndentation();
    }
  }
}
