// Which releases serve each resource, and in which version they store it. What is not listed here never changed.
import type { Span } from './span.ts';

/** By group, resource or subresource. */
export const SERVED: Readonly<Record<string, Span>> = {
  'ipaddresses.networking.k8s.io': { since: 33 },
  'pods/resize': { since: 33 },
  'resource.k8s.io': { since: 34 },
  'servicecidrs.networking.k8s.io': { since: 33 },
  'validatingadmissionpolicies.admissionregistration.k8s.io': { since: 30 },
  'validatingadmissionpolicybindings.admissionregistration.k8s.io': { since: 30 },
  'volumeattributesclasses.storage.k8s.io': { since: 34 },
};

/** By resource: the first release that gives its kind's `deprecation` warning. */
export const DEPRECATED_SINCE: Readonly<Record<string, number>> = { endpoints: 33 };

/** By resource: the first release that counts its `metadata.generation`. */
export const GENERATION_SINCE: Readonly<Record<string, number>> = { pods: 33 };

/** By resource: the first release that has its kind's field selectors. */
export const SELECTABLE_SINCE: Readonly<Record<string, number>> = { services: 31 };

/** When one version of a resource is served, and when objects are written in it. Any of them can always be read. */
export interface VersionHistory {
  readonly version: string;
  readonly served?: Span;
  readonly stored?: Span;
  /** From when its use gets a warning. */
  readonly deprecatedSince?: number;
}

const ALWAYS: Span = {};

/** A new version is first stored one release after it is first served, so that a cluster can roll back. */
const afterBeta = (beta: string, until: number): VersionHistory[] => [
  { version: 'v1', served: ALWAYS, stored: { since: until + 1 } },
  { version: beta, stored: { until } },
];

/** By group or resource. The first version of each is the one that its kind declares. */
export const VERSIONS: Readonly<Record<string, readonly VersionHistory[]>> = {
  // The real server writes v1beta1 for these, and reads v1 as well.
  'apiextensions.k8s.io': [{ version: 'v1', served: ALWAYS, stored: ALWAYS }, { version: 'v1beta1' }],
  'apiregistration.k8s.io': [{ version: 'v1', served: ALWAYS, stored: ALWAYS }, { version: 'v1beta1' }],
  'discovery.k8s.io': afterBeta('v1beta1', 30),
  'flowcontrol.apiserver.k8s.io': [
    { version: 'v1', served: { since: 29 }, stored: { since: 30 } },
    { version: 'v1beta3', served: { until: 31 }, stored: { until: 29 }, deprecatedSince: 29 },
    { version: 'v1beta2', served: { until: 28 }, deprecatedSince: 26 },
  ],
  'ipaddresses.networking.k8s.io': afterBeta('v1beta1', 33),
  'resource.k8s.io': afterBeta('v1beta2', 34),
  'servicecidrs.networking.k8s.io': afterBeta('v1beta1', 33),
  'validatingadmissionpolicies.admissionregistration.k8s.io': afterBeta('v1beta1', 30),
  'validatingadmissionpolicybindings.admissionregistration.k8s.io': afterBeta('v1beta1', 30),
  'volumeattributesclasses.storage.k8s.io': afterBeta('v1beta1', 34),
};
