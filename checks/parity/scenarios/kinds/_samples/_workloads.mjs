// The kinds that run, scale or protect pods. Their pod templates are small: _pods.mjs covers the fields of a pod.
import { claimSpec, condition, EARLY, LATE, richSelector, selector, template, UID } from './_parts.mjs';

const kindOf = (apiVersion) => (kind, resource, samples, more) => ({ apiVersion, kind, resource, samples, ...more });
const apps = kindOf('apps/v1');
const batch = kindOf('batch/v1');

const base = { selector, template: template() };
const counts = { replicas: 3, readyReplicas: 2, availableReplicas: 2, observedGeneration: 1 };
const templateTries = {
  'spec.template.spec.restartPolicy': ['Never', 'OnFailure', 'Always'],
  'spec.template.spec.activeDeadlineSeconds': [60],
  'spec.template.spec.ephemeralContainers': [[{ name: 'debug', image: 'tools' }]],
  'spec.template.spec.containers[0].ports': [[{ containerPort: 0 }]],
  'spec.template.spec.nodeSelector': [{ 'beta.kubernetes.io/arch': 'amd64' }],
};

const deployment = apps(
  'Deployment',
  'deployments',
  {
    minimal: { spec: base },
    rich: {
      spec: {
        ...base,
        selector: richSelector,
        replicas: 3,
        minReadySeconds: 10,
        progressDeadlineSeconds: 300,
        revisionHistoryLimit: 4,
        paused: true,
        strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: '50%', maxUnavailable: 1 } },
      },
      status: {
        ...counts,
        updatedReplicas: 3,
        unavailableReplicas: 1,
        collisionCount: 1,
        conditions: [condition('Available', { lastUpdateTime: LATE })],
      },
    },
    recreate: { spec: { ...base, strategy: { type: 'Recreate' } } },
  },
  {
    statusHasHistory: true,
    tries: {
      ...templateTries,
      'spec.strategy.rollingUpdate': [
        { maxSurge: 0, maxUnavailable: 0 },
        { maxSurge: '0%', maxUnavailable: '0%' },
        { maxSurge: '200%' },
        { maxUnavailable: '200%' },
      ],
    },
  },
);

const replicaSet = apps(
  'ReplicaSet',
  'replicasets',
  {
    minimal: { spec: base },
    rich: {
      spec: { ...base, selector: richSelector, replicas: 3, minReadySeconds: 10 },
      status: { ...counts, fullyLabeledReplicas: 3, terminatingReplicas: 1, conditions: [condition('ReplicaFailure')] },
    },
  },
  { tries: templateTries },
);

const replicationController = kindOf('v1')(
  'ReplicationController',
  'replicationcontrollers',
  {
    minimal: { spec: { template: template() } },
    rich: {
      spec: { template: template(), selector: { app: 'web' }, replicas: 3, minReadySeconds: 10 },
      status: { ...counts, fullyLabeledReplicas: 3, conditions: [condition('ReplicaFailure')] },
    },
  },
  { tries: templateTries },
);

const statefulSet = apps(
  'StatefulSet',
  'statefulsets',
  {
    minimal: { spec: base },
    rich: {
      spec: {
        ...base,
        replicas: 3,
        serviceName: 'db',
        podManagementPolicy: 'Parallel',
        minReadySeconds: 5,
        revisionHistoryLimit: 4,
        ordinals: { start: 1 },
        updateStrategy: { type: 'RollingUpdate', rollingUpdate: { partition: 1, maxUnavailable: 2 } },
        persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete', whenScaled: 'Retain' },
        volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claimSpec }],
      },
      status: {
        ...counts,
        currentReplicas: 1,
        updatedReplicas: 2,
        currentRevision: 'db-one',
        updateRevision: 'db-two',
        collisionCount: 1,
        conditions: [condition('Rolled')],
      },
    },
    'on delete': { spec: { ...base, updateStrategy: { type: 'OnDelete' } } },
  },
  {
    statusHasHistory: true,
    tries: { ...templateTries, 'spec.template.spec.containers[0].volumeMounts': [[{ name: 'none', mountPath: '/data' }]] },
  },
);

