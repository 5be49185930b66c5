import type { Exchange } from '../http/exchange.ts';
import type { Core } from './core.ts';
import type { Endpoint, Resource } from './resource.ts';

/** A request whose resource has been found. */
export interface Request {
  readonly core: Core;
  readonly exchange: Exchange;
  readonly resource: Resource;
  /** Undefined for the resource itself. */
  readonly endpoint: Endpoint | undefined;
  /** Empty for a kind that has none, and for all namespaces. */
  readonly namespace: string;
  /** The name in the URL, if any. */
  readonly name: string;
}
