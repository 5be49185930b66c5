// A cursor over an object under validation. It knows its path, and collects every problem that rules find.
import type { Problem, ProblemReason } from '../../base/problems.ts';
import type { Features } from '../release/features.ts';

/** Past this many, a reply gains nothing and a hostile body would cost memory. */
const MAX_PROBLEMS = 10_000;

/** What a rule deep inside an object may need to know about the whole write. */
export interface Scope {
  readonly object: unknown;
  /** The stored object, on an update. */
  readonly old: unknown;
  readonly features: Features;
  /** Whether --allow-privileged is set. */
  readonly allowsPrivileged?: boolean;
  readonly problems: Problem[];
}

/** Checks a value that is present. It is skipped for `undefined` and `null`, unless it `seesAbsence`. */
export interface Rule<T> {
  (field: Field<T>): void;
  readonly seesAbsence?: boolean;
}

type Present<T> = NonNullable<T>;
type Member<T, K extends keyof Present<T>> = Present<T>[K] | (T extends null | undefined ? undefined : never);
type ItemOf<T> = Present<T> extends readonly (infer Item)[] ? Item : never;

export class Field<out T> {
  // A Pod takes hundreds of these. Members that are only declared, and not defined first, halve the cost of each.
  declare readonly value: T;
  declare readonly scope: Scope;
  declare private readonly holder: Field<unknown> | undefined;
  declare private readonly step: string | number;
  declare private readonly isSubscript: boolean;

  constructor(value: T, scope: Scope, parent?: Field<unknown>, step: string | number = '', isSubscript = false) {
    this.value = value;
    this.scope = scope;
    this.holder = parent;
    this.step = step;
    this.isSubscript = isSubscript;
  }

  get path(): string {
    const above = this.holder?.path ?? '';
    if (this.isSubscript) return `${above}[${this.step}]`;
    return above ? `${above}.${this.step}` : String(this.step);
  }

  /** The field that holds this one. */
  get parent(): Field<unknown> {
    return this.holder ?? this;
  }

  /** A member of this object, which may be absent. */
  at<K extends keyof Present<T> & string>(name: K): Field<Member<T, K>> {
    return new Field((this.value as Present<T> | undefined)?.[name] as Member<T, K>, this.scope, this, name);
  }

  /** `path.name` with any value, for where the real server reports under a name that is not the member's. */
  child<V = undefined>(name: string, value?: V): Field<V> {
    return new Field(value as V, this.scope, this, name);
  }

  /** `path[subscript]` with any value. */
  index<V = undefined>(subscript: string | number, value?: V): Field<V> {
    return new Field(value as V, this.scope, this, subscript, true);
  }

  /** A path from the top of the object, wherever this field is. */
  absolute<V = undefined>(path: string, value?: V): Field<V> {
    return new Field(value as V, this.scope, undefined, path);
  }

  /** The same path with another value. */
  with<V>(value: V): Field<V> {
    return new Field(value, this.scope, this.holder, this.step, this.isSubscript);
  }

  /** The items of this list; none when it is absent. */
  items(): Field<ItemOf<T>>[] {
    return ((this.value ?? []) as ItemOf<T>[]).map((item, position) => this.index(position, item));
  }

  check(...rules: Rule<Present<T>>[]): void {
    this.checkAll(rules);
  }

  checkAll(rules: readonly Rule<Present<T>>[]): void {
    const isPresent = this.value !== undefined && this.value !== null;
    for (let at = 0; at < rules.length; at++) {
      const rule = rules[at] as Rule<Present<T>>;
      if (isPresent || rule.seesAbsence) rule(this as Field<Present<T>>);
    }
  }

  report(reason: ProblemReason, explanation?: string, value?: unknown): void {
    const { problems } = this.scope;
    if (problems.length < MAX_PROBLEMS) problems.push({ reason, field: this.path, value, explanation });
  }

  required(explanation?: string): void {
    this.report('FieldValueRequired', explanation);
  }

  /** Shows the value. Use `with('<hidden>')` first for a secret one. */
  invalid(explanation: string): void {
    this.report('FieldValueInvalid', explanation, this.value ?? null);
  }

  forbidden(explanation: string): void {
    this.report('FieldValueForbidden', explanation);
  }

  notSupported(supported: readonly string[]): void {
    this.report(
      'FieldValueNotSupported',
      `supported values: ${supported.map((word) => `"${word}"`).join(', ')}`,
      this.value ?? '',
    );
  }

  duplicate(explanation?: string): void {
    this.report('FieldValueDuplicate', explanation, this.value ?? '');
  }

  notFound(explanation?: string): void {
    this.report('FieldValueNotFound', explanation, this.value ?? '');
  }

  tooLong(maxBytes: number): void {
    this.report('FieldValueTooLong', `may not be more than ${maxBytes} bytes`);
  }

  tooMany(count: number, max: number): void {
    this.report('FieldValueTooMany', `must have at most ${max} items`, count);
  }
}
