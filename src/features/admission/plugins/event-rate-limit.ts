// Limits how fast core Events are written, with a token bucket for the server, or for each namespace, user or subject.

import { createHash } from 'node:crypto';
import { ApiError } from '../../../base/errors.ts';
import type { Clock } from '../../../base/runtime/clock.ts';
import { ExpiringMap } from '../../../base/runtime/expiring-map.ts';
import { listOf, needed, record, type TypeOf, wholeNumber, word } from '../../../config/shape.ts';
import type { Event } from '../../../model/schema/types/core-v1.ts';
import type { AdmissionPlugin, AdmissionRequest } from '../../../rest/admission.ts';
import type { Core } from '../../../rest/core.ts';
import { lenientPluginSettings, missingSettings } from '../settings.ts';

const NAME = 'EventRateLimit';
const DEFAULT_BUCKETS = 4096;

const limit = record({
  type: needed(word('Server', 'Namespace', 'User', 'SourceAndObject')),
  qps: needed(wholeNumber(1)),
  burst: needed(wholeNumber(1)),
  cacheSize: wholeNumber(0),
});
const configuration = record({
  apiVersion: needed(word('eventratelimit.admission.k8s.io/v1alpha1')),
  kind: needed(word('Configuration')),
  limits: listOf(limit),
});

type Limit = NonNullable<TypeOf<typeof limit>>;

const BUCKET_NAMES: Record<Limit['type'], (request: AdmissionRequest) => string> = {
  Server: () => '',
  Namespace: ({ namespace }) => namespace,
  User: ({ caller }) => caller.user.name,
  SourceAndObject({ object }) {
    const { source, involvedObject: about } = object as Event;
    const parts = [source?.component, source?.host, about.kind, about.namespace, about.name, about.uid, about.apiVersion];
    // These can be of any length, and the name is kept.
    return createHash('sha256').update(JSON.stringify(parts)).digest('base64');
  },
};

/** The returned function takes a token, and says whether there was one. */
function buckets({ type, qps, burst, cacheSize }: Limit, clock: Clock): (request: AdmissionRequest) => boolean {
  const levels = new ExpiringMap<{ tokens: number; at: number }>(clock, cacheSize || DEFAULT_BUCKETS);
  return (request) => {
    const name = BUCKET_NAMES[type](request);
    const now = clock.now();
    const { tokens: left, at } = levels.get(name) ?? { tokens: burst, at: now };
    const tokens = Math.min(burst, left + (Math.max(0, now - at) * qps) / 1000);
    levels.set(name, { tokens: tokens >= 1 ? tokens - 1 : tokens, at: now }, Number.POSITIVE_INFINITY);
    return tokens >= 1;
  };
}

export async function eventRateLimit(core: Core): Promise<AdmissionPlugin> {
  const { limits = [] } = (await lenientPluginSettings(core, NAME, configuration)) ?? {};
  if (limits.length === 0) throw missingSettings(NAME, 'at least one entry in limits');
  const takers = limits.map((one) => ({ type: one.type, take: buckets(one, core.clock) }));
  return {
    resources: ['events'],
    validate(request) {
      if (!request.object || request.isDryRun) return;
      // An Event that one limit refuses still counts against the others.
      const reached = takers.filter(({ take }) => !take(request)).map(({ type }) => type);
      if (reached.length > 0)
        throw new ApiError(429, 'TooManyRequests', `limit reached on type ${reached.join(', ')} for Events`);
    },
  };
}
