// The built-in plugins, in the order in which they run. Every mutating step comes before any validating one.

import type { MaybePromise } from '../../model/object.ts';
import type { Conditional } from '../../model/release/features.ts';
import type { AdmissionPlugin } from '../../rest/admission.ts';
import type { Core } from '../../rest/core.ts';
import { alwaysPullImages } from './plugins/always-pull-images.ts';
import {
  certificateApproval,
  certificateSigning,
  certificateSubjectRestriction,
  clusterTrustBundleAttest,
} from './plugins/certificates.ts';
import { defaultIngressClass, defaultStorageClass } from './plugins/default-classes.ts';
import { defaultTolerationSeconds } from './plugins/default-toleration-seconds.ts';
import { limitRanger } from './plugins/limit-ranger.ts';
import { namespaceLifecycle } from './plugins/namespace-lifecycle.ts';
import { nodeRestriction } from './plugins/node-restriction/index.ts';
import { ownerReferencesPermission } from './plugins/owner-references-permission.ts';
import { persistentVolumeClaimResize } from './plugins/persistent-volume-claim-resize.ts';
import { nodeDeclaredFeatureValidator, podResizeValidator } from './plugins/pod-resize.ts';
import { podSecurity } from './plugins/pod-security/index.ts';
import { podTopologyLabels } from './plugins/pod-topology-labels.ts';
import { priority } from './plugins/priority.ts';
import { resourceQuota } from './plugins/resource-quota/index.ts';
import { runtimeClass } from './plugins/runtime-class.ts';
import { serviceAccount } from './plugins/service-account.ts';
import { storageObjectInUseProtection } from './plugins/storage-object-in-use-protection.ts';
import { taintNodesByCondition } from './plugins/taint-nodes-by-condition.ts';
import { mutatingPolicies, validatingPolicies } from './policy/index.ts';
import { mutatingWebhooks, validatingWebhooks } from './webhook/index.ts';

export interface BuiltInPlugin extends Conditional {
  readonly name: string;
  readonly make: (core: Core) => MaybePromise<AdmissionPlugin>;
  /** Whether it runs only when --enable-admission-plugins names it. */
  readonly isOptIn?: boolean;
}

/** Few servers run these, so the others do not load them. */
const optIn = (name: string, load: () => Promise<BuiltInPlugin['make']>): BuiltInPlugin => ({
  name,
  make: async (core) => (await load())(core),
  isOptIn: true,
});

export const PLUGIN_ORDER: readonly BuiltInPlugin[] = [
  optIn('AlwaysAdmit', async () => (await import('./plugins/always.ts')).alwaysAdmit),
  optIn('NamespaceAutoProvision', async () => (await import('./plugins/namespace-presence.ts')).namespaceAutoProvision),
  { name: 'NamespaceLifecycle', make: namespaceLifecycle },
  optIn('NamespaceExists', async () => (await import('./plugins/namespace-presence.ts')).namespaceExists),
  optIn(
    'LimitPodHardAntiAffinityTopology',
    async () => (await import('./plugins/anti-affinity-topology.ts')).limitAntiAffinityTopology,
  ),
  { name: 'LimitRanger', make: limitRanger },
  { name: 'ServiceAccount', make: serviceAccount },
  { name: 'NodeRestriction', make: nodeRestriction, isOptIn: true },
  { name: 'TaintNodesByCondition', make: taintNodesByCondition },
  { name: 'AlwaysPullImages', make: alwaysPullImages, isOptIn: true },
  optIn('ImagePolicyWebhook', async () => (await import('./plugins/image-policy-webhook.ts')).imagePolicyWebhook),
  { name: 'PodSecurity', make: podSecurity },
  optIn('PodNodeSelector', async () => (await import('./plugins/pod-node-selector.ts')).podNodeSelector),
  { name: 'Priority', make: priority },
  { name: 'DefaultTolerationSeconds', make: defaultTolerationSeconds },
  optIn(
    'PodTolerationRestriction',
    async () => (await import('./plugins/pod-toleration-restriction.ts')).podTolerationRestriction,
  ),
  optIn('EventRateLimit', async () => (await import('./plugins/event-rate-limit.ts')).eventRateLimit),
  optIn(
    'ExtendedResourceToleration',
    async () => (await import('./plugins/extended-resource-toleration.ts')).extendedResourceToleration,
  ),
  { name: 'DefaultStorageClass', make: defaultStorageClass },
  { name: 'StorageObjectInUseProtection', make: storageObjectInUseProtection },
  { name: 'OwnerReferencesPermissionEnforcement', make: ownerReferencesPermission, isOptIn: true },
  { name: 'PersistentVolumeClaimResize', make: persistentVolumeClaimResize },
  { name: 'RuntimeClass', make: runtimeClass },
  { name: 'CertificateApproval', make: certificateApproval },
  { name: 'CertificateSigning', make: certificateSigning },
  { name: 'ClusterTrustBundleAttest', make: clusterTrustBundleAttest },
  { name: 'CertificateSubjectRestriction', make: certificateSubjectRestriction },
  { name: 'DefaultIngressClass', make: defaultIngressClass },
  optIn('DenyServiceExternalIPs', async () => (await import('./plugins/deny-service-external-ips.ts')).denyServiceExternalIps),
  { name: 'PodTopologyLabels', make: podTopologyLabels, needs: 'topologyLabelsPlugin' },
  { name: 'NodeDeclaredFeatureValidator', make: nodeDeclaredFeatureValidator, needs: 'declaredFeaturesPlugin' },
  { name: 'PodResizeValidator', make: podResizeValidator, needs: 'resizePlugin' },
  { name: 'MutatingAdmissionPolicy', make: mutatingPolicies, needs: 'mutatingPolicyPlugin' },

  { name: 'MutatingAdmissionWebhook', make: mutatingWebhooks },
  { name: 'ValidatingAdmissionPolicy', make: validatingPolicies },
  { name: 'ValidatingAdmissionWebhook', make: validatingWebhooks },

  { name: 'ResourceQuota', make: resourceQuota },
  optIn('AlwaysDeny', async () => (await import('./plugins/always.ts')).alwaysDeny),
];
