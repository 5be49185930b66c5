import type { MaybePromise } from '../model/object.ts';
import type { Exchange } from './exchange.ts';

export type Handler = (exchange: Exchange) => MaybePromise<void>;

/** Takes a request by returning a promise, or leaves it by returning undefined. */
export type Interceptor = (exchange: Exchange) => Promise<void> | undefined;

/** The paths that are not resources. */
export class Routes {
  readonly #exact = new Map<string, Handler>();
  readonly #unlisted = new Map<string, Handler>();
  readonly #prefixes: { prefix: string; handler: Handler }[] = [];
  readonly #interceptors: Interceptor[] = [];

  add(path: string, handler: Handler): void {
    this.#exact.set(path, handler);
  }

  /** Adds a path that `/` does not list. */
  addUnlisted(path: string, handler: Handler): void {
    this.#unlisted.set(path, handler);
  }

  /** The longest prefix wins. */
  addPrefix(prefix: string, handler: Handler): void {
    this.#prefixes.push({ prefix, handler });
    this.#prefixes.sort((left, right) => right.prefix.length - left.prefix.length);
  }

  /** An interceptor is asked first, about requests for resources too. */
  intercept(interceptor: Interceptor): void {
    this.#interceptors.push(interceptor);
  }

  paths(): string[] {
    return [...this.#exact.keys(), ...this.#prefixes.map(({ prefix }) => prefix)].sort();
  }

  find(path: string): Handler | undefined {
    return (
      this.#exact.get(path) ?? this.#unlisted.get(path) ?? this.#prefixes.find(({ prefix }) => path.startsWith(prefix))?.handler
    );
  }

  offer(exchange: Exchange): Promise<void> | undefined {
    for (const interceptor of this.#interceptors) {
      const taken = interceptor(exchange);
      if (taken) return taken;
    }
    return undefined;
  }
}
