// A server's state at one moment. Stored bytes never change, so all servers that start from it share them.
import { expecting } from './checks.ts';
import type { Saved } from './saved.ts';
import { STORAGE_FLAGS } from './stores.ts';
import type { ServerOptions, Snapshot } from './types.ts';

/** What two servers cannot share. */
const OWN_FLAGS: readonly string[] = [...STORAGE_FLAGS, 'secure-port'];

const saved = new WeakMap<Snapshot, Saved>();

const isFile = (value: unknown): value is string | URL => (typeof value === 'string' && value !== '') || value instanceof URL;

export function snapshotOf({ options, ...state }: Saved): Snapshot {
  const { crds: _, manifests: __, snapshot: ___, ...lasting } = options;
  const flags = Object.entries(options.flags ?? {}).filter(([name]) => !OWN_FLAGS.includes(name));
  // The nodes are among the contents, and one that was deleted must not come back.
  const nodes = options.nodes === undefined ? undefined : 0;
  const whole = { ...state, options: { ...lasting, nodes, flags: Object.fromEntries(flags) } };
  const snapshot: Snapshot = {
    [Symbol.toStringTag]: 'Snapshot',
    async save(file) {
      expecting('a path or a file URL', isFile)(file, 'the argument of snapshot.save');
      (await import('./snapshot-file.ts')).writeSnapshot(file as string | URL, whole);
    },
  };
  saved.set(snapshot, whole);
  return snapshot;
}

export const isSnapshot = (value: unknown): boolean => isFile(value) || saved.has(value as Snapshot);

export async function savedIn(options: ServerOptions): Promise<Saved | undefined> {
  const { snapshot } = options;
  return isFile(snapshot)
    ? (await import('./snapshot-file.ts')).readSnapshot(snapshot, options)
    : saved.get(snapshot as Snapshot);
}

/** The given options, and for the rest those of the server that the snapshot was taken from. */
export function inheriting(given: ServerOptions, inherited: ServerOptions = {}): ServerOptions {
  const defined = Object.entries(given).filter(([, value]) => value !== undefined);
  return { ...inherited, ...Object.fromEntries(defined), flags: { ...inherited.flags, ...given.flags } };
}
