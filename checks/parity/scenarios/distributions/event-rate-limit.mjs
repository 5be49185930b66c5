// EventRateLimit with a limit for each namespace and a tighter one for each source and object.
import { setTimeout as sleep } from 'node:timers/promises';
import { given, outcome, within } from '../kinds/_objects.mjs';
import { ALL, event, limitedBy, posting, recordBurst } from './_events.mjs';
import { admission, annotated } from './_setup.mjs';

export const flags = ({ dir }) =>
  admission(dir, {
    EventRateLimit: limitedBy({ type: 'Namespace', burst: 8, cacheSize: 100 }, { type: 'SourceAndObject', burst: 3 }),
  });

const varied = (t) => (index) => event(t, `pod-${index}`);

export default {
  async 'each namespace has its own allowance'(t) {
    for (const inside of [t, await annotated(t)]) await recordBurst(t, 8, posting(inside, varied(inside)));
  },

  'Events from one source about one object share a smaller one': (t) =>
    recordBurst(
      t,
      3,
      posting(t, () => event(t, 'web')),
    ),
  'another source counts apart': (t) =>
    recordBurst(
      t,
      8,
      posting(t, (index) => event(t, 'web', `source-${index}`)),
    ),

  async 'a dry run is not limited, and uses nothing up'(t) {
    await recordBurst(t, ALL, posting(t, varied(t), '?dryRun=All'));
    await recordBurst(t, 8, posting(t, varied(t)));
  },

  'other kinds are not limited': (t) =>
    recordBurst(t, ALL, (index) => t.quietly.post(within(t, 'configmaps'), { metadata: { name: `c-${index}` } })),

  async 'Events of events.k8s.io are not limited'(t) {
    const modern = (index) => ({
      metadata: { name: `e-${index}` },
      eventTime: '2020-01-02T03:04:05.000000Z',
      type: 'Normal',
      reason: 'Seen',
      action: 'Look',
      reportingController: 'example.com/tester',
      reportingInstance: 'one',
      regarding: { kind: 'Pod', namespace: t.ns, name: `pod-${index}` },
    });
    await recordBurst(t, ALL, (index) => t.quietly.post(within(t, 'events', 'events.k8s.io/v1'), modern(index)));
  },

  async 'the allowance comes back with time'(t) {
    await recordBurst(t, 8, posting(t, varied(t)));
    await sleep(2100);
    await t.post(within(t, 'events'), event(t, 'late'), outcome);
  },

  async 'an update counts too'(t) {
    const path = await given(t, within(t, 'events'), { ...event(t, 'web'), metadata: { name: 'one' } });
    const statuses = new Set();
    for (let count = 2; count < 22; count++) statuses.add((await t.quietly.patch(path, 'merge', { count })).status);
    t.record('the statuses', [...statuses]);
  },
};
