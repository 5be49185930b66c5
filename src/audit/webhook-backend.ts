import { readKubeconfig } from '../config/kubeconfig.ts';
import { EndpointClient } from '../http/endpoint-client.ts';
import { pause } from '../runtime/clock.ts';
import type { Core } from '../server/core.ts';
import { encodeEvent } from './event.ts';
import type { Backend } from './sink.ts';

const ATTEMPTS = 5;
const BACKOFF_FACTOR = 1.5;
const TIMEOUT_MS = 30_000;
const TIMEOUT_AT_SHUTDOWN_MS = 2000;

export function webhookBackend(core: Core): Backend {
  const { flags, stopping } = core;
  const client = new EndpointClient(readKubeconfig('audit-webhook-config-file', flags['audit-webhook-config-file']));
  /** Once a post has failed during shutdown, the rest are not tried: a dead webhook must not hold up the exit. */
  let finalFailure: Error | undefined;

  async function attempt(body: string): Promise<{ error: Error; mayPass: boolean } | undefined> {
    try {
      const { status } = await client.post(body, AbortSignal.timeout(stopping.aborted ? TIMEOUT_AT_SHUTDOWN_MS : TIMEOUT_MS));
      return status < 300
        ? undefined
        : { error: new Error(`the webhook answered ${status}`), mayPass: status >= 500 || status === 429 };
    } catch (error) {
      return { error: error as Error, mayPass: true };
    }
  }

  async function write(events: readonly string[]): Promise<void> {
    if (finalFailure) throw finalFailure;
    const body = `{"kind":"EventList","apiVersion":"audit.k8s.io/v1","metadata":{},"items":[${events.join()}]}`;
    for (let tries = 1; ; tries++) {
      const failure = await attempt(body);
      if (!failure) return;
      if (stopping.aborted) finalFailure = failure.error;
      if (finalFailure || !failure.mayPass || tries === ATTEMPTS) throw failure.error;
      await pause(core.clock, flags['audit-webhook-initial-backoff'] * BACKOFF_FACTOR ** (tries - 1), stopping);
    }
  }

  return { encode: encodeEvent, write, close: () => client.close() };
}
