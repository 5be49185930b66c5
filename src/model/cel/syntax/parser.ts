import { SYNTAX_ERROR } from '../../../base/phrases/custom-resources.ts';
import { CompileError } from '../errors.ts';
import { Double, toInt, Uint, type Value } from '../values/value.ts';
import { readToken, type Token } from './lexer.ts';
import { expandBind, expandMacro } from './macros.ts';
import { type Call, childrenOf, dottedName, type Item, type Node } from './tree.ts';

const MAX_CHARACTERS = 100_000;
const MAX_DEPTH = 250;
const FIRST_MINOR_WITH_OPTIONALS = 28;

const CONSTANTS = new Map<string, Value>(Object.entries({ true: true, false: false, null: null }));
/** From the loosest binding to the tightest. */
const BINARY_LEVELS = [
  ['<', '<=', '>', '>=', '==', '!=', 'in'],
  ['+', '-'],
  ['*', '/', '%'],
];

export const RESERVED_WORDS: ReadonlySet<string> = new Set(
  'as break const continue else false for function if import in let loop namespace null package return true var void while'.split(
    ' ',
  ),
);

const tooDeep = (offset: number): CompileError =>
  new CompileError(`the expression is nested more than ${MAX_DEPTH} deep`, offset);

function operator({ text, offset }: Token, ...args: Node[]): Node {
  return { kind: 'call', offset, name: text, args, isMethod: false };
}

function numberValue({ kind, text, offset }: Token, isNegative: boolean): Value {
  if (kind === 'double') {
    if (Number.isFinite(Number(text))) return new Double(isNegative ? -Number(text) : Number(text));
  } else {
    const size = BigInt(kind === 'uint' ? text.slice(0, -1) : text);
    const value = isNegative ? -size : size;
    if (kind === 'uint' && BigInt.asUintN(64, value) === value) return new Uint(value);
    if (kind === 'int' && BigInt.asIntN(64, value) === value) return toInt(value);
  }
  throw new CompileError('the number does not fit in 64 bits', offset);
}

class Parser {
  private token: Token;
  private depth = 0;

  constructor(
    private readonly source: string,
    private readonly minor: number,
    private readonly hasBind: boolean,
  ) {
    this.token = readToken(source, 0);
  }

  whole(): Node {
    const node = this.expression();
    this.expect('end', 'an operator or the end');
    return node;
  }

  private advance(): Token {
    const { token } = this;
    this.token = readToken(this.source, token.offset + token.text.length);
    return token;
  }

  private accept(kind: string): boolean {
    if (this.token.kind !== kind) return false;
    this.advance();
    return true;
  }

  private expect(kind: string, wanted = `'${kind}'`): Token {
    if (this.token.kind === kind) return this.advance();
    const found = this.token.kind === 'end' ? 'the end' : `'${this.token.text.slice(0, 40)}'`;
    throw new CompileError(`${SYNTAX_ERROR}: found ${found} where ${wanted} should be`, this.token.offset);
  }

  private acceptOptionalMark(): boolean {
    return this.minor >= FIRST_MINOR_WITH_OPTIONALS && this.accept('?');
  }

  private expression(): Node {
    if (++this.depth > MAX_DEPTH) throw tooDeep(this.token.offset);
    let node = this.logic('||');
    const { offset } = this.token;
    if (this.accept('?')) {
      const whenTrue = this.logic('||');
      this.expect(':');
      node = { kind: 'choice', offset, condition: node, whenTrue, whenFalse: this.expression() };
    }
    this.depth--;
    return node;
  }

  private logic(symbol: '&&' | '||'): Node {
    const first = symbol === '||' ? this.logic('&&') : this.binary(0);
    const { kind, offset } = this.token;
    if (kind !== symbol) return first;
    const terms = [first];
    while (this.accept(symbol)) terms.push(symbol === '||' ? this.logic('&&') : this.binary(0));
    return { kind: 'logic', offset, operator: symbol, terms };
  }

  private binary(level: number): Node {
    const symbols = BINARY_LEVELS[level];
    if (!symbols) return this.unary();
    let node = this.binary(level + 1);
    while (symbols.includes(this.token.kind)) node = operator(this.advance(), node, this.binary(level + 1));
    return node;
  }

  private unary(): Node {
    const sign = this.token;
    let count = 0;
    if (sign.kind === '!' || sign.kind === '-') while (this.accept(sign.kind)) count++;
    if (sign.kind === '-' && count === 1 && this.isAtSignable()) return this.suffixes(this.number(true));
    const node = this.suffixes(this.primary());
    return count % 2 === 1 ? operator(sign, node) : node;
  }

