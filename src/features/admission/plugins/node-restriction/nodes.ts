// A kubelet must not be able to draw workloads to itself, or have itself deleted.
import { getMember, isEqual } from '../../../../base/json.ts';
import type { Node } from '../../../../model/schema/types/core-v1.ts';
import type { AdmissionRequest } from '../../../../rest/admission.ts';

const KUBELET_LABELS = new Set([
  'kubernetes.io/arch',
  'kubernetes.io/hostname',
  'kubernetes.io/os',
  'topology.kubernetes.io/region',
  'topology.kubernetes.io/zone',
  'beta.kubernetes.io/arch',
  'beta.kubernetes.io/instance-type',
  'beta.kubernetes.io/os',
  'failure-domain.beta.kubernetes.io/region',
  'failure-domain.beta.kubernetes.io/zone',
]);

function isReserved(label: string): boolean {
  const domain = label.includes('/') ? label.slice(0, label.indexOf('/')) : '';
  const isUnder = (parent: string): boolean => domain === parent || domain.endsWith(`.${parent}`);
  const isForKubelets = KUBELET_LABELS.has(label) || isUnder('kubelet.kubernetes.io') || isUnder('node.kubernetes.io');
  return (isUnder('kubernetes.io') || isUnder('k8s.io')) && !isForKubelets;
}

export function nodeObjection(request: AdmissionRequest): string | undefined {
  const node = request.object as Node | undefined;
  const old = request.old as Node | undefined;
  if (!node) return undefined;
  if (node.spec.configSource && !isEqual(node.spec.configSource, old?.spec.configSource)) return 'may not set its configSource';
  if (old && !isEqual(node.spec.taints, old.spec.taints)) return 'is not allowed to modify taints';
  if (old && !isEqual(node.metadata.ownerReferences, old.metadata.ownerReferences))
    return 'is not allowed to modify ownerReferences';

  const [labels, oldLabels] = [node.metadata.labels, old?.metadata.labels];
  const changed = Object.keys({ ...labels, ...oldLabels }).filter((key) => getMember(labels, key) !== getMember(oldLabels, key));
  const reserved = changed.filter(isReserved).sort();
  return reserved.length > 0 ? `is not allowed to modify labels: ${reserved.join(', ')}` : undefined;
}
