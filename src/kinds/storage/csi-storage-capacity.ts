import type { CSIStorageCapacity } from '../../model/schema/types/storage-v1.ts';
import { labelSelector } from '../../model/validation/labels.ts';
import { dnsSubdomain } from '../../model/validation/names.ts';
import { fields, immutable } from '../../model/validation/rules.ts';
import { defineKind } from '../../rest/kind.ts';
import { nodeLabelWarning } from '../pod-spec/placement-warnings.ts';
import { nonNegativeQuantity } from '../pod-spec/resources.ts';

function topologyWarnings({ nodeTopology }: CSIStorageCapacity): string[] {
  const warnings: string[] = [];
  const warn = (path: string, text: string): number => warnings.push(`${path}: ${text}`);
  for (const key in nodeTopology?.matchLabels) nodeLabelWarning(key, `nodeTopology.matchLabels.${key}`, warn);
  for (const [index, { key }] of nodeTopology?.matchExpressions?.entries() ?? [])
    nodeLabelWarning(key, `nodeTopology.matchExpressions[${index}].key`, warn);
  return warnings;
}

export const csiStorageCapacity = defineKind<CSIStorageCapacity>({
  apiVersion: 'storage.k8s.io/v1',
  kind: 'CSIStorageCapacity',
  resource: 'csistoragecapacities',
  isNamespaced: true,
  name: dnsSubdomain,
  needsQualifiedFinalizers: true,
  needsResourceVersion: true,

  validate: fields<CSIStorageCapacity>({
    nodeTopology: labelSelector,
    storageClassName: dnsSubdomain,
    capacity: nonNegativeQuantity,
  }),
  validateUpdate: (object, old) => immutable(object, old, 'nodeTopology', 'storageClassName'),
  warnings: topologyWarnings,
});
