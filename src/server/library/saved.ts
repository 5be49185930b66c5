import type { BehaviourRule } from '../../features/simulation/nodes/behaviour.ts';
import type { Credentials } from './credentials.ts';
import type { Contents } from './stores.ts';
import type { ServerOptions } from './types.ts';

/** What a snapshot stands for. */
export interface Saved {
  readonly contents: Contents;
  readonly clockOffsetMs: number;
  /** Set for a simulated cluster. */
  readonly rules: readonly BehaviourRule[] | undefined;
  readonly options: ServerOptions;
  /** Its tokens and published authorities are good only with these. */
  readonly credentials: Credentials;
}
