// What changed between releases with no gate to switch it. The names are ours, and begin in lower case.
import { since } from './history.ts';

export const CHANGES = {
  /** A new CronJob cannot name a time zone in its schedule. */
  noZoneInSchedule: since(29),
  /** Flow control is served as v1, and no longer as v1beta2. */
  flowControlV1: since(29),
  flowControlStoredAsV1: since(30),
  /** AppArmor annotations are copied into fields. */
  appArmorFields: since(30),
  /** Aggregated discovery is served as v2. */
  discoveryV2: since(30),
  /** A Job's table has its status, and a CronJob's its time zone. */
  batchStateColumns: since(30),
  /** The node controller has no rights to ClusterCIDRs. */
  clusterCidrsRemoved: since(30),
  admissionPoliciesStoredAsV1: since(31),
  endpointSlicesStoredAsV1: since(31),
  /** A kubelet can request a kubelet's certificate only in its own name. */
  ownKubeletCertificates: since(31),
  /** Services can be selected by type and cluster IP. */
  serviceFieldSelectors: since(31),
  /** The default roles allow for coordinated leader election. */
  leaderElectionRoles: since(31),
  /** The controllers' rights for disruption conditions are listed with their other rights to pods. */
  disruptionRolesMerged: since(31),
  /** The StatefulSet controller may watch claims, and set its pods' finalizers. */
  statefulSetsWatchClaims: since(31),
  /** A pod's status cannot change its class of service. */
  fixedQosClass: since(32),
  /** A client certificate gives its user a credential id. */
  certificateIds: since(32),
  /** A watch takes `sendInitialEvents`. The real 1.33 alone turned this off again. */
  initialEvents: since(32),
  flowControlBetaRemoved: since(32),
  preemptionPolicyColumn: since(32),
  /** A controller may watch what it may list. */
  controllersWatch: since(32),
  /** The volume controllers lose the rights that in-tree plugins needed. */
  volumeControllersTrimmed: since(32),
  schedulerReadsAttachments: since(32),
  /** OpenAPI lists the option to delete an unreadable object. */
  unsafeDeletionOption: since(32),
  /** OpenAPI lists the `stream` option of a pod's log. */
  logStreamOption: since(32),
  /** The plugin MutatingAdmissionPolicy can be named. Its gate says whether it acts. */
  mutatingPolicyPlugin: since(32),
  /** The plugin PodTopologyLabels can be named. Its gate says whether it acts. */
  topologyLabelsPlugin: since(33),
  /** A StatefulSet's `serviceName` is checked. */
  checkedServiceName: since(33),
  endpointsDeprecated: since(33),
  /** A pod counts its `metadata.generation`. */
  podGeneration: since(33),
  quotaAgeColumnLast: since(33),
  /** system:kubelet-api-admin has the kubelet's paths one by one. */
  kubeletAdminPaths: since(33),
  /** IPAddresses and ServiceCIDRs are stored as v1. */
  addressesStoredAsV1: since(34),
  /** One flow schema serves all leader elections, and only for leases. */
  leaseOnlyElections: since(34),
  monitoringReadsNodeMetrics: since(34),
  kubeletsReadServiceAccounts: since(34),
  /** The kinds of resource.k8s.io are stored as v1. */
  devicesStoredAsV1: since(35),
  attributesClassesStoredAsV1: since(36),
};

export type Change = keyof typeof CHANGES;
