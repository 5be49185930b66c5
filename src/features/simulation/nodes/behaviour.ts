// What a container does, as the test says: by rules, or by annotations on its pod.
import { parseDuration } from '../../../base/go-duration.ts';
import type { Container, Pod } from '../../../model/schema/types/core-v1.ts';
import { matchesLabels, type Requirement } from '../../../model/selectors.ts';

const PREFIX = 'pinnace.test/';

export interface Behaviour {
  readonly exitCode?: number;
  /** How long it runs before it exits. */
  readonly runMs?: number;
  readonly startMs?: number;
  readonly failsPull?: boolean;
  readonly isNeverReady?: boolean;
  readonly logs?: readonly string[];
  /** Set for an annotation that cannot be read. The container then does not start. */
  readonly problem?: string;
}

export interface BehaviourRule {
  readonly selector?: readonly Requirement[] | undefined;
  readonly namespace?: string | undefined;
  readonly image?: string | undefined;
  readonly container?: string | undefined;
  readonly behaviour: Behaviour;
  /** It ends after this many exits. */
  readonly times?: number | undefined;
  hits: number;
}

const durationIn = (text: string): number | undefined => [parseDuration(text)].find((ms) => ms !== undefined && ms >= 0);

const READERS: Readonly<Record<string, readonly [member: keyof Behaviour, form: string, read: (text: string) => unknown]>> = {
  'exit-code': [
    'exitCode',
    'a number from 0 to 255',
    (text) => (/^\d+$/.test(text) && Number(text) < 256 ? Number(text) : undefined),
  ],
  'run-time': ['runMs', 'a duration such as 30s', durationIn],
  'start-time': ['startMs', 'a duration such as 30s', durationIn],
  'fail-pull': ['failsPull', 'true or false', (text) => ({ true: true, false: false })[text]],
  'never-ready': ['isNeverReady', 'true or false', (text) => ({ true: true, false: false })[text]],
  logs: ['logs', 'text', (text) => text.replace(/\n$/, '').split('\n')],
};

function annotatedIn({ metadata }: Pod): Behaviour {
  const behaviour: Record<string, unknown> = {};
  for (const [key, text] of Object.entries(metadata.annotations ?? {})) {
    if (!key.startsWith(PREFIX)) continue;
    const name = key.slice(PREFIX.length);
    const reader = Object.hasOwn(READERS, name) ? READERS[name] : undefined;
    if (!reader) return { problem: `the annotation ${key} is unknown: there are ${Object.keys(READERS).join(', ')}` };
    const [member, form, read] = reader;
    behaviour[member] = read(text);
    if (behaviour[member] === undefined) return { problem: `the annotation ${key} must be ${form}` };
  }
  return behaviour;
}

/** An image without a tag or digest stands for all of them. */
const isImage = (wanted: string, image = ''): boolean =>
  image === wanted || image.replace(/(?::[^:/@]*)?(?:@.*)?$/, '') === wanted;

export class Behaviours {
  readonly #rules: Set<BehaviourRule>;
  onChange = (): void => {};

  constructor(rules: readonly BehaviourRule[]) {
    this.#rules = new Set(rules.map((rule) => ({ ...rule })));
  }

  /** Copies, for a snapshot. */
  get rules(): BehaviourRule[] {
    return [...this.#rules].map((rule) => ({ ...rule }));
  }

  add(rule: BehaviourRule): void {
    this.#rules.add(rule);
    this.onChange();
  }

  remove(...rules: BehaviourRule[]): void {
    for (const rule of rules.length > 0 ? rules : this.#rules) this.#rules.delete(rule);
    this.onChange();
  }

  /** A later rule wins over an earlier one, and any over an annotation. */
  of(pod: Pod, container: Container, isInit: boolean): Behaviour {
    return Object.assign(
      isInit ? {} : annotatedIn(pod),
      ...this.#rulesFor(pod, container, isInit).map(({ behaviour }) => behaviour),
    );
  }

  /** Counts a hit for the rule that gave this part of a container's behaviour. */
  count(member: keyof Behaviour, pod: Pod, container: Container, isInit: boolean): void {
    const rule = this.#rulesFor(pod, container, isInit).findLast(({ behaviour }) => behaviour[member] !== undefined);
    if (rule && ++rule.hits === rule.times) this.#rules.delete(rule);
  }

  /** An init container is meant only by a rule that names it or its image. */
  #rulesFor({ metadata }: Pod, { name, image }: Container, isInit: boolean): BehaviourRule[] {
    return [...this.#rules].filter(
      (rule) =>
        (!isInit || rule.image || rule.container) &&
        (rule.namespace ?? metadata.namespace) === metadata.namespace &&
        (rule.container ?? name) === name &&
        (!rule.image || isImage(rule.image, image)) &&
        matchesLabels(rule.selector ?? [], metadata.labels),
    );
  }
}
