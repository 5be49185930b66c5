// The roles that are meant for people, and those that every caller has.
import { allow, allowPaths, type DefaultRole, group, needs, unless } from './notation.ts';

/** A rule for core resources, of which `events` later moves to a rule of its own. */
const withEvents = (verbs: string, resources: string): NonNullable<DefaultRole['rules']> => [
  unless('eventsInBothGroups', allow(verbs, 'core', resources)),
  needs('eventsInBothGroups', allow(verbs, 'core', resources.replace(' events', ''))),
  needs('eventsInBothGroups', allow(verbs, 'core events.k8s.io', 'events')),
];

export const peopleRoles = (): DefaultRole[] => [
  { name: 'admin', isAggregate: true },
  { name: 'cluster-admin', boundTo: [group('system:masters')], rules: [allow('*', '*', '*'), allowPaths('*', '*')] },
  { name: 'edit', aggregatesTo: 'admin', isAggregate: true },
  {
    name: 'system:aggregate-to-admin',
    aggregatesTo: 'admin',
    rules: [
      allow('create', 'authorization.k8s.io', 'localsubjectaccessreviews'),
      allow('create delete deletecollection get list patch update watch', 'rbac.authorization.k8s.io', 'rolebindings roles'),
    ],
  },
  {
    name: 'system:aggregate-to-edit',
    aggregatesTo: 'edit',
    rules: [
      allow('get list watch', 'core', 'pods/attach pods/exec pods/portforward pods/proxy secrets services/proxy'),
      allow('impersonate', 'core', 'serviceaccounts'),
      allow('create delete deletecollection patch update', 'core', 'pods pods/attach pods/exec pods/portforward pods/proxy'),
      allow('create', 'core', 'pods/eviction'),
      ...withEvents(
        'create delete deletecollection patch update',
        'configmaps events persistentvolumeclaims replicationcontrollers replicationcontrollers/scale secrets serviceaccounts services services/proxy',
      ),
      allow('create', 'core', 'serviceaccounts/token'),
      allow(
        'create delete deletecollection patch update',
        'apps',
        'daemonsets deployments deployments/rollback deployments/scale replicasets replicasets/scale statefulsets statefulsets/scale',
      ),
      allow('create delete deletecollection patch update', 'autoscaling', 'horizontalpodautoscalers'),
      allow('create delete deletecollection patch update', 'batch', 'cronjobs jobs'),
      allow(
        'create delete deletecollection patch update',
        'extensions',
        'daemonsets deployments deployments/rollback deployments/scale ingresses networkpolicies replicasets replicasets/scale replicationcontrollers/scale',
      ),
      allow('create delete deletecollection patch update', 'policy', 'poddisruptionbudgets'),
      allow('create delete deletecollection patch update', 'networking.k8s.io', 'ingresses networkpolicies'),
      allow('create delete deletecollection get list patch update watch', 'coordination.k8s.io', 'leases'),
      needs(
        'DynamicResourceAllocation',
        allow('create delete deletecollection patch update', 'resource.k8s.io', 'resourceclaims resourceclaimtemplates'),
      ),
    ],
  },
  {
    name: 'system:aggregate-to-view',
    aggregatesTo: 'view',
    rules: [
      allow(
        'get list watch',
        'core',
        'configmaps endpoints persistentvolumeclaims persistentvolumeclaims/status pods replicationcontrollers replicationcontrollers/scale serviceaccounts services services/status',
      ),
      ...withEvents(
        'get list watch',
        'bindings events limitranges namespaces/status pods/log pods/status replicationcontrollers/status resourcequotas resourcequotas/status',
      ),
      allow('get list watch', 'core', 'namespaces'),
      allow('get list watch', 'discovery.k8s.io', 'endpointslices'),
      allow(
        'get list watch',
        'apps',
        'controllerrevisions daemonsets daemonsets/status deployments deployments/scale deployments/status replicasets replicasets/scale replicasets/status statefulsets statefulsets/scale statefulsets/status',
      ),
      allow('get list watch', 'autoscaling', 'horizontalpodautoscalers horizontalpodautoscalers/status'),
      allow('get list watch', 'batch', 'cronjobs cronjobs/status jobs jobs/status'),
      allow(
        'get list watch',
        'extensions',
        'daemonsets daemonsets/status deployments deployments/scale deployments/status ingresses ingresses/status networkpolicies replicasets replicasets/scale replicasets/status replicationcontrollers/scale',
      ),
      allow('get list watch', 'policy', 'poddisruptionbudgets poddisruptionbudgets/status'),
      allow('get list watch', 'networking.k8s.io', 'ingresses ingresses/status networkpolicies'),
      needs(
        'DynamicResourceAllocation',
        allow('get list watch', 'resource.k8s.io', 'resourceclaims resourceclaims/status resourceclaimtemplates'),
      ),
    ],
  },
  {
    name: 'system:basic-user',
    boundTo: [group('system:authenticated')],
    rules: [
      allow('create', 'authorization.k8s.io', 'selfsubjectaccessreviews selfsubjectrulesreviews'),
      allow('create', 'authentication.k8s.io', 'selfsubjectreviews'),
    ],
  },
  {
    name: 'system:discovery',
    boundTo: [group('system:authenticated')],
    rules: [allowPaths('get', '/api /api/* /apis /apis/* /healthz /livez /openapi /openapi/* /readyz /version /version/')],
  },
  {
    name: 'system:public-info-viewer',
    boundTo: [group('system:authenticated'), group('system:unauthenticated')],
    rules: [allowPaths('get', '/healthz /livez /readyz /version /version/')],
  },
  { name: 'view', aggregatesTo: 'edit', isAggregate: true },
];
