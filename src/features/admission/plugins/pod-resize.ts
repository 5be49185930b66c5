// Two plugins that refuse a change to a running pod when its node could not carry it out.
import { ApiError } from '../../../base/errors.ts';
import { isEqual } from '../../../base/json.ts';
import { isSidecar } from '../../../kinds/pod-spec/container-lists.ts';
import { containerTotals } from '../../../kinds/pod-spec/pod-resources.ts';
import { Quantity } from '../../../model/codec/quantity.ts';
import type { Node, Pod, PodSpec } from '../../../model/schema/types/core-v1.ts';
import type { AdmissionPlugin, AdmissionRequest } from '../../../rest/admission.ts';
import type { Core } from '../../../rest/core.ts';
import { refusal, withObject } from '../requests.ts';

/** The specs before and after, for an update that changes a bound pod's. */
function changeIn({
  operation,
  object,
  old,
}: AdmissionRequest): { nodeName: string; spec: PodSpec; before: PodSpec } | undefined {
  if (operation !== 'UPDATE' || object?.metadata.generation === old?.metadata.generation) return undefined;
  const { spec } = object as Pod;
  return spec.nodeName ? { nodeName: spec.nodeName, spec, before: (old as Pod).spec } : undefined;
}

function featuresNeeded(spec: PodSpec, before: PodSpec): string[] {
  const ofInit = ({ initContainers = [] }: PodSpec): unknown => initContainers.map((item) => !isSidecar(item) && item.resources);
  return [
    ...(isEqual(spec.resources, before.resources) ? [] : ['InPlacePodLevelResourcesVerticalScaling']),
    ...(isEqual(ofInit(spec), ofInit(before)) ? [] : ['InPlacePodVerticalScalingInitContainers']),
  ];
}

export const nodeDeclaredFeatureValidator = (core: Core): AdmissionPlugin => ({
  resources: core.features.has('NodeDeclaredFeatures') ? ['pods'] : [],
  validate(request) {
    const change = ['', 'resize'].includes(request.subresource) ? changeIn(request) : undefined;
    const needed = change ? featuresNeeded(change.spec, change.before) : [];
    if (!change || needed.length === 0) return;
    return withObject<Node>(core, request, ['nodes', '', change.nodeName], (node) => {
      if (!node) throw refusal(request, `node "${change.nodeName}" not found`);
      const missing = needed.filter((name) => !node.status.declaredFeatures?.includes(name));
      if (missing.length > 0)
        throw refusal(
          request,
          `this change needs the features ${missing.join(', ')}, which node "${change.nodeName}" does not declare`,
        );
    });
  },
});

function shortfall(spec: PodSpec, { status }: Node): string | undefined {
  const totals = containerTotals(spec, 'requests');
  for (const name of ['cpu', 'memory']) {
    const own = spec.resources?.requests?.[name];
    const requested = (own ? Quantity.parse(own) : (totals.get(name) ?? Quantity.ZERO)).add(
      Quantity.parse(spec.overhead?.[name] ?? '0'),
    );
    const allocatable = status.allocatable?.[name] ?? '0';
    if (requested.compare(Quantity.parse(allocatable)) > 0)
      return `the node has too little allocatable ${name}: ${requested} is requested, of ${allocatable}`;
  }
  return undefined;
}

export const podResizeValidator = (core: Core): AdmissionPlugin => ({
  resources: ['pods'],
  validate(request) {
    const change = request.subresource === 'resize' ? changeIn(request) : undefined;
    if (!change) return;
    function withCause(cause: string, why: string): ApiError {
      const { code, reason, message, details } = refusal(request, why);
      return new ApiError(code, reason, message, { ...details, causes: [{ reason: cause }] });
    }
    return withObject<Node>(core, request, ['nodes', '', change.nodeName], (node) => {
      if (!node) throw refusal(request, `node "${change.nodeName}" not found`);
      const system = node.metadata.labels?.['kubernetes.io/os'] ?? 'linux';
      if (system !== 'linux')
        throw withCause('UnsupportedPlatform', `only pods on linux nodes can be resized, and this one runs ${system}`);
      const why = shortfall(change.spec, node);
      if (why) throw withCause('NodeCapacity', why);
    });
  },
});
