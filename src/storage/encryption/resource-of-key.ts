/** The keys of most built-in resources leave out the group. Those not listed here are of the core group. */
const RESOURCES_BY_GROUP: Readonly<Record<string, string>> = {
  'admissionregistration.k8s.io':
    'mutatingwebhookconfigurations validatingwebhookconfigurations validatingadmissionpolicies validatingadmissionpolicybindings ' +
    'mutatingadmissionpolicies mutatingadmissionpolicybindings',
  apps: 'controllerrevisions daemonsets deployments replicasets statefulsets',
  autoscaling: 'horizontalpodautoscalers',
  batch: 'cronjobs jobs',
  'certificates.k8s.io': 'certificatesigningrequests clustertrustbundles podcertificaterequests',
  'coordination.k8s.io': 'leases leasecandidates',
  'discovery.k8s.io': 'endpointslices',
  'flowcontrol.apiserver.k8s.io': 'flowschemas prioritylevelconfigurations',
  'networking.k8s.io': 'ingresses ingressclasses ipaddresses networkpolicies servicecidrs',
  'node.k8s.io': 'runtimeclasses',
  policy: 'poddisruptionbudgets',
  'rbac.authorization.k8s.io': 'clusterrolebindings clusterroles rolebindings roles',
  'resource.k8s.io': 'deviceclasses devicetaintrules resourceclaims resourceclaimtemplates resourceslices',
  'scheduling.k8s.io': 'priorityclasses',
  'storage.k8s.io': 'csidrivers csinodes csistoragecapacities storageclasses volumeattachments volumeattributesclasses',
};

const GROUPS = new Map(
  Object.entries(RESOURCES_BY_GROUP).flatMap(([group, resources]) => resources.split(' ').map((resource) => [resource, group])),
);

/** Keys that are older than their resources' names. */
const RENAMED = new Map([
  ['minions', 'nodes'],
  ['controllers', 'replicationcontrollers'],
  ['ingress', 'ingresses'],
]);

/** The resource that a `/registry/…` key belongs to. */
export function resourceOfKey(key: string): { group: string; resource: string } {
  const [, , first = '', second = ''] = key.split('/', 4);
  // The group of a custom resource always has a dot.
  if (first.includes('.')) return { group: first, resource: second };
  const resource = first === 'services' && second === 'endpoints' ? second : (RENAMED.get(first) ?? first);
  return { group: GROUPS.get(resource) ?? '', resource };
}

/** The same as one name, such as `events` or `leases.coordination.k8s.io`. */
export function resourceIdOfKey(key: string): string {
  const { group, resource } = resourceOfKey(key);
  return group ? `${resource}.${group}` : resource;
}

/** Whether kube-apiserver itself stores the group's resources, and not its servers for extensions and aggregation. */
export const isOwnGroup = (group: string): boolean =>
  group === '' || group === 'events.k8s.io' || Object.hasOwn(RESOURCES_BY_GROUP, group);
