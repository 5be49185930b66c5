// Guesses what sort of value a sample holds at a path, and offers other values for it.
import { createHash } from 'node:crypto';
import { isTree } from './_tree.mjs';

/** Closed sets of words, as "names of the fields: members". The first set that has the field and the value counts. */
const ENUMS = [
  'imagePullPolicy pullPolicy: Always IfNotPresent Never',
  'restartPolicy: Always OnFailure Never',
  'restartPolicy: NotRequired RestartContainer',
  'dnsPolicy: ClusterFirst ClusterFirstWithHostNet Default None',
  'protocol: TCP UDP SCTP',
  'scheme: HTTP HTTPS',
  'terminationMessagePolicy: File FallbackToLogsOnError',
  'mountPropagation: None HostToContainer Bidirectional',
  'recursiveReadOnly: Disabled IfPossible Enabled',
  'procMount: Default Unmasked',
  'preemptionPolicy: PreemptLowerPriority Never',
  'fsGroupChangePolicy: OnRootMismatch Always',
  'supplementalGroupsPolicy: Merge Strict',
  'seLinuxChangePolicy: Recursive MountOption',
  'whenUnsatisfiable: DoNotSchedule ScheduleAnyway',
  'nodeAffinityPolicy nodeTaintsPolicy: Honor Ignore',
  'effect: NoSchedule PreferNoSchedule NoExecute',
  'operator: In NotIn Exists DoesNotExist Gt',
  'operator: Equal Exists',
  'name: linux windows',
  'name resourceName: cpu memory ephemeral-storage',
  'fieldPath: metadata.name metadata.namespace metadata.uid metadata.labels spec.nodeName status.podIP status.hostIPs',
  'resource: limits.cpu requests.memory limits.ephemeral-storage requests.hugepages-2Mi',
  'medium: Memory HugePages HugePages-2Mi',
  'type: RuntimeDefault Localhost Unconfined',
  'type: Directory DirectoryOrCreate File FileOrCreate Socket CharDevice BlockDevice',
  'type: ClusterIP NodePort LoadBalancer ExternalName',
  'type: RollingUpdate Recreate OnDelete',
  'type: Container Pod PersistentVolumeClaim',
  'type: Resource ContainerResource Pods Object External',
  'type: Utilization AverageValue Value',
  'type: Normal Warning',
  'type: Limited Exempt',
  'type: Queue Reject',
  'type: ByUser ByNamespace',
  'type: InternalIP ExternalIP Hostname InternalDNS',
  'type: Complete Failed FailureTarget SuccessCriteriaMet Suspended',
  'type: Opaque kubernetes.io/tls kubernetes.io/basic-auth kubernetes.io/ssh-auth kubernetes.io/dockerconfigjson kubernetes.io/dockercfg',
  'status: True False Unknown',
  'phase: Running Pending Succeeded Failed Unknown',
  'phase: Bound Available Released Lost',
  'phase: Active Terminating',
  'qosClass: Guaranteed Burstable BestEffort',
  'accessModes: ReadWriteOnce ReadOnlyMany ReadWriteMany ReadWriteOncePod',
  'volumeMode: Filesystem Block',
  'persistentVolumeReclaimPolicy reclaimPolicy: Retain Delete Recycle',
  'volumeBindingMode: Immediate WaitForFirstConsumer',
  'fsGroupPolicy: File None ReadWriteOnceWithFSType',
  'volumeLifecycleModes: Persistent Ephemeral',
  'cachingMode: None ReadOnly ReadWrite',
  'sessionAffinity: ClientIP None',
  'externalTrafficPolicy internalTrafficPolicy: Cluster Local',
  'ipFamilyPolicy: SingleStack PreferDualStack RequireDualStack',
  'ipFamilies addressType: IPv4 IPv6 FQDN',
  'trafficDistribution: PreferClose PreferSameZone PreferSameNode',
  'ipMode: VIP Proxy',
  'scopes scopeName: NotTerminating Terminating BestEffort NotBestEffort PriorityClass CrossNamespacePodAffinity VolumeAttributesClass',
  'podManagementPolicy: OrderedReady Parallel',
  'whenDeleted whenScaled: Retain Delete',
  'completionMode: Indexed NonIndexed',
  'podReplacementPolicy: Failed TerminatingOrFailed',
  'action: FailJob FailIndex Ignore Count',
  'concurrencyPolicy: Allow Forbid Replace',
  'timeZone: Etc/UTC Europe/Lisbon Asia/Tokyo',
  'selectPolicy: Max Min Disabled',
  'unhealthyPodEvictionPolicy: IfHealthyBudget AlwaysAllow',
  'pathType: Prefix Exact ImplementationSpecific',
  'policyTypes: Ingress Egress',
  'scope: Namespaced Cluster Namespace *',
  'allocationMode: ExactCount All',
  'source: FromClass FromClaim',
  'kind: User Group ServiceAccount',
  'kind: Role ClusterRole',
  'failurePolicy: Fail Ignore',
  'matchPolicy: Exact Equivalent',
  'sideEffects: None NoneOnDryRun Some',
  'reinvocationPolicy: Never IfNeeded',
  'operations: CREATE UPDATE DELETE CONNECT *',
  'admissionReviewVersions: v1 v1beta1 v2',
  'validationActions: Deny Warn Audit',
  'parameterNotFoundAction: Allow Deny',
  'reason: Forbidden Invalid RequestEntityTooLarge Unauthorized',
  'verbs: get list watch create *',
].map((line) => line.split(': ').map((words) => words.split(' ')));

