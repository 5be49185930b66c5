// Assembles a library server: the real one, with a test's powers wrapped around it.

import { setImmediate as nextTask } from 'node:timers/promises';
import { ConfigurationError } from '../../base/errors.ts';
import { type Logger, silentLogger } from '../../base/log/logger.ts';
import { nextTurn } from '../../base/runtime/scheduler.ts';
import type { Flags } from '../../config/flags.ts';
import { createLogger } from '../../config/logging.ts';
import { startControllers } from '../../features/controllers/index.ts';
import type { Simulation } from '../../features/simulation/index.ts';
import type { Core } from '../../rest/core.ts';
import { queuesSettled } from '../../rest/reconciling/queue.ts';
import { ROOT } from '../../storage/cache/cache.ts';
import { type RunningServer, runServer } from '../server.ts';
import { systemCaveat } from '../systems.ts';
import { aDuration, aName, asList, oneOrMany } from './checks.ts';
import { MovableClock } from './clock.ts';
import { type Credentials, credentials as ownCredentials } from './credentials.ts';
import { faultsOf } from './faults/index.ts';
import { Injector } from './faults/injector.ts';
import { Identities } from './identities.ts';
import { loadManifests } from './manifests/load.ts';
import { readManifests } from './manifests/read.ts';
import { checkOptions, enabledControllers, parseFlags } from './options.ts';
import { addPlugins } from './plugins.ts';
import { keepSeed, seedFor } from './seeds.ts';
import { controlsOf } from './simulation.ts';
import { inheriting, savedIn, snapshotOf } from './snapshot.ts';
import { storageFlagIn, storesFor, withStalls } from './stores.ts';
import type { Server, ServerOptions } from './types.ts';
import { routeWebhooks } from './webhooks.ts';

function withReleaseAsFlag({ release, ...options }: ServerOptions): ServerOptions {
  if (release === undefined) return options;
  if (options.flags?.['emulated-version'])
    throw new ConfigurationError('give options.release or the flag emulated-version, not both');
  return { ...options, flags: { ...options.flags, 'emulated-version': release } };
}

function loggerFor(flags: Flags, log: ServerOptions['log']): Logger {
  const output = { write: (line: string) => log?.(line.trimEnd()) };
  return log ? createLogger(flags, { stdout: output, stderr: output }) : silentLogger;
}

let hasWarned = false;

/** A server says this in its log, which few tests read. */
function warnOfSystem({ log }: ServerOptions): void {
  const caveat = systemCaveat();
  if (!caveat || log || hasWarned) return;
  hasWarned = true;
  process.emitWarning(caveat);
}

/** The server's own housekeeping is in no queue, but on the memory store it is done within a turn of the event loop. */
async function settled(core: Core): Promise<void> {
  await nextTask();
  await nextTurn();
  await queuesSettled(core);
}

function handleOf(
  { url, core, stop: stopCore }: RunningServer,
  clock: MovableClock,
  injector: Injector,
  options: ServerOptions,
  credentials: Credentials,
  simulation: () => Simulation | undefined,
): Server {
  const identities = new Identities(url, credentials.rootCa);
  const admin = identities.of(credentials.admin);

  async function stop(): Promise<void> {
    injector.clear();
    await stopCore();
    clock.stop();
    identities.close();
    // A handle that is closed goes only at the end of a turn of the event loop.
    await nextTask();
    await nextTask();
  }

  return {
    url,
    tls: admin.tls,
    get kubeconfig() {
      return admin.kubeconfig;
    },
    get kubeconfigPath() {
      return admin.kubeconfigPath;
    },
    faults: faultsOf(core, injector),
    ...controlsOf(simulation, () => settled(core)),
    clock: {
      now: () => new Date(clock.now()),
      async advance(milliseconds) {
        aDuration(milliseconds, 'the argument of clock.advance');
        // A simulated cluster gets each of its moments on the way, such as every run of a CronJob.
        if (simulation()) await settled(core);
        let left = Math.round(milliseconds);
        do {
          const untilDue = (simulation()?.world.nextDue ?? Number.POSITIVE_INFINITY) - clock.now();
          const step = Math.min(left, Math.max(Math.ceil(untilDue), 1));
          clock.advance(step);
          left -= step;
          await settled(core);
        } while (left > 0);
      },
    },
    as(user, groups = []) {
      aName(user, 'the user');
      oneOrMany(aName)(groups, 'groups');
      return identities.of(credentials.issue({ commonName: user, organizations: asList(groups) }));
    },
    settled: () => settled(core),
    async snapshot() {
      if (core.stopping.aborted) throw new Error('The server has stopped, so there is nothing to take a snapshot of');
      await settled(core);
      const contents = await core.cache.store.range(ROOT, { withExpiry: true });
      return snapshotOf({ contents, clockOffsetMs: clock.offsetMs, options, credentials, rules: simulation()?.behaviours.rules });
    },
    stop,
    [Symbol.asyncDispose]: stop,
  };
}

export async function start(given: ServerOptions): Promise<Server> {
  checkOptions(given, 'options');
  const snapshot = await savedIn(given);
  const credentials = snapshot?.credentials ?? ownCredentials();
  const options = inheriting(withReleaseAsFlag(given), snapshot?.options);
  const controllers = enabledControllers(options.controllers);
  const flags = credentials.flagsWith(parseFlags(options.flags));
  const manifests = [...(await readManifests('crds', options.crds)), ...(await readManifests('manifests', options.manifests))];

  const clock = new MovableClock(snapshot?.clockOffsetMs ?? 0);
  const log = loggerFor(flags, options.log);
  warnOfSystem(options);
  const injector = new Injector(clock);
  const settings = JSON.stringify([options.flags, controllers]);
  const initial = snapshot?.contents ?? seedFor(settings);
  const stores = withStalls(await storesFor(flags, { clock, log }, initial), injector);
  const running = await runServer({ flags, log, clock, stores, lastFilter: injector.filter }).catch(async (error) => {
    // A server that could not take its port has not taken over the stores.
    await Promise.all([stores.main, ...stores.overrides.values()].map((store) => store.close()));
    throw error;
  });
  let simulation: Simulation | undefined;
  const server = handleOf(running, clock, injector, options, credentials, () => simulation);
  try {
    const { core } = running;
    routeWebhooks(core, asList(options.webhooks));
    await startControllers(core, controllers, credentials.rootCa);
    if (!initial && !storageFlagIn(flags) && !flags['secure-port']) await keepSeed(settings, core);
    addPlugins(core, options.admission);
    if (options.nodes !== undefined) {
      const { startSimulation } = await import('../../features/simulation/index.ts');
      simulation = await startSimulation(core, { nodes: options.nodes, controllers, rules: snapshot?.rules });
    }
    await loadManifests(core, manifests);
    if (simulation) await settled(core);
    return server;
  } catch (error) {
    await server.stop();
    throw error;
  }
}
