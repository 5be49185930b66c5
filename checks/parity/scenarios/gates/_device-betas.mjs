// Samples of resource.k8s.io v1beta1, whose requests are flat and whose devices sit under `basic`, and of v1beta2, which is shaped like v1.
import current from '../kinds/_samples/_devices.mjs';
import { sweepFlags, thinned } from './_sweep.mjs';

export const flags = sweepFlags({ apis: 'resource.k8s.io/v1beta1 resource.k8s.io/v1beta2' });

const flatRequest = ({ exactly, ...request }) => ({ ...request, ...exactly });
const flatClaim = (spec) =>
  spec.devices ? { devices: { ...spec.devices, requests: spec.devices.requests.map(flatRequest) } } : spec;

/** Rewrites the spec of a v1 object as v1beta1 has it. */
export const asFirstBeta = {
  DeviceClass: (spec) => spec,
  ResourceClaim: flatClaim,
  ResourceClaimTemplate: (spec) => ({ ...spec, spec: flatClaim(spec.spec) }),
  ResourceSlice: (spec) => ({
    ...spec,
    ...(spec.devices && { devices: spec.devices.map(({ name, ...basic }) => ({ name, basic })) }),
  }),
};

const inVersion =
  (version, reshape, fields, part) =>
  ({ kind, resource, cluster, samples }) => ({
    apiVersion: `resource.k8s.io/${version}`,
    label: `${kind} ${version}`,
    kind,
    resource,
    cluster,
    fields,
    tune: thinned(part),
    samples: { rich: { spec: reshape(kind, samples.rich.spec) } },
  });

export default [
  ...current.map(inVersion('v1beta1', (kind, spec) => asFirstBeta[kind](spec), /requests\[0\]|basic|nodeName/, 1)),
  ...current.map(inVersion('v1beta2', (_kind, spec) => spec, /requests\[0\]|devices\[0\]|nodeName/, 0.3)),
];
