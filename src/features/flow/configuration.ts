// The stored flow schemas and priority levels, as the running levels and a list to classify requests by.
import type { User } from '../../base/caller.ts';
import { compareText } from '../../base/json.ts';
import type { RequestInfo } from '../../http/request-info.ts';
import type {
  FlowSchemaSpec,
  PolicyRulesWithSubjects,
  PriorityLevelConfigurationSpec,
} from '../../model/schema/types/flowcontrol-v1.ts';
import type { ObjectMeta } from '../../model/schema/types/meta-v1.ts';
import type { Core } from '../../rest/core.ts';
import { allowanceOf, rebalance, sharesOf } from './borrowing.ts';
import { MANDATORY_LEVELS, MANDATORY_SCHEMAS, type Specs } from './kinds/built-in.ts';
import { Level } from './level.ts';
import { covers, isAbout } from './matching.ts';
import { type FlowSeries, flowSeries } from './metrics.ts';
import { LEVELS, SCHEMAS } from './resources.ts';

const BORROWING_PERIOD_MS = 1000;

interface Named<Spec> {
  readonly name: string;
  readonly uid: string;
  readonly spec: Spec;
}

/** A flow schema whose priority level exists. */
export interface FlowClass extends Named<FlowSchemaSpec> {
  readonly level: Level;
  readonly levelUid: string;
  readonly series: FlowSeries;
}

interface Candidate {
  readonly rule: PolicyRulesWithSubjects;
  readonly flowClass: FlowClass;
}

interface Classifier {
  /** In order of precedence. */
  readonly candidates: readonly Candidate[];
  /** Those that are about each user. A certificate or token gives the same user each time. */
  readonly byUser: WeakMap<User, readonly Candidate[]>;
  readonly catchAll: FlowClass;
}

/** The mandatory objects apply even while they are missing from the store. */
function readAll<Spec>(core: Core, resource: string, mandatory: Specs<Spec>): Map<string, Named<Spec>> {
  const stored = core.objects.view<{ metadata: ObjectMeta; spec: Spec }>(resource).listReadable();
  const all = [
    ...Object.entries(mandatory).map(([name, spec]) => ({ name, uid: '', spec })),
    ...stored.map(({ metadata: { name = '', uid = '' }, spec }) => ({ name, uid, spec })),
  ];
  return new Map(all.map((object) => [object.name, object]));
}

export class Configuration {
  readonly #core: Core;
  #levels = new Map<string, Level>();
  /** Undefined after a change, until the next request. */
  #classifier: Classifier | undefined;
  #rebalancedAt = Number.NEGATIVE_INFINITY;

  constructor(core: Core) {
    this.#core = core;
    for (const resource of [SCHEMAS, LEVELS]) {
      core.objects.view(resource).onChange(() => {
        this.#classifier = undefined;
      });
    }
  }

  levels(): Level[] {
    this.#classifier ??= this.#build();
    return [...this.#levels.values()];
  }

  classify(user: User, info: RequestInfo): FlowClass {
    this.#classifier ??= this.#build();
    const { candidates, byUser, catchAll } = this.#classifier;
    let own = byUser.get(user);
    if (!own) {
      own = candidates.filter(({ rule }) => isAbout(rule, user));
      byUser.set(user, own);
    }
    return own.find(({ rule }) => covers(rule, info))?.flowClass ?? catchAll;
  }

  /** For a level that is full. It has seats that it lent back at once, and may borrow once in each period. */
  findSeatsFor(level: Level): void {
    const now = this.#core.clock.now();
    if (now - this.#rebalancedAt >= BORROWING_PERIOD_MS) {
      this.#rebalancedAt = now;
      rebalance(this.levels());
    }
    if (level.limit < level.allowance.nominal) level.setLimit(level.allowance.nominal);
  }

  /** A level that stays keeps its requests. One that goes serves those that it still has, and gets no more. */
  #updateLevels(wanted: readonly Named<PriorityLevelConfigurationSpec>[]): void {
    const { flags } = this.#core;
    const allSeats = flags['max-requests-inflight'] + flags['max-mutating-requests-inflight'];
    const allShares = wanted.reduce((total, { spec }) => total + sharesOf(spec), 0);
    const earlier = this.#levels;
    this.#levels = new Map();
    for (const { name, spec } of wanted) {
      const allowance = allowanceOf(spec, allShares, allSeats);
      const level = earlier.get(name) ?? new Level(name, allowance);
      level.allowance = allowance;
      level.setLimit(allowance.nominal);
      this.#levels.set(name, level);
    }
  }

  #build(): Classifier {
    const levels = readAll(this.#core, LEVELS, MANDATORY_LEVELS);
    this.#updateLevels([...levels.values()]);
    const classes = [...readAll(this.#core, SCHEMAS, MANDATORY_SCHEMAS).values()].flatMap((schema) => {
      const level = this.#levels.get(schema.spec.priorityLevelConfiguration.name);
      if (!level) return [];
      return {
        ...schema,
        level,
        levelUid: levels.get(level.name)?.uid ?? '',
        series: flowSeries(this.#core, schema.name, level.name),
      };
    });
    classes.sort((a, b) => a.spec.matchingPrecedence - b.spec.matchingPrecedence || compareText(a.name, b.name));
    return {
      candidates: classes.flatMap((flowClass) => (flowClass.spec.rules ?? []).map((rule) => ({ rule, flowClass }))),
      byUser: new WeakMap(),
      catchAll: classes.find(({ name }) => name === 'catch-all') as FlowClass,
    };
  }
}
