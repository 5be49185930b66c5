// Hands the server's values to a sandbox as the sandbox's own, so that `instanceof` and strict matchers accept them.
import type { AdmissionPlugin, Server, ServerOptions } from '../library/types.ts';

type Start = (options?: ServerOptions) => Promise<Server>;
type Callable = (...args: unknown[]) => unknown;

class Border {
  readonly #outside: typeof globalThis;
  readonly #prototypes: Map<unknown, object>;

  constructor(outside: typeof globalThis) {
    this.#outside = outside;
    this.#prototypes = new Map(
      (['Object', 'Array', 'Date'] as const).map((name) => [outside[name].prototype, globalThis[name].prototype]),
    );
  }

  /** Changes objects in place, since a snapshot is known by its identity and a plugin changes what it is given. */
  admit<T>(value: T): T {
    if (typeof value === 'function') return ((...args: unknown[]) => this.#result(() => (value as Callable)(...args))) as T;
    if (value instanceof this.#outside.Promise) return this.#outcome(value) as T;
    if (value instanceof this.#outside.Error) return Object.setPrototypeOf(value, Error.prototype);
    const prototype = typeof value === 'object' && value !== null && this.#prototypes.get(Object.getPrototypeOf(value));
    if (!prototype || !Reflect.setPrototypeOf(value, prototype)) return value;
    for (const key of Reflect.ownKeys(value)) {
      const { get, value: member } = Reflect.getOwnPropertyDescriptor(value, key) as PropertyDescriptor;
      Reflect.defineProperty(value, key, get ? { get: this.admit(get) } : { value: this.admit(member) });
    }
    return value;
  }

  #result(call: () => unknown): unknown {
    try {
      return this.admit(call());
    } catch (error) {
      throw this.admit(error);
    }
  }

  async #outcome(promise: Promise<unknown>): Promise<unknown> {
    try {
      return this.admit(await promise);
    } catch (error) {
      throw this.admit(error);
    }
  }

  /** What is no function is left for the server's checks to refuse. */
  plugins(given: unknown): unknown {
    if (Array.isArray(given)) return given.map((one) => this.plugins(one));
    if (typeof given !== 'function') return given;
    const plugin: AdmissionPlugin = (request) => given(this.admit(request));
    return Object.defineProperty(plugin, 'name', { value: given.name });
  }
}

export function acrossRealms(start: Start, outside: typeof globalThis): Start {
  const border = new Border(outside);
  return border.admit<Start>((options) => {
    if (typeof options?.admission !== 'object' || !options.admission || Array.isArray(options.admission)) return start(options);
    const phases = Object.entries(options.admission).map(([phase, plugins]) => [phase, border.plugins(plugins)]);
    return start({ ...options, admission: Object.fromEntries(phases) });
  });
}
