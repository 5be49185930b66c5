import { setMaxListeners } from 'node:events';
import { pause } from '../../base/runtime/clock.ts';
import { readKubeconfig } from '../../config/kubeconfig.ts';
import { call, withCleanPath } from '../../http/client/call.ts';
import { Client } from '../../http/client/client.ts';
import type { Core } from '../../rest/core.ts';
import { tunnels } from '../../rest/tunnels.ts';
import { encodeEvent } from './event.ts';
import type { Backend } from './sink.ts';

const ATTEMPTS = 5;
const BACKOFF_FACTOR = 1.5;
const TIMEOUT_MS = 30_000;
const TIMEOUT_AT_SHUTDOWN_MS = 2000;

export function webhookBackend(core: Core): Backend {
  const { flags, stopping } = core;
  const endpoint = readKubeconfig('audit-webhook-config-file', flags['audit-webhook-config-file']);
  const target = { ...endpoint, url: withCleanPath(endpoint.url) };
  const client = new Client({ ...endpoint, tunnel: core.use(tunnels).controlplane });
  // Every batch that is waiting for its next attempt listens.
  setMaxListeners(0, stopping);
  /** Once a post has failed during shutdown, the rest are not tried: a dead webhook must not hold up the exit. */
  let finalFailure: Error | undefined;

  /** Gives the failure. Any may pass: a receiver behind a gateway that is being set up answers 404 or 403 for a while. */
  async function attempt(json: string): Promise<Error | undefined> {
    try {
      const signal = AbortSignal.timeout(stopping.aborted ? TIMEOUT_AT_SHUTDOWN_MS : TIMEOUT_MS);
      const { status } = await call(client, target, { json, signal, clock: stopping.aborted ? undefined : core.clock });
      return status < 300 ? undefined : new Error(`the webhook answered ${status}`);
    } catch (error) {
      return error as Error;
    }
  }

  async function write(events: readonly string[]): Promise<void> {
    if (finalFailure) throw finalFailure;
    const body = `{"kind":"EventList","apiVersion":"audit.k8s.io/v1","metadata":{},"items":[${events.join()}]}`;
    for (let tries = 1; ; tries++) {
      const failure = await attempt(body);
      if (!failure) return;
      if (stopping.aborted) finalFailure = failure;
      if (finalFailure || tries === ATTEMPTS) throw failure;
      await pause(core.clock, flags['audit-webhook-initial-backoff'] * BACKOFF_FACTOR ** (tries - 1), stopping);
    }
  }

  return { encode: encodeEvent, write, close: () => client.close() };
}
