import { messageOf } from '../../base/errors.ts';
import { every, pause } from '../../base/runtime/clock.ts';
import { parseFile, watchFiles } from '../../config/files.ts';
import type { Flags } from '../../config/flags.ts';
import { KeyPrefix } from '../etcd/keys.ts';
import type { StoreContext } from '../open.ts';
import type { Store } from '../store.ts';
import { type ProvidersOf, parseEncryptionConfiguration } from './configuration.ts';
import { EncryptedStore } from './encrypted-store.ts';
import { KmsProvider } from './kms.ts';

const FLAG = 'encryption-provider-config';
const KMS_UPKEEP_MS = 5000;

interface Reading {
  readonly providersOf: ProvidersOf;
  /** By their settings. */
  readonly plugins: ReadonlyMap<string, KmsProvider>;
}

function read(flags: Flags, context: StoreContext, earlier?: Reading): Reading {
  const plugins = new Map<string, KmsProvider>();
  const providersOf = parseFile(FLAG, flags[FLAG], (contents) =>
    parseEncryptionConfiguration(contents, (settings) => {
      const key = JSON.stringify(settings);
      const plugin = earlier?.plugins.get(key) ?? new KmsProvider(settings, context);
      plugins.set(key, plugin);
      return plugin;
    }),
  );
  return { providersOf, plugins };
}

const checkAll = async (plugins: Iterable<KmsProvider>): Promise<void> =>
  void (await Promise.all([...plugins].map((plugin) => plugin.checkHealth())));

/** Reads --encryption-provider-config, and returns the function that wraps a store in it. */
export function loadEncryption(flags: Flags, context: StoreContext): (store: Store) => Store {
  const { clock, log } = context;
  const initial = read(flags, context);
  const isReloaded = flags['encryption-provider-config-automatic-reload'];
  const mayUseKms = isReloaded || initial.plugins.size > 0;
  // aesgcm and KMS bind a value to its key in etcd. The embedded store uses the same key, so that values can move between the two.
  const prefix = new KeyPrefix(flags['etcd-prefix']);

  return (store) => {
    let current = initial;
    const closed = new AbortController();
    const checkKms = (): Promise<void> => checkAll(current.plugins.values());
    const encrypted = new EncryptedStore(
      store,
      initial.providersOf,
      prefix,
      () => closed.abort(),
      mayUseKms ? checkKms : undefined,
    );

    /** A new plugin must answer first, or the change would stop every write. */
    async function reload(): Promise<void> {
      while (!closed.signal.aborted) {
        const next = read(flags, context, current);
        const untried = [...next.plugins].flatMap(([key, plugin]) => (current.plugins.has(key) ? [] : plugin));
        const problem = untried.length > 0 && (await checkAll(untried).catch(messageOf));
        if (!problem) {
          encrypted.reconfigure(next.providersOf);
          current = next;
          return;
        }
        log.error(`The changed --${FLAG} waits for a KMS plugin; the old one stays in force`, { err: problem });
        await pause(clock, KMS_UPKEEP_MS, closed.signal);
      }
    }

    /** Asking for health is also how a new key id is noticed. The provider logs its own failures. */
    function upkeep(): void {
      checkKms().catch(() => {});
      void encrypted.retryLocked();
    }

    if (isReloaded) closed.signal.addEventListener('abort', watchFiles([flags[FLAG]], context, reload));
    if (mayUseKms) {
      closed.signal.addEventListener('abort', every(clock, KMS_UPKEEP_MS, upkeep));
      upkeep();
    }
    return encrypted;
  };
}
