import { parseFile, watchFiles } from '../../config/files.ts';
import type { Flags } from '../../config/flags.ts';
import { KeyPrefix } from '../etcd/keys.ts';
import type { StoreContext } from '../open.ts';
import type { Store } from '../store.ts';
import { type ProvidersOf, parseEncryptionConfiguration } from './configuration.ts';
import { EncryptedStore } from './encrypted-store.ts';

const FLAG = 'encryption-provider-config';

/** Reads --encryption-provider-config, and returns the function that wraps a store in it. */
export function loadEncryption(flags: Flags, context: StoreContext): (store: Store) => Store {
  const read = (): ProvidersOf => parseFile(FLAG, flags[FLAG], parseEncryptionConfiguration);
  const initial = read();
  // aesgcm binds a value to its key in etcd. The embedded store uses the same key, so that values can move between the two.
  const prefix = new KeyPrefix(flags['etcd-prefix']);
  return (store) => {
    const stopReloading = flags['encryption-provider-config-automatic-reload']
      ? watchFiles([flags[FLAG]], context, () => encrypted.reconfigure(read()))
      : (): void => {};
    const encrypted: EncryptedStore = new EncryptedStore(store, initial, prefix, stopReloading);
    return encrypted;
  };
}
