import type { Cancellable } from '../../base/caller.ts';
import type { KeyPrefix } from '../etcd/keys.ts';
import {
  type Change,
  type CommitResult,
  type FeedListener,
  type Past,
  type Range,
  type RangeOptions,
  type Store,
  type StoredValue,
  StoreError,
  type Write,
} from '../store.ts';
import { type ProvidersOf, UNENCRYPTED } from './configuration.ts';
import type { Provider, RemoteKeys } from './providers.ts';
import { describeSealing } from './sealing.ts';

/** Encrypts on the way into any store, and decrypts on the way out. */
export class EncryptedStore implements Store {
  readonly isShared: boolean;
  readonly peek: Store['peek'];
  readonly checkKms: (() => Promise<void>) | undefined;
  readonly #inner: Store;
  readonly #prefix: KeyPrefix;
  readonly #onClose: () => void;
  /** What each key's newest value was encrypted with. Keys whose values are plain are left out. */
  readonly #sealings = new Map<string, { readonly provider: Provider; readonly revision: number; readonly keyId?: string }>();
  /** The values whose keys a KMS plugin has not given. */
  readonly #locked = new Map<string, Buffer>();
  #isRetrying = false;
  /** The last delivery that waits for a KMS plugin, or behind one that does. */
  #backlog: Promise<void> | undefined;
  readonly #followers = new Map<FeedListener, () => void>();
  #providersOf: ProvidersOf;
  #hasMetUnreadable = false;
  /** From `reconfigure` to the next `follow` nothing is delivered, so nothing may be reported as delivered. */
  #gap: { readonly over: Promise<void>; readonly end: () => void } | undefined;

  constructor(inner: Store, providersOf: ProvidersOf, prefix: KeyPrefix, onClose: () => void, checkKms?: () => Promise<void>) {
    this.checkKms = checkKms;
    this.isShared = inner.isShared;
    const { peek } = inner;
    this.peek =
      peek &&
      ((key, revision) => {
        const { value, problem } = this.#openPast({ key, value: peek(key, revision), revision });
        if (problem) throw new StoreError('unavailable', `${key} cannot be read: ${problem}`);
        return value;
      });
    this.#inner = inner;
    this.#providersOf = providersOf;
    this.#prefix = prefix;
    this.#onClose = onClose;
  }