const daemonSet = apps(
  'DaemonSet',
  'daemonsets',
  {
    minimal: { spec: base },
    rich: {
      spec: {
        selector,
        template: template({ nodeSelector: { disk: 'ssd' } }),
        minReadySeconds: 5,
        revisionHistoryLimit: 4,
        updateStrategy: { type: 'RollingUpdate', rollingUpdate: { maxUnavailable: 0, maxSurge: '10%' } },
      },
      status: {
        currentNumberScheduled: 3,
        desiredNumberScheduled: 4,
        numberMisscheduled: 1,
        numberReady: 2,
        numberAvailable: 2,
        numberUnavailable: 2,
        updatedNumberScheduled: 1,
        observedGeneration: 1,
        collisionCount: 1,
        conditions: [condition('Rolled')],
      },
    },
  },
  {
    tries: {
      ...templateTries,
      'spec.updateStrategy': [{ type: 'OnDelete' }, { rollingUpdate: { maxSurge: 1 } }],
      'metadata.annotations[deprecated.daemonset.template.generation]': ['5', 'five'],
    },
  },
);

const controllerRevision = apps(
  'ControllerRevision',
  'controllerrevisions',
  {
    minimal: { data: { kept: 'as it is' } },
    rich: {
      metadata: { ownerReferences: [{ apiVersion: 'apps/v1', kind: 'DaemonSet', name: 'agent', uid: UID, controller: true }] },
      data: { spec: { replicas: 1 } },
      revision: 4,
    },
  },
  { tries: { data: ['text', [1], null] } },
);

const once = { spec: { ...template().spec, restartPolicy: 'Never' } };

const job = batch(
  'Job',
  'jobs',
  {
    minimal: { spec: { template: once } },
    rich: {
      spec: {
        template: once,
        parallelism: 2,
        completions: 4,
        backoffLimit: 3,
        activeDeadlineSeconds: 600,
        ttlSecondsAfterFinished: 60,
        suspend: false,
        podReplacementPolicy: 'Failed',
        podFailurePolicy: {
          rules: [
            { action: 'FailJob', onExitCodes: { containerName: 'app', operator: 'In', values: [2, 42] } },
            { action: 'Ignore', onPodConditions: [{ type: 'DisruptionTarget', status: 'True' }] },
          ],
        },
      },
      status: {
        startTime: EARLY,
        active: 2,
        ready: 1,
        terminating: 1,
        succeeded: 1,
        failed: 1,
        uncountedTerminatedPods: { succeeded: ['pod-one'], failed: ['pod-two'] },
      },
    },
    indexed: {
      spec: {
        template: once,
        completionMode: 'Indexed',
        completions: 5,
        parallelism: 5,
        backoffLimitPerIndex: 1,
        maxFailedIndexes: 2,
        managedBy: 'example.com/queue',
        successPolicy: { rules: [{ succeededIndexes: '0-2,4', succeededCount: 2 }] },
      },
      status: {
        startTime: EARLY,
        completionTime: LATE,
        succeeded: 3,
        failed: 2,
        completedIndexes: '0-2',
        failedIndexes: '3',
        conditions: [{ type: 'SuccessCriteriaMet', status: 'True' }, condition('Complete', { lastProbeTime: LATE })],
      },
    },
    'manual selector': {
      spec: { manualSelector: true, selector, suspend: true, template: template({ restartPolicy: 'OnFailure' }) },
    },
  },
  {
    statusHasHistory: true,
    unanswered: /^indexed: (update )?spec\.completions (removed|= null)$/,
    tries: {
      ...templateTries,
      'spec.completions': [3],
      'spec.parallelism': [3],
      'spec.completionMode': ['Indexed'],
      'spec.backoffLimitPerIndex': [1],
      'spec.maxFailedIndexes': [1],
      'spec.successPolicy': [{ rules: [{ succeededCount: 1 }] }],
      'spec.podFailurePolicy': [{ rules: [] }],
    },
  },
);

const cronJob = batch(
  'CronJob',
  'cronjobs',
  {
    minimal: { spec: { schedule: '*/5 * * * *', jobTemplate: { spec: { template: once } } } },
    rich: {
      spec: {
        schedule: '30 2 * * 1-5',
        timeZone: 'Europe/Lisbon',
        concurrencyPolicy: 'Forbid',
        suspend: true,
        startingDeadlineSeconds: 120,
        successfulJobsHistoryLimit: 5,
        failedJobsHistoryLimit: 2,
        jobTemplate: { metadata: { labels: { app: 'report' } }, spec: { backoffLimit: 2, template: once } },
      },
      status: {
        active: [{ apiVersion: 'batch/v1', kind: 'Job', name: 'report-1' }],
        lastScheduleTime: LATE,
        lastSuccessfulTime: EARLY,
      },
    },
  },
  {
    tries: {
      'spec.schedule': [
        '@every 90m',
        '@yearly',
        '@reboot',
        '0 0 1 JAN mon',
        '0 0 ? * 7',
        '0 0 0 * *',
        '5-1 * * * *',
        '*/0 * * * *',
        '1,2,10-20/3 * * * *',
        '0 0 * * * *',
        'TZ=UTC 0 0 * * *',
        '0 0 L * *',
      ],
      'spec.timeZone': ['UTC', 'Local', 'Mars/Olympus', '+02:00'],
      'spec.jobTemplate.spec.selector': [selector],
      'spec.jobTemplate.spec.manualSelector': [true],
    },
  },
);

