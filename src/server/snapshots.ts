// Scheduled snapshots. An old one is removed only after a new one has been written and read back.

import { accessSync, constants, existsSync, mkdirSync, readdirSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { ConfigurationError, messageOf } from '../base/errors.ts';
import { metrics } from '../base/metrics.ts';
import { pause } from '../base/runtime/clock.ts';
import { fileError } from '../config/files.ts';
import type { Flags } from '../config/flags.ts';
import type { ApiObject } from '../model/object.ts';
import type { Core } from '../rest/core.ts';
import { tunnels } from '../rest/tunnels.ts';
import { STORE_FILE } from '../storage/embedded/format.ts';
import { copyingLayout } from '../storage/etcd/layout.ts';
import { etcdSource } from '../storage/transfer/etcd.ts';
import { folderSource, untilNotOvertaken } from '../storage/transfer/folder.ts';
import { snapshotSource, snapshotTarget } from '../storage/transfer/snapshot-file.ts';
import { nowhere, type Source, transfer } from '../storage/transfer/transfer.ts';

/** The longest wait between two looks at the date, and after a failure. */
const CHECK_MS = 60_000;
/** A part that is this old belongs to no server that is still writing it. */
const ABANDONED_MS = 3_600_000;
const NAME = /^pinnace-(\w+)-(\d{4}-\d\d-\d\dT\d\d)(\d\d)(\d\d\.\d{3}Z)\.snapshot(\.\w+\.partial)?$/;

interface Saved {
  readonly path: string;
  readonly savedAt: number;
  readonly isPartial: boolean;
}

class Snapshots {
  readonly #core: Core;
  readonly #folder: string;
  #lastGoodAt: number | undefined;
  #failures = 0;

  constructor(core: Core) {
    this.#core = core;
    this.#folder = core.flags['snapshot-dir'];
    const registry = core.use(metrics);
    registry.onScrape(() => {
      const age = registry.gauge('pinnace_snapshot_age_seconds', 'The age of the last good scheduled snapshot.');
      // With none, the age is that of the epoch, so that an alert on it fires.
      age.with().set(Math.max(0, core.clock.now() - (this.#lastGoodAt ?? 0)) / 1000);
      registry.counter('pinnace_snapshot_failures_total', 'Scheduled snapshots that failed.').with().set(this.#failures);
    });
  }

  /** It outlasts restores and moves. A server that comes up on the wrong store has another, and so removes no snapshot of value. */
  get #cluster(): string {
    const uid = this.#core.objects.view<ApiObject>('namespaces').get('', 'kube-system')?.metadata.uid;
    if (!uid) throw new Error('the store holds no cluster');
    return uid.replace(/\W/g, '').slice(0, 8);
  }

  /** This cluster's, the newest first. */
  async #list(): Promise<Saved[]> {
    const cluster = this.#cluster;
    return (await readdir(this.#folder))
      .sort()
      .reverse()
      .flatMap((name) => {
        const [, owner, hour, minute, second, partial] = NAME.exec(name) ?? [];
        const savedAt = Date.parse(`${hour}:${minute}:${second}`);
        return owner === cluster ? { path: join(this.#folder, name), savedAt, isPartial: Boolean(partial) } : [];
      });
  }

  async #readBack(path: string): Promise<void> {
    await transfer(snapshotSource(path, 0), nowhere, { signal: this.#core.stopping });
  }

  async #findLastGood(): Promise<void> {
    for (const { path, savedAt, isPartial } of await this.#list()) {
      if (isPartial || savedAt > this.#core.clock.now()) continue;
      try {
        await this.#readBack(path);
        this.#lastGoodAt = savedAt;
        return;
      } catch (error) {
        this.#core.stopping.throwIfAborted();
        this.#core.log.error('A snapshot is damaged', { err: messageOf(error) });
      }
    }
  }

  #openSource(): Source | Promise<Source> {
    const { flags, log, clock } = this.#core;
    const tunnel = this.#core.use(tunnels).etcd;
    return flags['data-dir'] ? folderSource(flags['data-dir'], log) : etcdSource(copyingLayout(flags, { clock, log, tunnel }));
  }

  async #save(): Promise<void> {
    const { flags, clock, log, stopping: signal } = this.#core;
    const now = clock.now();
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    const earlier = await this.#list();
    for (const { path, savedAt, isPartial } of earlier)
      if (isPartial && now - savedAt > ABANDONED_MS) await rm(path, { force: true });
    const path = join(this.#folder, `pinnace-${this.#cluster}-${new Date(now).toISOString().replaceAll(':', '')}.snapshot`);
    const { keys, revision } = await untilNotOvertaken(async () =>
      transfer(await this.#openSource(), (at) => snapshotTarget(path, at, now), { signal }),
    );
    try {
      await this.#readBack(path);
    } catch (error) {
      if (!signal.aborted) await rm(path, { force: true });
      throw error;
    }
    const surplus = earlier.filter(({ isPartial }) => !isPartial).slice(flags['snapshot-keep'] - 1);
    this.#lastGoodAt = now;
    for (const old of surplus) await rm(old.path, { force: true });
    log.info('Saved a snapshot', { file: path, keys, revision });
  }

  /** Until the server stops. A restart does not put the next snapshot off, nor bring it forward. */
  async run(): Promise<void> {
    const { flags, clock, log, stopping } = this.#core;
    const intervalMs = flags['snapshot-interval'];
    // What keeps the folder from being read keeps a snapshot from being saved, which is reported.
    await this.#findLastGood().catch(() => {});
    while (!stopping.aborted) {
      const age = clock.now() - (this.#lastGoodAt ?? Number.NEGATIVE_INFINITY);
      try {
        if (age < 0 || age >= intervalMs) await this.#save();
        else await pause(clock, Math.min(intervalMs - age, CHECK_MS), stopping);
      } catch (error) {
        if (stopping.aborted) return;
        this.#failures++;
        log.error('A scheduled snapshot failed, and will be tried again', { folder: this.#folder, err: messageOf(error) });
        await pause(clock, Math.min(intervalMs, CHECK_MS), stopping);
      }
    }
  }
}

/** A data folder that is lost as a whole, as when its disk is not mounted, looks like a new one. Its snapshots know better. */
function refuseLostFolder({ 'data-dir': data, 'snapshot-dir': folder }: Flags): void {
  if (!data || existsSync(join(data, STORE_FILE))) return;
  const saved = readdirSync(folder).filter((name) => NAME.test(name) && name.endsWith('.snapshot'));
  if (saved.length === 0) return;
  throw new ConfigurationError(
    `--data-dir: ${data} holds no store, yet --snapshot-dir holds snapshots of a cluster. Put the store back, or run ` +
      `"pinnace snapshot restore ${join(folder, saved.sort().at(-1) as string)} --data-dir ${data}". To begin an empty cluster, ` +
      'move the snapshots away',
  );
}

/** Checks the flags now. The returned function begins the schedule, once the cluster exists. */
export function prepareSnapshots(core: Core): () => void {
  const { flags } = core;
  if (!flags['data-dir'] && flags['etcd-servers'].length === 0) {
    throw new ConfigurationError('--snapshot-dir needs --data-dir or --etcd-servers');
  }
  try {
    mkdirSync(flags['snapshot-dir'], { recursive: true, mode: 0o700 });
    accessSync(flags['snapshot-dir'], constants.W_OK);
  } catch (error) {
    throw fileError('snapshot-dir', flags['snapshot-dir'], error);
  }
  refuseLostFolder(flags);
  return () => {
    const running = new Snapshots(core).run();
    core.onStop(() => running);
  };
}
