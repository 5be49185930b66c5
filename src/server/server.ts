// Starts and stops one server.

import { setTimeout as sleep } from 'node:timers/promises';
import { ConfigurationError, messageOf, stackOf } from '../base/errors.ts';
import type { Logger } from '../base/log/logger.ts';
import type { Clock } from '../base/runtime/clock.ts';
import { hostAndPort } from '../base/url.ts';
import { type Flags, flagNotes } from '../config/flags.ts';
import { renewSelfSigned } from '../config/pki/self-signed.ts';
import { loadTls } from '../config/tls.ts';
import { reportCertificates } from '../features/observe/certificates.ts';
import type { Exchange, Filter } from '../http/exchange.ts';
import { Listener } from '../http/listener.ts';
import type { Core } from '../rest/core.ts';
import { reportUnreadable } from '../rest/readability.ts';
import { tunnels } from '../rest/tunnels.ts';
import { openStores, type Stores } from '../storage/open.ts';
import { boundHost } from './addresses.ts';
import { startFeatures } from './features.ts';
import { Pipeline } from './pipeline.ts';
import { ServerCore } from './server-core.ts';
import { systemCaveat } from './systems.ts';

const DEFAULT_MAX_STREAMS = 1000;
/** How long clients get to take the ends of their watches, and close, at shutdown. */
const PARTING_MS = 1000;

export interface Setup {
  readonly flags: Flags;
  readonly log: Logger;
  readonly clock: Clock;
  /** In place of those that the flags name. */
  readonly stores?: Stores;
  /** Meets each request once it has been authorized. */
  readonly lastFilter?: Filter;
}

export interface RunningServer {
  readonly url: string;
  readonly core: Core;
  stop(): Promise<void>;
}

async function bind(core: ServerCore, onExchange: (exchange: Exchange) => void): Promise<Listener> {
  const { flags, log, clock } = core;
  const tls = await loadTls(flags, log, clock);
  core.onStop(tls.stop);
  const maxStreams = flags['http2-max-streams-per-connection'] || DEFAULT_MAX_STREAMS;
  const listener = new Listener({
    tls: tls.options,
    servesHttp2: !flags['disable-http2-serving'],
    maxStreams,
    clock,
    onExchange,
    onFault: (error) => log.error('Serving a connection failed unexpectedly', { err: stackOf(error) }),
  });
  tls.onChange((options) => listener.updateTls(options));
  try {
    core.advertised.port = await listener.bind(flags['secure-port'], boundHost(flags), flags['permit-port-sharing']);
  } catch (error) {
    const where = hostAndPort(flags['bind-address'], flags['secure-port']);
    const isBusy = (error as NodeJS.ErrnoException).code === 'EADDRINUSE';
    throw new ConfigurationError(
      `cannot listen on ${where}: ${isBusy ? 'address already in use; choose another --secure-port' : messageOf(error)}`,
    );
  }
  core.onStop(() => listener.close());
  return listener;
}

async function shutDown(core: ServerCore, listener: Listener, pipeline: Pipeline): Promise<void> {
  const { flags, catalog, clock } = core;
  core.beginStopping();
  const delayMs = flags['shutdown-delay-duration'];
  if (delayMs > 0) await new Promise<void>((resolve) => clock.after(delayMs, resolve));
  if (flags['shutdown-send-retry-after']) {
    pipeline.isTurningAway = true;
    await pipeline.idle();
  }
  const drained = listener.drain();
  await pipeline.idle();
  for (const resource of catalog.resources()) {
    // After the restart, the less history that a watch has to read, the better.
    resource.watchers.bookmark();
    resource.retire();
  }
  const sweeping = setInterval(() => listener.closeIdleConnections(), 10);
  await Promise.race([drained, sleep(PARTING_MS, undefined, { ref: false })]);
  clearInterval(sweeping);
  await core.release();
}

/** Resolves when the server is ready. When it rejects, nothing is left open. */
export async function runServer({ flags, log, clock, stores, lastFilter }: Setup): Promise<RunningServer> {
  const core = new ServerCore(flags, log, clock);
  try {
    for (const note of flagNotes(flags)) log.warn(note);
    const caveat = systemCaveat();
    if (caveat) log.warn(caveat);
    if (flags['egress-selector-config-file'])
      Object.assign(core.use(tunnels), (await import('../http/egress/configuration.ts')).readTunnels(flags));
    const startSnapshots = flags['snapshot-dir'] ? (await import('./snapshots.ts')).prepareSnapshots(core) : undefined;
    // The port comes first: features publish it, and a busy one should stop the start before anything is written.
    const listener = await bind(core, (exchange) => pipeline.serve(exchange));
    await core.open(stores ?? (await openStores(flags, { clock, log })));
    const pipeline = new Pipeline(core, (await startFeatures(core, core.recordCluster)).concat(lastFilter ?? []));
    reportUnreadable(core);
    reportCertificates(core);
    if (!flags['tls-cert-file']) core.onStop(renewSelfSigned(flags, log, clock));
    startSnapshots?.();
    log.info(`Serving securely on ${listener.accept()}`);

    let stopped: Promise<void> | undefined;
    const stop = (): Promise<void> => {
      stopped ??= shutDown(core, listener, pipeline);
      return stopped;
    };
    return { url: `https://${hostAndPort(boundHost(flags) ?? '127.0.0.1', core.advertised.port)}`, core, stop };
  } catch (error) {
    core.beginStopping();
    await core.release();
    throw error;
  }
}