const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
const describedObject = { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress', name: 'main' };
const autoscaler = (version, samples, tries) =>
  kindOf(`autoscaling/${version}`)('HorizontalPodAutoscaler', 'horizontalpodautoscalers', samples, {
    label: `HorizontalPodAutoscaler ${version}`,
    tries,
  });

const autoscalerV1 = autoscaler(
  'v1',
  {
    minimal: { spec: { scaleTargetRef, maxReplicas: 5 } },
    rich: {
      spec: { scaleTargetRef, minReplicas: 2, maxReplicas: 8, targetCPUUtilizationPercentage: 70 },
      status: {
        observedGeneration: 1,
        lastScaleTime: EARLY,
        currentReplicas: 3,
        desiredReplicas: 4,
        currentCPUUtilizationPercentage: 85,
      },
    },
  },
  { 'spec.minReplicas': [6], 'metadata.annotations[autoscaling.alpha.kubernetes.io/metrics]': ['not json', '[{"type":"Pods"}]'] },
);

const autoscalerV2 = autoscaler(
  'v2',
  {
    minimal: { spec: { scaleTargetRef, maxReplicas: 5 } },
    rich: {
      spec: {
        scaleTargetRef,
        minReplicas: 2,
        maxReplicas: 8,
        metrics: [
          { type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 70 } } },
          {
            type: 'Pods',
            pods: { metric: { name: 'requests', selector }, target: { type: 'AverageValue', averageValue: '1k' } },
          },
          {
            type: 'ContainerResource',
            containerResource: { name: 'memory', container: 'app', target: { type: 'AverageValue', averageValue: '200Mi' } },
          },
          { type: 'Object', object: { describedObject, metric: { name: 'hits' }, target: { type: 'Value', value: '2k' } } },
          { type: 'External', external: { metric: { name: 'queue' }, target: { type: 'Value', value: '500m' } } },
        ],
      },
      status: {
        observedGeneration: 1,
        lastScaleTime: EARLY,
        currentReplicas: 3,
        desiredReplicas: 4,
        conditions: [condition('AbleToScale')],
        currentMetrics: [
          { type: 'Resource', resource: { name: 'cpu', current: { averageUtilization: 85, averageValue: '170m' } } },
          { type: 'Pods', pods: { metric: { name: 'requests' }, current: { averageValue: '900' } } },
          {
            type: 'ContainerResource',
            containerResource: { name: 'memory', container: 'app', current: { averageValue: '150Mi' } },
          },
          { type: 'Object', object: { describedObject, metric: { name: 'hits' }, current: { value: '1k' } } },
        ],
      },
    },
    behavior: {
      spec: {
        scaleTargetRef,
        maxReplicas: 5,
        behavior: {
          scaleUp: {
            stabilizationWindowSeconds: 30,
            selectPolicy: 'Min',
            policies: [{ type: 'Percent', value: 50, periodSeconds: 60 }],
          },
          scaleDown: {
            stabilizationWindowSeconds: 600,
            selectPolicy: 'Disabled',
            policies: [{ type: 'Pods', value: 1, periodSeconds: 120 }],
          },
        },
      },
    },
  },
  { 'spec.behavior': [{}, { scaleUp: { tolerance: '50m' } }, { scaleDown: { stabilizationWindowSeconds: 3601 } }] },
);

const disruptionBudget = kindOf('policy/v1')(
  'PodDisruptionBudget',
  'poddisruptionbudgets',
  {
    minimal: {},
    rich: {
      spec: { minAvailable: 2, selector: richSelector, unhealthyPodEvictionPolicy: 'AlwaysAllow' },
      status: {
        observedGeneration: 1,
        disruptionsAllowed: 1,
        currentHealthy: 3,
        desiredHealthy: 2,
        expectedPods: 3,
        disruptedPods: { 'web-0': EARLY },
        conditions: [condition('DisruptionAllowed', { observedGeneration: 1 })],
      },
    },
    percentage: { spec: { maxUnavailable: '25%', selector } },
  },
  { tries: { spec: [{ minAvailable: 1, maxUnavailable: 1 }, { selector: {} }] } },
);

export default [
  deployment,
  replicaSet,
  replicationController,
  statefulSet,
  daemonSet,
  controllerRevision,
  job,
  cronJob,
  autoscalerV1,
  autoscalerV2,
  disruptionBudget,
];
