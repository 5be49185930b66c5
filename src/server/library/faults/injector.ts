// The faults of one server that are in force, and the two places where requests meet them: the last filter, and the store.
import type { ApiError } from '../../../base/errors.ts';
import type { Clock } from '../../../base/runtime/clock.ts';
import { Exchange, type Filter } from '../../../http/exchange.ts';
import type { Store } from '../../../storage/store.ts';
import type { Fault, FaultOptions } from '../types.ts';
import { matches } from './match.ts';

type Effect =
  | { readonly type: 'delay'; readonly milliseconds: number }
  | { readonly type: 'error'; errorFor(exchange: Exchange): ApiError }
  | { readonly type: 'stall' };

interface Rule {
  readonly options: FaultOptions;
  readonly effect: Effect;
  hits: number;
  /** Each lets go one request that the rule holds. */
  readonly releases: Set<() => void>;
}

export class Injector {
  readonly watches = new Set<Exchange>();
  readonly #clock: Clock;
  readonly #rules = new Set<Rule>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  add(options: FaultOptions, effect: Effect): Fault {
    const rule: Rule = { options: { ...options }, effect, hits: 0, releases: new Set() };
    const remove = (): void => this.#remove(rule);
    this.#rules.add(rule);
    return {
      get hits() {
        return rule.hits;
      },
      remove,
      [Symbol.dispose]: remove,
    };
  }

  clear(): void {
    for (const rule of this.#rules) this.#remove(rule);
  }

  readonly filter: Filter = (exchange) => {
    if (exchange.info.verb === 'watch') {
      this.watches.add(exchange);
      exchange.onEnd(() => this.watches.delete(exchange));
    }
    return this.#rules.size > 0 ? this.#afflict(exchange) : undefined;
  };

  /** The same store, but for the commits of requests, which wait while a stall is in force. */
  stalling(store: Store): Store {
    const commit: Store['commit'] = (writes, caller) => {
      const rule = caller instanceof Exchange ? this.#hit('stall', caller) : undefined;
      return rule ? this.#hold(rule, caller as Exchange).then(() => store.commit(writes, caller)) : store.commit(writes, caller);
    };
    function get(_: Store, name: keyof Store): unknown {
      const member = store[name];
      if (name === 'commit') return commit;
      return typeof member === 'function' ? member.bind(store) : member;
    }
    return new Proxy(store, { get });
  }

  async #afflict(exchange: Exchange): Promise<void> {
    const delay = this.#hit('delay', exchange);
    if (delay) await this.#hold(delay, exchange);
    const effect = this.#hit('error', exchange)?.effect;
    if (effect?.type === 'error') throw effect.errorFor(exchange);
  }

  /** Counts a hit for the oldest rule of the type that fits the request, and gives it. */
  #hit(type: Effect['type'], exchange: Exchange): Rule | undefined {
    for (const rule of this.#rules) {
      if (rule.effect.type !== type || rule.hits === rule.options.times || !matches(rule.options, exchange)) continue;
      rule.hits++;
      return rule;
    }
    return undefined;
  }

  /** Waits until the delay is over or the rule is removed. Rejects when the request has ended by then. */
  async #hold({ effect, releases }: Rule, exchange: Exchange): Promise<void> {
    await new Promise<void>((resolve) => {
      const cancel = effect.type === 'delay' ? this.#clock.after(effect.milliseconds, release) : undefined;
      function release(): void {
        cancel?.();
        releases.delete(release);
        resolve();
      }
      releases.add(release);
      exchange.onEnd(release);
    });
    exchange.throwIfAborted();
  }

  #remove(rule: Rule): void {
    this.#rules.delete(rule);
    for (const release of rule.releases) release();
  }
}
