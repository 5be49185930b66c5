// A ReplicaSet keeps a number of identical pods running.
import type { ReplicaSet, ReplicaSetSpec } from '../../model/schema/types/apps-v1.ts';
import type { Field } from '../../model/validation/field.ts';
import { dnsSubdomain } from '../../model/validation/names.ts';
import { fields, immutable, nonNegative } from '../../model/validation/rules.ts';
import { ageColumn, column, nameColumn } from '../../rest/columns.ts';
import { type Column, defineKind } from '../../rest/kind.ts';
import { defaultTemplate } from '../pod-spec/defaults.ts';
import { hostnameWarnings } from '../pod-spec/warnings.ts';
import { checkCounts, INTEGER, scaling, selectedTemplate, templateColumns, templateWarnings } from '../pod-spec/workload.ts';

/** What it shares with its forerunner, the ReplicationController. */
interface Replicated {
  spec: { replicas?: number };
  status: { replicas: number; readyReplicas?: number };
}

export const replicaColumns: Column<Replicated>[] = [
  column('Desired', 'The number of pods wanted.', ({ spec }) => spec.replicas ?? 0, INTEGER),
  column('Current', 'The number of pods that exist.', ({ status }) => status.replicas, INTEGER),
  column('Ready', 'The number of pods that are ready.', ({ status }) => status.readyReplicas ?? 0, INTEGER),
];

export function checkReplicaCounts(object: Field<Replicated>): void {
  checkCounts(object.at('status'), {
    fullyLabeledReplicas: ['replicas'],
    readyReplicas: ['replicas'],
    availableReplicas: ['replicas', 'readyReplicas'],
  });
}

const spec = fields<ReplicaSetSpec>({ replicas: nonNegative, minReadySeconds: nonNegative }, selectedTemplate('a ReplicaSet'));

export const replicaSet = defineKind<ReplicaSet>({
  apiVersion: 'apps/v1',
  kind: 'ReplicaSet',
  resource: 'replicasets',
  shortNames: ['rs'],
  categories: ['all'],
  isNamespaced: true,
  gated: { 'ReplicaSetStatus.terminatingReplicas': 'DeploymentReplicaSetTerminatingReplicas' },
  name: dnsSubdomain,
  checksNamesOnce: true,
  needsQualifiedFinalizers: true,

  defaults({ spec }) {
    spec.replicas ??= 1;
    defaultTemplate(spec.template);
  },
  validate: fields<ReplicaSet>({ spec }),
  validateUpdate: (object, old) => immutable(object.at('spec'), old.spec, 'selector'),
  warnings: (object, write) => [...(write.old ? [] : hostnameWarnings(object.metadata)), ...templateWarnings(object, write)],
  generation: ({ spec }) => spec,

  status: {
    validate: checkReplicaCounts,
  },
  scale: scaling,

  columns: [nameColumn, ...replicaColumns, ageColumn, ...templateColumns],
});
