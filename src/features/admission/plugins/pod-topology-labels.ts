// Gives a pod the zone and region of its node, so that it can read them through the downward API.
import type { Binding, Node, Pod } from '../../../model/schema/types/core-v1.ts';
import type { AdmissionPlugin, AdmissionRequest } from '../../../rest/admission.ts';
import type { Core } from '../../../rest/core.ts';
import { created, withObject } from '../requests.ts';
import { assign } from '../steps.ts';

const COPIED = ['topology.kubernetes.io/zone', 'topology.kubernetes.io/region'];

export function topologyLabelsOf({ metadata }: Node): Record<string, string> | undefined {
  const labels = Object.entries(metadata.labels ?? {}).filter(([key]) => COPIED.includes(key));
  return labels.length > 0 ? Object.fromEntries(labels) : undefined;
}

/** A Binding's labels go on to its pod. */
function nodeNameIn(request: AdmissionRequest): string | undefined {
  if (request.subresource !== 'binding') return created<Pod>(request)?.spec.nodeName;
  const { target } = request.object as Binding;
  return target.kind === 'Node' ? target.name : undefined;
}

export const podTopologyLabels = (core: Core): AdmissionPlugin => ({
  resources: core.features.has('PodTopologyLabelsAdmission') ? ['pods'] : [],
  mutate(request) {
    const [nodeName, metadata] = [nodeNameIn(request), request.object?.metadata];
    if (!nodeName || !metadata) return;
    return withObject<Node>(core, request, ['nodes', '', nodeName], (node) => {
      const labels = node && topologyLabelsOf(node);
      if (labels) assign(request, '/metadata', metadata, { labels: { ...metadata.labels, ...labels } });
    });
  },
});
