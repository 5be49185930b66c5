// resource.k8s.io/v1beta1, in which a request has no `exactly` around its fields, and a device has `basic` around its own.
import type * as v1 from '../../model/schema/types/resource-v1.ts';
import type * as first from '../../model/schema/types/resource-v1beta1.ts';
import type { Conversion } from '../../rest/conversion.ts';
import { beta, type KindVersion, stable } from '../../rest/kind.ts';

/** The four kinds of 1.32 all have these versions. A DeviceClass has one shape in all. */
export const deviceVersions = (conversion?: Conversion): KindVersion[] => [
  stable(34),
  beta('v1beta2', 33, { stored: { since: 34 } }),
  beta('v1beta1', 32, { conversion }),
];

function nested({ name, firstAvailable, ...exactly }: first.DeviceRequest): v1.DeviceRequest {
  const isExact = Object.values(exactly).some((value) => value !== undefined && value !== '');
  return { name, exactly: isExact ? exactly : undefined, firstAvailable };
}

const flat = ({ exactly, ...request }: v1.DeviceRequest): first.DeviceRequest => ({
  deviceClassName: '',
  ...request,
  ...exactly,
});

function withRequests<From, To, Spec extends { devices: { requests?: From[] | null } }>(spec: Spec, convert: (from: From) => To) {
  return { ...spec, devices: { ...spec.devices, requests: spec.devices.requests?.map(convert) ?? null } };
}

export const claimBeta: Conversion<first.ResourceClaim, v1.ResourceClaim> = {
  toDeclared: (claim) => ({ ...claim, spec: withRequests(claim.spec, nested) }),
  fromDeclared: (claim) => ({ ...claim, spec: withRequests(claim.spec, flat) }),
};

export const claimTemplateBeta: Conversion<first.ResourceClaimTemplate, v1.ResourceClaimTemplate> = {
  toDeclared: ({ spec, ...rest }) => ({ ...rest, spec: { ...spec, spec: withRequests(spec.spec, nested) } }),
  fromDeclared: ({ spec, ...rest }) => ({ ...rest, spec: { ...spec, spec: withRequests(spec.spec, flat) } }),
};

export const sliceBeta: Conversion<first.ResourceSlice, v1.ResourceSlice> = {
  toDeclared: ({ spec, ...rest }) => ({
    ...rest,
    spec: { ...spec, devices: spec.devices?.map(({ name, basic }) => ({ name, ...basic })) },
  }),
  fromDeclared: ({ spec, ...rest }) => ({
    ...rest,
    spec: { ...spec, devices: spec.devices?.map(({ name, ...basic }) => ({ name, basic })) },
  }),
};
