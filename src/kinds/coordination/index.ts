import type { Lease, LeaseSpec } from '../../model/schema/types/coordination-v1.ts';
import { dnsSubdomain } from '../../model/validation/names.ts';
import { atLeast, fields, nonNegative } from '../../model/validation/rules.ts';
import { ageColumn, column, nameColumn } from '../../rest/columns.ts';
import { defineKind, type Kind } from '../../rest/kind.ts';
import { leaseCandidate, strategy } from './lease-candidate.ts';

const spec = fields<LeaseSpec>({ leaseDurationSeconds: atLeast(1), leaseTransitions: nonNegative, strategy }, (field) => {
  if (field.value.preferredHolder && !field.value.strategy)
    field.at('preferredHolder').forbidden('may be set only with a strategy');
});

const lease = defineKind<Lease>({
  apiVersion: 'coordination.k8s.io/v1',
  kind: 'Lease',
  resource: 'leases',
  isNamespaced: true,
  gated: {
    'LeaseSpec.strategy': 'CoordinatedLeaderElection',
    'LeaseSpec.preferredHolder': 'CoordinatedLeaderElection',
  },
  name: dnsSubdomain,
  checksNamesOnce: true,
  createsOnUpdate: true,
  needsResourceVersion: true,

  validate: fields<Lease>({ spec }),

  columns: [nameColumn, column('Holder', 'Who holds it now.', ({ spec }) => spec.holderIdentity ?? ''), ageColumn],
});

export const coordinationKinds: Kind[] = [lease, leaseCandidate];
