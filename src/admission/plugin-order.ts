// The built-in plugins, in the order in which they run. Every mutating step comes before any validating one.
import { certificateSubjectRestriction } from './plugins/certificates.ts';
import { certificateSigning } from './plugins/certificates.ts';
import { certificateApproval } from './plugins/certificates.ts';
import { nodeRestriction } from './plugins/node-restriction/index.ts';
import type { MaybePromise } from '../api/object.ts';
import type { Core } from '../server/core.ts';
import type { AdmissionPlugin } from './plugin.ts';
import { defaultTolerationSeconds } from './plugins/default-toleration-seconds.ts';
import { namespaceLifecycle } from './plugins/namespace-lifecycle.ts';
import { priority } from './plugins/priority.ts';
import { serviceAccount } from './plugins/service-account.ts';

export interface BuiltInPlugin {
  readonly name: string;
  readonly make?: (core: Core) => MaybePromise<AdmissionPlugin>;
  /** Whether it runs only when --enable-admission-plugins names it. */
  readonly isOptIn?: boolean;
  /** The first release that has it. */
  readonly since?: number;
}

/** The real server lists these plugins, but they serve features that are off, so there too they do nothing. */
const dormant = (phase: 'mutate' | 'validate') => (): AdmissionPlugin => ({ resources: [], [phase]() {} });

export const PLUGIN_ORDER: readonly BuiltInPlugin[] = [
  { name: 'NamespaceLifecycle', make: namespaceLifecycle },
  { name: 'LimitRanger' },
  { name: 'ServiceAccount', make: serviceAccount },
  { name: 'NodeRestriction', make: nodeRestriction, isOptIn: true },
  { name: 'TaintNodesByCondition' },
  { name: 'AlwaysPullImages', isOptIn: true },
  { name: 'PodSecurity' },
  { name: 'Priority', make: priority },
  { name: 'DefaultTolerationSeconds', make: defaultTolerationSeconds },
  { name: 'DefaultStorageClass' },
  { name: 'StorageObjectInUseProtection' },
  { name: 'OwnerReferencesPermissionEnforcement', isOptIn: true },
  { name: 'PersistentVolumeClaimResize' },
  { name: 'RuntimeClass' },
  { name: 'CertificateApproval', make: certificateApproval },
  { name: 'CertificateSigning', make: certificateSigning },
  { name: 'ClusterTrustBundleAttest', make: dormant('validate') },
  { name: 'CertificateSubjectRestriction', make: certificateSubjectRestriction },
  { name: 'DefaultIngressClass' },
  { name: 'PodTopologyLabels', make: dormant('mutate'), since: 33 },
  { name: 'MutatingAdmissionPolicy', make: dormant('mutate'), since: 32 },

  { name: 'MutatingAdmissionWebhook' },
  { name: 'ValidatingAdmissionPolicy' },
  { name: 'ValidatingAdmissionWebhook' },

  { name: 'ResourceQuota' },
];

/** Opt-in plugins of the real server that are refused here. */
export const UNSUPPORTED_PLUGINS: readonly string[] = [
  'AlwaysAdmit',
  'AlwaysDeny',
  'DenyServiceExternalIPs',
  'EventRateLimit',
  'ExtendedResourceToleration',
  'ImagePolicyWebhook',
  'LimitPodHardAntiAffinityTopology',
  'NamespaceAutoProvision',
  'NamespaceExists',
  'PodNodeSelector',
  'PodTolerationRestriction',
];