  /**
   * Followers who were handed an unreadable value start again, since a new key may open it. Throws if a key that is still in
   * use has gone: the cache would hide that until the next start, and meanwhile objects might be written in plain text.
   */
  reconfigure(providersOf: ProvidersOf): void {
    for (const [key, { provider }] of this.#sealings) {
      if (providersOf(key).some(({ fingerprint }) => fingerprint === provider.fingerprint)) continue;
      const sealing = describeSealing(Buffer.from(provider.prefix));
      throw new Error(
        `--encryption-provider-config lacks ${sealing}, which ${key} still needs: put it back, and rewrite the objects first`,
      );
    }
    this.#providersOf = providersOf;
    if (this.#hasMetUnreadable) this.#restartFollowers();
  }

  /** Asks again for the keys that a KMS plugin has not given. Followers start again if one has come. */
  async retryLocked(): Promise<void> {
    if (this.#locked.size === 0 || this.#isRetrying) return;
    this.#isRetrying = true;
    const locked = [...this.#locked];
    const remotesOf = (key: string): RemoteKeys[] => this.#providersOf(key).flatMap(({ remote }) => remote ?? []);
    await Promise.all(locked.flatMap(([key, value]) => remotesOf(key).map((remote) => remote.prepareToOpen(value, true))));
    this.#isRetrying = false;
    if (locked.some(([key, value]) => !remotesOf(key).some((remote) => remote.problemWith(value)))) this.#restartFollowers();
  }

  #restartFollowers(): void {
    if (this.#followers.size === 0) return;
    this.#hasMetUnreadable = false;
    this.#locked.clear();
    let end = (): void => {};
    const over = new Promise<void>((resolve) => {
      end = resolve;
    });
    this.#gap = { over, end };
    for (const [listener, stop] of [...this.#followers]) {
      stop();
      listener.onLost(new Error('The encryption keys have changed'));
    }
  }

  async commit(writes: readonly Write[], caller?: Cancellable): Promise<CommitResult> {
    const preparing =
      this.checkKms && writes.flatMap(({ key, value }) => (value && this.#writerOf(key).remote?.prepareToSeal()) ?? []);
    if (preparing?.length) await Promise.all(preparing);
    const sealed = writes.map((write) => {
      const { key, value } = write;
      return { ...write, value: value && this.#writerOf(key).seal(value, this.#prefix.toEtcd(key)) };
    });
    const result = await this.#inner.commit(sealed, caller);
    if (this.#backlog) await this.#backlog;
    if (this.#gap) await this.catchUp(caller);
    return result;
  }

  async range(prefix: string, options?: RangeOptions): Promise<Range> {
    const range = await this.#inner.range(prefix, { ...options, mayAbridge: false });
    await this.#prepareToOpen(range.values);
    return { ...range, values: range.values.map((stored) => this.#open(stored)) };
  }

  async history(prefix: string, after: number, upTo: number): Promise<Past> {
    const { changes, revision } = await this.#inner.history(prefix, after, upTo);
    await this.#prepareToOpen(changes.flatMap(({ current, previous }) => [current ?? [], previous ?? []].flat()));
    const opened = changes.map(({ current, previous, ...change }) => ({
      ...change,
      current: current && this.#openPast(current),
      previous: previous && this.#openPast(previous),
    }));
    return { changes: opened, revision };
  }

  follow(after: number, listener: FeedListener): () => void {
    let isStopped = false;
    const stopInner = this.#inner.follow(after, {
      onChanges: (changes, revision) =>
        this.#inTurn(this.#prepareToOpen(changes), () => {
          if (!isStopped)
            listener.onChanges(
              changes.map((change) => this.#open(change)),
              revision,
            );
        }),
      onLost: (error) =>
        this.#inTurn(undefined, () => {
          if (isStopped) return;
          this.#followers.delete(listener);
          listener.onLost(error);
        }),
    });
    const stop = (): void => {
      if (this.#followers.get(listener) === stop) this.#followers.delete(listener);
      isStopped = true;
      stopInner();
    };
    this.#followers.set(listener, stop);
    this.#endGap();
    return stop;
  }

  isStale(key: string): boolean {
    const [sealing, writer] = [this.#sealings.get(key), this.#writerOf(key)];
    return (sealing?.provider.prefix ?? '') !== writer.prefix || sealing?.keyId !== writer.remote?.keyId;
  }

  isConfiguredFor(key: string): boolean {
    return this.#providersOf(key) !== UNENCRYPTED;
  }

  catchUp(caller?: Cancellable): Promise<void> | undefined {
    if (this.#gap) return this.#gap.over.then(() => this.catchUp(caller));
    const again = (): Promise<void> | undefined => this.#gap && this.catchUp(caller);
    const delivered = (): Promise<void> | undefined => this.#backlog?.then(again) ?? again();
    return this.#inner.catchUp(caller)?.then(delivered) ?? this.#backlog?.then(again);
  }

  compact(revision: number): Promise<void> {
    return this.#inner.compact(revision);
  }

  sizeBytes(caller?: Cancellable): Promise<number> {
    return this.#inner.sizeBytes(caller);
  }

  checkHealth(caller?: Cancellable): Promise<void> {
    return this.#inner.checkHealth(caller);
  }

  close(): Promise<void> {
    this.#onClose();
    this.#endGap();
    return this.#inner.close();
  }

  #endGap(): void {
    this.#gap?.end();
    this.#gap = undefined;
  }

  #writerOf(key: string): Provider {
    return this.#providersOf(key)[0] as Provider;
  }

  /** Unlike `#open`, it takes no note of which keys are in use. */
  #openPast(stored: StoredValue): StoredValue {
    for (const provider of this.#providersOf(stored.key)) {
      const value = provider.open(stored.value, this.#prefix.toEtcd(stored.key));
      if (value) return { ...stored, value };
    }
    return { ...stored, value: Buffer.alloc(0), problem: '--encryption-provider-config has nothing that opens it' };
  }

  #prepareToOpen(changes: readonly Change[]): Promise<unknown> | undefined {
    if (!this.checkKms) return undefined;
    const calls = changes.flatMap(({ key, value }) =>
      value ? this.#providersOf(key).flatMap(({ remote }) => remote?.prepareToOpen(value) ?? []) : [],
    );
    return calls.length > 0 ? Promise.all(new Set(calls)) : undefined;
  }

  /** Keeps the order of deliveries, of which some must wait. */
  #inTurn(ready: Promise<unknown> | undefined, deliver: () => void): void {
    if (!ready && !this.#backlog) return void deliver();
    const turn = Promise.all([this.#backlog, ready]).then(() => {
      if (this.#backlog === turn) this.#backlog = undefined;
      deliver();
    });
    this.#backlog = turn;
  }

  #open<T extends Change>(stored: T): T {
    const { key, value, revision } = stored;
    if (!value) {
      this.#sealings.delete(key);
      this.#locked.delete(key);
      return stored;
    }
    for (const provider of this.#providersOf(key)) {
      const plain = provider.open(value, this.#prefix.toEtcd(key));
      if (!plain) continue;
      if (revision >= (this.#sealings.get(key)?.revision ?? 0)) {
        if (provider.prefix) this.#sealings.set(key, { provider, revision, keyId: provider.remote?.keyIdOf(value) });
        else this.#sealings.delete(key);
      }
      return plain === value ? stored : { ...stored, value: plain };
    }
    this.#hasMetUnreadable = true;
    const [withheld] = this.#providersOf(key).flatMap(({ remote }) => remote?.problemWith(value) ?? []);
    if (withheld) {
      this.#locked.set(key, value);
      return { ...stored, value: Buffer.alloc(0), problem: withheld };
    }
    const sealing = describeSealing(value);
    const hint = /^the (aesgcm|kms)/.test(sealing) ? ', or --etcd-prefix has changed' : '';
    const problem = `it was written with ${sealing}, and --encryption-provider-config has nothing that opens it${hint}`;
    return { ...stored, value: Buffer.alloc(0), problem };
  }
}
