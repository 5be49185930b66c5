// Samples of workloads and storage with the fields that gates add.
import { claimSpec, selector, template } from '../kinds/_samples/_parts.mjs';
import { sweepFlags } from './_sweep.mjs';

export const flags = sweepFlags({
  on: `HPAConfigurableTolerance HPAScaleToZero MaxUnavailableStatefulSet DeploymentReplicaSetTerminatingReplicas
    MutableCSINodeAllocatableCount CrossNamespaceVolumeDataSource`,
});

const workload = (spec, rest) => ({ spec: { selector, template: template(), ...spec }, ...rest });
const scaler = (spec) => ({
  spec: { ...spec, maxReplicas: 5, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } },
});
const target = { type: 'Value', value: '30' };
export const queue = { type: 'External', external: { metric: { name: 'queue' }, target } };
export const visits = {
  type: 'Object',
  object: { describedObject: { apiVersion: 'v1', kind: 'Service', name: 'web' }, metric: { name: 'visits' }, target },
};
export const cpu = { type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 60 } } };
export const fromZero = (...metrics) => scaler({ minReplicas: 0, metrics }).spec;

const draining = (kind, resource) => ({
  apiVersion: 'apps/v1',
  kind,
  resource,
  fields: /terminatingReplicas/,
  statusHasHistory: true,
  samples: { draining: workload({}, { status: { replicas: 2, terminatingReplicas: 3 } }) },
});

export default [
  {
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    resource: 'horizontalpodautoscalers',
    fields: /tolerance|minReplicas|metrics$/,
    samples: {
      minimal: scaler(),
      tolerant: scaler({
        behavior: { scaleUp: { tolerance: '50m' }, scaleDown: { tolerance: '200m', stabilizationWindowSeconds: 60 } },
      }),
      'to zero': { spec: fromZero(queue) },
    },
    tries: {
      'spec.behavior.scaleUp.tolerance': ['0.05', 0.5, '0', '3'],
      'spec.minReplicas': [0],
      spec: [fromZero(visits), fromZero(cpu), fromZero(cpu, queue)],
    },
  },
  {
    apiVersion: 'apps/v1',
    kind: 'StatefulSet',
    resource: 'statefulsets',
    fields: /updateStrategy/,
    samples: {
      minimal: workload(),
      counted: workload({ updateStrategy: { type: 'RollingUpdate', rollingUpdate: { partition: 1, maxUnavailable: 2 } } }),
      'by share': workload({ updateStrategy: { type: 'RollingUpdate', rollingUpdate: { partition: 1, maxUnavailable: '30%' } } }),
    },
    tries: { 'spec.updateStrategy': [{}, { type: 'RollingUpdate' }, { rollingUpdate: {} }, { type: 'OnDelete' }] },
  },
  draining('Deployment', 'deployments'),
  draining('ReplicaSet', 'replicasets'),
  {
    apiVersion: 'storage.k8s.io/v1',
    kind: 'CSIDriver',
    resource: 'csidrivers',
    cluster: true,
    fields: /nodeAllocatable/,
    samples: { minimal: { spec: {} }, polled: { spec: { nodeAllocatableUpdatePeriodSeconds: 60 } } },
    tries: { 'spec.nodeAllocatableUpdatePeriodSeconds': [9, 10] },
  },
  {
    apiVersion: 'storage.k8s.io/v1',
    kind: 'CSINode',
    resource: 'csinodes',
    cluster: true,
    fields: /allocatable|nodeID/,
    samples: { counted: { spec: { drivers: [{ name: 'disk.example.com', nodeID: 'node-1', allocatable: { count: 8 } }] } } },
  },
  {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    resource: 'persistentvolumeclaims',
    fields: /dataSource/,
    samples: {
      minimal: { spec: claimSpec },
      borrowed: {
        spec: {
          ...claimSpec,
          dataSourceRef: { apiGroup: 'snapshot.storage.k8s.io', kind: 'VolumeSnapshot', name: 'nightly', namespace: 'backups' },
        },
      },
    },
    tries: {
      'spec.dataSourceRef': [
        { kind: 'PersistentVolumeClaim', name: 'first', namespace: 'sweep' },
        { kind: 'PersistentVolumeClaim', name: 'first' },
      ],
      spec: [
        {
          dataSource: { kind: 'PersistentVolumeClaim', name: 'first' },
          dataSourceRef: { kind: 'PersistentVolumeClaim', name: 'first', namespace: 'backups' },
          ...claimSpec,
        },
      ],
    },
  },
];
