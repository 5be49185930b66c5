// LeaseCandidates, the fields that their gate adds to a Lease, and the elections that the server holds.
import variant from '../kinds/_variant.mjs';
import { sweepFlags, sweepGated } from './_sweep.mjs';

export { concurrency, sharedNamespace } from '../kinds/_sweep.mjs';
export { release } from './_gates.mjs';
export const flags = sweepFlags({ on: 'CoordinatedLeaderElection', apis: 'coordination.k8s.io/v1beta1' });

const OLDEST = 'OldestEmulationVersion';
const LATE = '2999-01-01T00:00:00.000000Z';

// The server takes no part in an election whose strategy is another's, so these samples stay as they are.
const kinds = [
  {
    apiVersion: 'coordination.k8s.io/v1beta1',
    kind: 'LeaseCandidate',
    resource: 'leasecandidates',
    samples: {
      minimal: { spec: { leaseName: 'one', binaryVersion: '1.34.0', strategy: 'example.com/mine', renewTime: LATE } },
      rich: {
        spec: {
          leaseName: 'two',
          binaryVersion: '1.34.1',
          emulationVersion: '1.33.0',
          strategy: 'example.com/mine',
          renewTime: LATE,
        },
      },
    },
    tries: {
      'spec.strategy': [OLDEST, 'Newest', 'a/b/c'],
      'spec.emulationVersion': ['1.35.0', '1.34.0-rc.1', 'v1.33.0', '1.33'],
      'metadata.name': ['Host_1.a'],
    },
  },
  {
    apiVersion: 'coordination.k8s.io/v1',
    kind: 'Lease',
    resource: 'leases',
    fields: /strategy|preferredHolder/,
    samples: { minimal: { spec: {} }, led: { spec: { strategy: OLDEST, preferredHolder: 'one' } } },
    tries: { 'spec.strategy': ['example.com/mine'], 'spec.preferredHolder': ['', 'one'] },
  },
];

export default {
  ...sweepGated(kinds, variant),

  'discovery has the one kind': (t) => t.get('/apis/coordination.k8s.io/v1beta1'),

  async 'the oldest candidate gets the lease'(t) {
    const [candidates, leases] = ['v1beta1', 'v1'].map((version) => `/apis/coordination.k8s.io/${version}/namespaces/${t.ns}`);
    const lease = async () => (await t.quietly.get(`${leases}/leases/boss`)).body.spec;
    for (const version of ['1.34.0', '1.9.0']) {
      const spec = { leaseName: 'boss', binaryVersion: version, emulationVersion: version, strategy: OLDEST, renewTime: LATE };
      await t.quietly.post(`${candidates}/leasecandidates`, { metadata: { name: version }, spec });
      await t.eventually('it is chosen', async () => Object.values((await lease()) ?? {}).includes(version), 30_000);
      const { holderIdentity, preferredHolder, strategy, leaseDurationSeconds } = await lease();
      t.record(version, { holderIdentity, preferredHolder, strategy, leaseDurationSeconds });
      await t.quietly.patch(`${leases}/leases/boss`, 'merge', { spec: { leaseDurationSeconds: 600 } });
    }
  },
};
