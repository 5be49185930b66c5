// The `kube-apiserver` of the folder: the drop-in server, with its objects in memory unless it is given a real etcd.
import { join } from 'node:path';
import { ConfigurationError, messageOf } from '../../../base/errors.ts';
import { systemClock } from '../../../base/runtime/clock.ts';
import { readTextFile } from '../../../config/files.ts';
import { checkRequired, type Flags, resolveFlags, serverFlags } from '../../../config/flags.ts';
import { startControllers } from '../../../features/controllers/index.ts';
import type { Core } from '../../../rest/core.ts';
import { queuesSettled } from '../../../rest/reconciling/queue.ts';
import { ROOT } from '../../../storage/cache/cache.ts';
import { createMemoryStore } from '../../../storage/memory.ts';
import type { StoreContext, Stores } from '../../../storage/open.ts';
import { runServer } from '../../server.ts';
import { parseArguments } from '../arguments.ts';
import { runUntilSignalled } from '../lifetime.ts';
import { commandLogger } from '../source-names.ts';
import { findKeeper, type Keeper } from './keeper.ts';
import type { Options } from './options.ts';
import { endWithParent } from './orphan.ts';

async function storesInMemory(flags: Flags, context: StoreContext, keeper: Keeper): Promise<Stores> {
  if (flags['etcd-servers-overrides'].length > 0)
    throw new ConfigurationError('--etcd-servers-overrides needs a real etcd: name one in TEST_ASSET_ETCD');
  const store = createMemoryStore({
    ...context,
    compactionIntervalMs: flags['etcd-compaction-interval'],
    initial: keeper.contents,
  });
  const close = store.close.bind(store);
  store.close = async () => {
    await keeper
      .keep(await store.range(ROOT, { withExpiry: true }))
      .catch((error) => context.log.warn('The objects cannot be kept for a restart', { err: messageOf(error) }));
    await close();
  };
  if (!flags['encryption-provider-config']) return { main: store, overrides: new Map() };
  const { loadEncryption } = await import('../../../storage/encryption/index.ts');
  return { main: loadEncryption(flags, context)(store), overrides: new Map() };
}

async function startCluster(core: Core, { controllers, nodes }: Options): Promise<void> {
  if (controllers.length > 0) {
    // envtest keeps its authority to itself. A client can trust the serving certificate instead.
    const certificate = core.flags['tls-cert-file'] || join(core.flags['cert-dir'], 'apiserver.crt');
    await startControllers(core, controllers, readTextFile('tls-cert-file', certificate));
  }
  if (nodes === undefined) return;
  await (await import('../../../features/simulation/index.ts')).startSimulation(core, { nodes, controllers });
  await queuesSettled(core);
}

async function serve(given: Partial<Flags>, options: Options, keeper: Keeper | undefined): Promise<void> {
  const flags = resolveFlags({ ...(options.release && { 'emulated-version': [options.release] }), ...given });
  checkRequired(flags);
  const context = { log: commandLogger(flags), clock: systemClock };
  await runUntilSignalled(context.log, async () => {
    let begin = (): void => {};
    const begun = new Promise<void>((resolve) => {
      begin = resolve;
    });
    const server = await runServer({
      ...context,
      flags,
      stores: keeper && (await storesInMemory(flags, context, keeper)),
      // envtest begins the tests once this is answered, and they should find the nodes there.
      lastFilter: ({ path }) => (path === '/healthz' ? begun : undefined),
    });
    await startCluster(server.core, options);
    begin();
    return server;
  });
}

export async function serveAsApiServer(parent: number, options: Options, args: readonly string[]): Promise<void> {
  if (args.some((argument) => /^--insecure-port=[1-9]/.test(argument))) {
    throw new ConfigurationError(
      'there is no --insecure-port, as in Kubernetes since 1.20: use controller-runtime 0.9 or later, without InsecureServing',
    );
  }
  const { given, operands } = parseArguments(serverFlags, args) as { given: Partial<Flags>; operands: string[] };
  const stray = operands.find(Boolean);
  if (stray) throw new ConfigurationError(`${JSON.stringify(stray)} is no flag`);
  endWithParent(parent, given['cert-dir'] ?? '');
  await serve(given, options, await findKeeper(given['etcd-servers'] ?? []));
}

/** For the plain command, when TEST_ASSET_KUBE_APISERVER names it. Tells whether it was given the folder's `etcd`, and serves. */
export async function serveBesideKeeper(given: Partial<Flags>): Promise<boolean> {
  const parent = process.ppid;
  const keeper = await findKeeper(given['etcd-servers'] ?? []);
  if (!keeper) return false;
  endWithParent(parent, given['cert-dir'] ?? '');
  await serve(given, keeper.options, keeper);
  return true;
}