const MAPS = new Set(
  `labels annotations matchLabels nodeSelector selector data binaryData stringData limits requests hard used capacity
  allocatable overhead podFixed min max default defaultRequest parameters options volumeAttributes attributes allocatedResources
  allocatedResourceStatuses disruptedPods attachmentMetadata`.split(/\s+/),
);

/** The tests run in order, on the value and on the last field name of its path. */
const STRING_SORTS = {
  bytes: (value, field, path) =>
    /^(caBundle|certificate)$/.test(field) ||
    (/^(data|binaryData|request)$/.test(path.at(-2) === 'spec' ? field : path[0]) &&
      /^[\w+/]{4,}={0,2}$/.test(value) &&
      value.length % 4 === 0),
  cel: (_value, field) => /[eE]xpression$/.test(field),
  cron: (_value, field) => field === 'schedule',
  time: (value) => /^\d{4}-\d\d-\d\dT/.test(value),
  cidr: (value) => /^(\d+(\.\d+){3}|[\da-f]*:[\da-f:]+)\/\d+$/.test(value),
  ip: (value) => /^(\d+(\.\d+){3}|[\da-f]+:[\da-f:]*:[\da-f]+)$/.test(value),
  percent: (value) => /^\d+%$/.test(value),
  quantity: (value, field) =>
    (/^\d+(m|k|M|G|Ki|Mi|Gi)?$/.test(value) && !/^(values?|resourceVersion|\w+Indexes)$/.test(field)) ||
    /^\d+(m|k|Mi|Gi)$/.test(value),
  url: (value) => value.startsWith('https://'),
  path: (value, field) => /(path|Path|Dir|directory|Profile)$/.test(field) || value.startsWith('/'),
};

const fieldOf = (path) => path.findLast((key) => typeof key === 'string');
const membersOf = (path, value) =>
  ENUMS.find(([fields, members]) => fields.includes(fieldOf(path)) && members.includes(value))?.[1];

export const isMap = (path, value) =>
  isTree(value) &&
  !Array.isArray(value) &&
  MAPS.has(path.at(-1)) &&
  !['matchLabels', 'matchExpressions', 'nodeSelectorTerms', 'name'].some((key) => key in value);

export function sortOf(path, value) {
  if (typeof value !== 'string') return typeof value;
  if (membersOf(path, value)) return 'word';
  return Object.keys(STRING_SORTS).find((sort) => STRING_SORTS[sort](value, fieldOf(path), path)) ?? 'text';
}

/** A whole number that depends only on `seed`. */
export const draw = (seed) => createHash('sha256').update(seed).digest().readUInt32BE();

/** The other members of the closed set that `value` is in, starting at a place that `seed` picks. */
export function otherWords(path, value, seed) {
  const others = membersOf(path, value)?.filter((word) => word !== value) ?? [];
  return others.map((_, index) => others[(draw(seed) + index) % others.length]);
}

/** A well-formed value of the same sort. `step`, from 1 to 9, says how far from `value` it is. */
export function neighbour(path, value, step, seed) {
  const raise = (digits) => Number(digits) + step;
  switch (sortOf(path, value)) {
    case 'boolean':
      return !value;
    case 'number':
      return value + step;
    case 'word':
      return otherWords(path, value, seed)[0];
    case 'bytes':
      return btoa(atob(value) + '\n'.repeat(step));
    case 'cel':
      return `${'('.repeat(step)}${value}${')'.repeat(step)}`;
    case 'cron':
      return value.replace(/^\S+/, step);
    case 'time':
      return value.replace(/(?<=T)\d\d/, (hour) => String(raise(hour)).padStart(2, '0'));
    case 'cidr':
      return value.replace(/\d+$/, (bits) => (/^(32|64|128)$/.test(bits) ? bits - step : raise(bits)));
    case 'ip':
      return value.replace(/\d+$/, raise);
    case 'percent':
    case 'quantity':
      return value.replace(/^\d+/, raise);
    default:
      return `${value}${step}`;
  }
}
