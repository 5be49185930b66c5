// A server's state at one moment. Stored bytes never change, so all servers that start from it share them.
import type { BehaviourRule } from '../../features/simulation/nodes/behaviour.ts';
import { type Contents, STORAGE_FLAGS } from './stores.ts';
import type { ServerOptions, Snapshot } from './types.ts';

/** What two servers cannot share. */
const OWN_FLAGS: readonly string[] = [...STORAGE_FLAGS, 'secure-port'];

interface Saved {
  readonly contents: Contents;
  readonly clockOffsetMs: number;
  /** Set for a simulated cluster. */
  readonly rules: readonly BehaviourRule[] | undefined;
  readonly options: ServerOptions;
}

const saved = new WeakMap<Snapshot, Saved>();

export function snapshotOf({ options, ...state }: Saved): Snapshot {
  const snapshot: Snapshot = Object.freeze({ [Symbol.toStringTag]: 'Snapshot' as const });
  const { crds: _, manifests: __, snapshot: ___, ...lasting } = options;
  const flags = Object.entries(options.flags ?? {}).filter(([name]) => !OWN_FLAGS.includes(name));
  // The nodes are among the contents, and one that was deleted must not come back.
  const nodes = options.nodes === undefined ? undefined : 0;
  saved.set(snapshot, { ...state, options: { ...lasting, nodes, flags: Object.fromEntries(flags) } });
  return snapshot;
}

export const savedIn = (snapshot: unknown): Saved | undefined => saved.get(snapshot as Snapshot);

/** The given options, and for the rest those of the server that the snapshot was taken from. */
export function inheriting(given: ServerOptions, inherited: ServerOptions = {}): ServerOptions {
  const defined = Object.entries(given).filter(([, value]) => value !== undefined);
  return { ...inherited, ...Object.fromEntries(defined), flags: { ...inherited.flags, ...given.flags } };
}