  private isAtSignable(): boolean {
    return this.token.kind === 'int' || this.token.kind === 'double';
  }

  private number(isNegative: boolean): Node {
    const token = this.advance();
    return { kind: 'literal', offset: token.offset, value: numberValue(token, isNegative) };
  }

  private suffixes(start: Node): Node {
    for (let operand = start; ; ) {
      const { offset } = this.token;
      if (this.accept('.')) operand = this.member(operand);
      else if (this.accept('[')) {
        const isOptional = this.acceptOptionalMark();
        operand = { kind: 'index', offset, operand, key: this.expression(), isOptional };
        this.expect(']');
      } else if (this.token.kind === '{' && dottedName(operand)) operand = this.message(`${dottedName(operand)}`, offset);
      else return operand;
    }
  }

  private message(type: string, offset: number): Call {
    this.advance();
    const fields = this.sequence('}', () => {
      const mark = this.acceptOptionalMark() ? '?' : '';
      const { text } = this.expect('word', "a field's name");
      this.expect(':');
      return { name: mark + text, value: this.expression() };
    }).sort((left, right) => (left.name < right.name ? -1 : 1));
    const name = `${type}{${fields.map((field) => field.name)}}`;
    return { kind: 'call', offset, name, args: fields.map(({ value }) => value), isMethod: false };
  }

  private member(operand: Node): Node {
    const isOptional = this.acceptOptionalMark();
    const { text, offset } = this.expect('word', "a field's name");
    if (CONSTANTS.has(text)) throw new CompileError(`${SYNTAX_ERROR}: '${text}' cannot name a field`, offset);
    if (!isOptional && this.accept('(')) return this.call(text, offset, [operand]);
    return { kind: 'select', offset, operand, field: text, mode: isOptional ? 'optional' : 'value' };
  }

  private call(name: string, offset: number, receiver: Node[]): Node {
    const args = [...receiver];
    if (!this.accept(')')) {
      do args.push(this.expression());
      while (this.accept(','));
      this.expect(')');
    }
    const call: Call = { kind: 'call', offset, name, args, isMethod: receiver.length > 0 };
    return (this.hasBind && expandBind(call)) || expandMacro(call, this.minor);
  }

  private primary(): Node {
    const { kind, offset, value } = this.token;
    if (kind === 'uint' || this.isAtSignable()) return this.number(false);
    if (this.accept('-')) {
      if (this.isAtSignable()) return this.number(true);
      this.expect('int', 'a number');
    }
    if (this.accept('quoted')) return { kind: 'literal', offset, value: value ?? '' };
    if (this.accept('[')) return { kind: 'list', offset, items: this.sequence(']', () => this.item()) };
    if (this.accept('{')) return { kind: 'map', offset, entries: this.sequence('}', () => this.entry()) };
    if (!this.accept('(')) return this.name();
    const node = this.expression();
    this.expect(')');
    return node;
  }

  private name(): Node {
    this.accept('.');
    const { text, offset } = this.expect('word', 'a value');
    const value = CONSTANTS.get(text);
    if (value !== undefined) return { kind: 'literal', offset, value };
    if (RESERVED_WORDS.has(text)) throw new CompileError(`'${text}' is a reserved word`, offset);
    return this.accept('(') ? this.call(text, offset, []) : { kind: 'name', offset, name: text };
  }

  private item(): Item {
    return { isOptional: this.acceptOptionalMark(), value: this.expression() };
  }

  private entry(): Item & { key: Node } {
    const { isOptional, value: key } = this.item();
    this.expect(':');
    return { isOptional, key, value: this.expression() };
  }

  private sequence<T>(closing: string, read: () => T): T[] {
    const all: T[] = [];
    while (this.token.kind !== closing) {
      all.push(read());
      if (!this.accept(',')) break;
    }
    this.expect(closing);
    return all;
  }
}

/** Chains such as `a.b.c` and `a + b + c` deepen the tree without deepening the parser. */
function checkDepth(node: Node, depth: number): void {
  if (depth > 2 * MAX_DEPTH) throw tooDeep(node.offset);
  for (const child of childrenOf(node)) checkDepth(child, depth + 1);
}

/** `minor` is the release of Kubernetes whose syntax applies. */
export function parse(source: string, minor: number, hasBind = false): Node {
  if (source.length > MAX_CHARACTERS) throw new CompileError(`the expression is longer than ${MAX_CHARACTERS} characters`, 0);
  const tree = new Parser(source, minor, hasBind).whole();
  if (source.length > 2 * MAX_DEPTH) checkDepth(tree, 0);
  return tree;
}
