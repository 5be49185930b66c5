// A ReplicationController is the forerunner of the ReplicaSet. Its selector is a plain set of labels.
import { isEqual } from '../../base/json.ts';
import type { ReplicationController, ReplicationControllerSpec } from '../../model/schema/types/core-v1.ts';
import { formatSelector } from '../../model/selectors.ts';
import type { Rule } from '../../model/validation/field.ts';
import { dnsSubdomain } from '../../model/validation/names.ts';
import { fields, nonNegative, required } from '../../model/validation/rules.ts';
import { ageColumn, column, formatLabels, nameColumn, WIDE } from '../../rest/columns.ts';
import { defineKind } from '../../rest/kind.ts';
import { checkReplicaCounts, replicaColumns } from '../apps/replica-set.ts';
import { defaultTemplate } from '../pod-spec/defaults.ts';
import { hostnameWarnings, podWarnings } from '../pod-spec/warnings.ts';
import { containerColumns, lastingTemplate, selectsOwnPods } from '../pod-spec/workload.ts';

const selectsTemplate: Rule<ReplicationControllerSpec> = (spec) => {
  const { selector, template } = spec.value;
  if (template) selectsOwnPods(spec.with({ selector: { matchLabels: selector }, template }));
};

const spec = fields<ReplicationControllerSpec>(
  { replicas: nonNegative, minReadySeconds: nonNegative, selector: required(), template: required(lastingTemplate) },
  selectsTemplate,
);

export const replicationController = defineKind<ReplicationController>({
  apiVersion: 'v1',
  kind: 'ReplicationController',
  resource: 'replicationcontrollers',
  shortNames: ['rc'],
  categories: ['all'],
  isNamespaced: true,
  name: dnsSubdomain,
  needsQualifiedFinalizers: true,
  storage: { prefix: 'controllers' },

  defaults({ metadata, spec }) {
    spec.replicas ??= 1;
    if (!spec.template) return;
    defaultTemplate(spec.template);
    const { labels } = spec.template.metadata;
    if (!labels) return;
    spec.selector ??= { ...labels };
    metadata.labels ??= { ...labels };
  },
  validate: fields<ReplicationController>({ spec }),
  warnings({ metadata, spec }, { old }) {
    // On an update the real server looks at the template that is being replaced.
    const { template } = old?.spec ?? spec;
    if (!template || isEqual(spec, old?.spec)) return [];
    return [...(old ? [] : hostnameWarnings(metadata)), ...podWarnings(template, 'spec.template.')];
  },
  generation: ({ spec }) => spec,

  status: { validate: checkReplicaCounts },
  scale: {
    replicasPath: ['spec', 'replicas'],
    status: ({ spec, status }) => ({ replicas: status.replicas, selector: formatSelector({ matchLabels: spec.selector }) }),
  },
  deletion: { orphansByDefault: true },

  selectable: { 'status.replicas': ({ status }) => String(status.replicas) },
  columns: [
    nameColumn,
    ...replicaColumns,
    ageColumn,
    ...containerColumns<ReplicationController>(({ spec }) => spec.template),
    column('Selector', 'The labels by which it knows its pods.', ({ spec }) => formatLabels(spec.selector), WIDE),
  ],
});
