// A server's state at one moment. Stored bytes never change, so all servers that start from it share them.
import { ConfigurationError } from '../api/errors.ts';
import type { Flags } from '../config/flags.ts';
import type { Clock } from '../runtime/clock.ts';
import { createMemoryStore, type MemoryStoreOptions } from '../store/memory.ts';
import type { Stores } from '../store/open.ts';
import type { ServerOptions, Snapshot } from './types.ts';

type Contents = NonNullable<MemoryStoreOptions['initial']>;

const STORAGE_FLAGS = ['data-dir', 'etcd-servers', 'etcd-servers-overrides', 'encryption-provider-config'] as const;
/** What two servers cannot share. */
const OWN_FLAGS: readonly string[] = [...STORAGE_FLAGS, 'secure-port'];

export class ServerSnapshot implements Snapshot {
  readonly [Symbol.toStringTag] = 'Snapshot';
  readonly clockOffsetMs: number;
  readonly #contents: Contents;
  readonly #options: ServerOptions;

  constructor(contents: Contents, clockOffsetMs: number, { crds: _, manifests: __, snapshot: ___, ...options }: ServerOptions) {
    const flags = Object.entries(options.flags ?? {}).filter(([name]) => !OWN_FLAGS.includes(name));
    this.clockOffsetMs = clockOffsetMs;
    this.#contents = contents;
    this.#options = { ...options, flags: Object.fromEntries(flags) };
  }

  /** The given options, and for the rest those of the server that this was taken from. */
  completing(given: ServerOptions): ServerOptions {
    const defined = Object.entries(given).filter(([, value]) => value !== undefined);
    return { ...this.#options, ...Object.fromEntries(defined), flags: { ...this.#options.flags, ...given.flags } };
  }

  openStores(flags: Flags, clock: Clock): Stores {
    const clash = STORAGE_FLAGS.find((name) => flags[name].length > 0);
    if (clash) throw new ConfigurationError(`--${clash} cannot be used with a snapshot, whose objects are held in memory`);
    const main = createMemoryStore({ clock, compactionIntervalMs: flags['etcd-compaction-interval'], initial: this.#contents });
    return { main, overrides: new Map() };
  }
}
