import type { Place } from '../places.ts';

/** Text that is not YAML as Kubernetes reads it. */
export class YamlError extends Error {
  readonly place: Place;
  /** The cause without anything of the text, which may be a secret. */
  readonly why: string;

  /** `%s` in `why` stands for `quoted`. */
  constructor({ line, column }: Place, why: string, quoted = '') {
    super(`line ${line}: ${why.replaceAll('%s', () => quoted)}`);
    this.place = { line, column };
    this.why = why.replaceAll('%s', '…');
  }
}

/** Besides a line feed, YAML 1.1 ends a line at Unicode's line and paragraph separators. */
export const isBreak = (character: string): boolean => character === '\n' || character === '\u2028' || character === '\u2029';

/** White space, a line break, or the empty text that stands for the end. */
export const isGap = (character: string): boolean =>
  character === ' ' || character === '' || character === '\t' || isBreak(character);

/** A place in YAML text whose carriage returns have been turned into line feeds. */
export class Cursor {
  readonly text: string;
  at = 0;
  line: number;
  #lineStart = 0;

  constructor(text: string, line: number) {
    this.text = text;
    this.line = line;
  }

  get column(): number {
    return this.at - this.#lineStart;
  }

  /** Empty at the end of the text. */
  peek(ahead = 0): string {
    return this.text.charAt(this.at + ahead);
  }

  /** Steps over what a sticky pattern matches here, which must lie in one line. */
  take(pattern: RegExp): string {
    const start = this.at;
    pattern.lastIndex = start;
    if (pattern.test(this.text)) this.at = pattern.lastIndex;
    return this.text.slice(start, this.at);
  }

  /** Steps over one line break, if one is here. */
  takeBreak(): string {
    const character = this.peek();
    if (!isBreak(character)) return '';
    this.#lineStart = ++this.at;
    this.line++;
    return character;
  }

  /** Whether only white space comes before this place in its line. */
  isAfterIndentation(): boolean {
    return /^[ \t]*$/.test(this.text.slice(this.#lineStart, this.at));
  }

  /** Whether a line starts here with `---` or `...`. */
  isAtDocumentMarker(): boolean {
    if (this.column > 0) return false;
    return (this.text.startsWith('---', this.at) || this.text.startsWith('...', this.at)) && isGap(this.peek(3));
  }

  get place(): Place {
    return { line: this.line, column: this.column + 1 };
  }

  fail(why: string, place = this.place, quoted?: string): never {
    throw new YamlError(place, why, quoted);
  }
}
