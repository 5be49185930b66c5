// What changed between releases with no gate to switch it. The names are ours, and begin in lower case.
import { since } from './history.ts';

export const CHANGES = {
  /** A new CronJob cannot name a time zone in its schedule. */
  noZoneInSchedule: since(29),
  /** Aggregated discovery is served as v2. */
  discoveryV2: since(30),
  /** A Job's table has its status, and a CronJob's its time zone. */
  batchStateColumns: since(30),
  /** The node controller has no rights to ClusterCIDRs. */
  clusterCidrsRemoved: since(30),
  /** A kubelet can request a kubelet's certificate only in its own name, unless a gate allows more. */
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
  /** An unknown field in the admission configuration, or in ResourceQuota's, stops the start. */
  strictAdmissionFiles: since(32),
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
  /** One flow schema serves all leader elections, and only for leases. */
  leaseOnlyElections: since(34),
  monitoringReadsNodeMetrics: since(34),
  /** Device taints have the effect `None` and a higher limit, and counters go in slices of their own. */
  deviceLimitsRevised: since(35),
  /** An image volume needs its reference in a template too. */
  imageVolumeTemplatesChecked: since(37),
  /** The roles for people and nodes reach Events under events.k8s.io too. */
  eventsInBothGroups: since(35),
  /** Options that cannot be decoded get 400, not 500. */
  malformedDeleteOptionsRefused: since(35),
  accountSecretsColumnRemoved: since(35),
  /** A headless Service gets no warning about `sessionAffinity`. */
  headlessAffinityAccepted: since(35),
  /** The plugin NodeDeclaredFeatureValidator can be named. Its gate says whether it acts. */
  declaredFeaturesPlugin: since(35),
  resizePlugin: since(36),
  externalIpsDeprecated: since(36),
  /** A change of a Node's `providerID` is Invalid, not Forbidden. */
  providerIdImmutable: since(36),
  /** The default IngressClass is marked, and a Node's kernel version is followed by its architecture. */
  defaultsAndArchitectureInTables: since(36),
  volumeControllersLoseServices: since(36),
  /** /flagz and /statusz have a form in JSON. */
  structuredStatusPages: since(36),
  /** A write of a pod's status that leaves out its claims keeps the stored ones. */
  podClaimStatusesKept: since(37),
  /** The uid in a container's status may reach 2^32-1. */
  wideReportedUserIds: since(37),
  /** A Binding's target must be a valid node name. */
  bindingsChecked: since(37),
  /** An object can be updated after its namespace has gone, so that its finalizers can be removed. */
  updatesOutliveNamespace: since(37),
  slicePoolSelector: since(37),
  /** The node controller reads leases, and the protection controller writes a claim's status. */
  controllersTrackUse: since(37),
  gateDependenciesChecked: since(35),
  migratorRoleRevised: since(35),
  /** A CRD's formats `k8s-short-name` and `k8s-long-name` are checked. */
  nameFormats: since(35),
  /** A CRD's failed rule shows a scalar's value, not the name of its type. */
  rulesShowValues: since(35),
  /** A CRD that has too many selectable fields may keep them. */
  selectableFieldsRatcheted: since(35),
  /** A CRD's formats `int32` and `float` limit a number. */
  numberFormats: since(36),
  customStatusOwnsNoMetadata: since(36),
  /** The webhook plugins' settings are no longer read in v1alpha1. */
  alphaWebhookSettingsRemoved: since(36),
  /** OpenAPI lists the option to list one shard. */
  shardOption: since(36),
  /** CRDs have a table of their own. */
  definitionColumns: since(37),
  /** A CRD gets a warning for a set of objects or lists. */
  setsOfScalarsAdvised: since(37),
  /** The cost of a CRD's rule is estimated for a name of 253 characters. */
  boundedNameCosts: since(37),
};

export type Change = keyof typeof CHANGES;
