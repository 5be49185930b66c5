// Sends bursts of Events to a server with EventRateLimit. Every limit refills by one a second, so a count is judged against the time it took.
import { within } from '../kinds/_objects.mjs';

const BURST = 25;

export const limitedBy = (...limits) => ({
  configuration: {
    apiVersion: 'eventratelimit.admission.k8s.io/v1alpha1',
    kind: 'Configuration',
    limits: limits.map((limit) => ({ qps: 1, ...limit })),
  },
});

export const event = (t, about, component = 'tester') => ({
  metadata: { generateName: 'e-' },
  source: { component },
  involvedObject: { kind: 'Pod', namespace: t.ns, name: about },
});

/** Sends `send(index)` many times at once, and records whether `allowed` of them got through, and how the rest were refused. */
export async function recordBurst(t, allowed, send) {
  const began = Date.now();
  const replies = await Promise.all(Array.from({ length: BURST }, (_, index) => send(index)));
  const refills = Math.ceil((Date.now() - began) / 1000);
  const passed = replies.filter(({ status }) => status < 300).length;
  const refusal = replies.find(({ status }) => status >= 300);
  t.record('the burst', {
    passed: refusal && passed >= allowed && passed <= allowed + refills ? `${allowed}, or a refill more` : passed,
    refusal: refusal && { status: refusal.status, retryAfter: refusal.headers['retry-after'], body: refusal.body },
  });
}

export const ALL = BURST;
export const posting =
  (t, make, query = '') =>
  (index) =>
    t.quietly.post(within(t, 'events') + query, make(index));
