// What the commands that copy a store share: their flags, their progress, and how they end.
import { ConfigurationError, messageOf } from '../../../base/errors.ts';
import { silentLogger } from '../../../base/log/logger.ts';
import { systemClock } from '../../../base/runtime/clock.ts';
import { storage } from '../../../config/flags/storage.ts';
import { type Flags, resolveFlags } from '../../../config/flags.ts';
import { copyingLayout, type EtcdLayout } from '../../../storage/etcd/layout.ts';
import type { StoreContext } from '../../../storage/open.ts';
import { untilNotOvertaken } from '../../../storage/transfer/folder.ts';
import { type Progress, type Source, type Target, transfer } from '../../../storage/transfer/transfer.ts';
import { ProgressLine } from '../progress.ts';

export const storeFlags = {
  'data-dir': { ...storage['data-dir'], help: 'The folder of the embedded store.' },
  'etcd-servers': storage['etcd-servers'],
  'etcd-servers-overrides': storage['etcd-servers-overrides'],
  'etcd-prefix': storage['etcd-prefix'],
  'etcd-cafile': storage['etcd-cafile'],
  'etcd-certfile': storage['etcd-certfile'],
  'etcd-keyfile': storage['etcd-keyfile'],
};

const progressLine = new ProgressLine();

function warn(message: string): void {
  progressLine.erase();
  console.error(message);
}

export const context: StoreContext = { clock: systemClock, log: { ...silentLogger, warn } };

export const etcdOf = (given: Partial<Flags>): EtcdLayout =>
  copyingLayout(resolveFlags({ ...given, 'data-dir': undefined }), context);

const SIGNALS = ['SIGINT', 'SIGTERM'] as const;

const describe = ({ keys, bytes }: Progress): string => `${keys} keys (${(bytes / 2 ** 20).toFixed(1)} MiB)`;

const keysNeeded = ({ sealings }: Progress): string =>
  sealings.size === 0 ? '' : `\nReading it needs an --encryption-provider-config with ${[...sealings].sort().join(' and ')}`;

export const describeContents = (contents: Progress): string => describe(contents) + keysNeeded(contents);

function showProgress(progress: Progress, share: number | undefined): void {
  progressLine.show(`Copied ${describe(progress)}${share === undefined ? ' so far' : `, ${Math.floor(share * 100)}%`}`);
}

/** Reports as it goes. An interrupt lets the target undo its work, and a second one ends the process at once. */
export async function copyStore(
  done: string,
  openSource: () => Source | Promise<Source>,
  openTarget: (revision: number) => Promise<Target>,
): Promise<void> {
  const interruption = new AbortController();
  const interrupt = (): void => interruption.abort(new Error('interrupted; nothing was changed'));
  for (const name of SIGNALS) process.once(name, interrupt);
  try {
    const result = await untilNotOvertaken(async () =>
      transfer(await openSource(), openTarget, { signal: interruption.signal, onProgress: showProgress }),
    ).finally(() => progressLine.erase());
    console.log(`${done}: ${describe(result)}, at revision ${result.revision}${keysNeeded(result)}`);
  } catch (error) {
    throw new ConfigurationError(messageOf(error));
  } finally {
    for (const name of SIGNALS) process.off(name, interrupt);
  }
}
