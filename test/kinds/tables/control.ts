import { ADMISSION, RBAC } from '../../support/paths.ts';
import { AGE } from './table.ts';

const FLOW_CONTROL = '/apis/flowcontrol.apiserver.k8s.io/v1';
const PLAIN_FINALIZER = ['metadata.finalizers[0]', 'plain', 'Invalid'];
const SERVICE = 'webhooks[0].clientConfig.service';
const FIELD_REF = 'status.typeChecking.expressionWarnings[0].fieldRef';
const rule = { operations: ['CREATE'], apiGroups: ['example.com'], apiVersions: ['v1'], resources: ['widgets'] };

export const controlTables = {
  Role: {
    at: `${RBAC}/namespaces/default/roles`,
    name: 'any:Name',
    sample: { rules: [{ verbs: ['get'], apiGroups: [''], resources: ['pods'] }] },
    create: [
      PLAIN_FINALIZER,
      ['metadata.generateName', '.', 'Invalid'],
      ['rules[0].verbs', undefined, 'Required'],
      ['rules[0].nonResourceURLs', ['/a'], 'Invalid'],
    ],
  },
  ClusterRoleBinding: {
    at: `${RBAC}/clusterrolebindings`,
    sample: { roleRef: { kind: 'ClusterRole', name: 'view' }, subjects: [{ kind: 'User', name: 'ada' }] },
    defaults: { 'subjects[0].apiGroup': 'rbac.authorization.k8s.io' },
    create: [
      PLAIN_FINALIZER,
      ['roleRef.kind', 'Role', 'NotSupported'],
      ['subjects[0].kind', 'ServiceAccount', 'subjects[0].namespace Required'],
    ],
    update: [['roleRef.name', 'edit', 'roleRef Invalid']],
    cells: ['sample', 'ClusterRole/view', AGE, 'ada', '', ''],
  },
  MutatingWebhookConfiguration: {
    at: `${ADMISSION}/mutatingwebhookconfigurations`,
    sample: {
      webhooks: [
        {
          name: 'a.example.com',
          clientConfig: { service: { namespace: 'a', name: 'b' } },
          sideEffects: 'None',
          admissionReviewVersions: ['v1'],
        },
      ],
    },
    defaults: { [`${SERVICE}.port`]: 443, 'webhooks[0].timeoutSeconds': 10, 'webhooks[0].reinvocationPolicy': 'Never' },
    create: [
      ['metadata.finalizers[0]', 'plain', 'ok'],
      [`${SERVICE}.name`, undefined, `${SERVICE}.namespace Required`],
      [`${SERVICE}.namespace`, undefined, `${SERVICE}.name Required`],
      ['webhooks[0].clientConfig', { url: 'http://hooks.invalid' }, 'webhooks[0].clientConfig.url Invalid'],
      ['webhooks[0].sideEffects', 'Some', 'NotSupported'],
      ['webhooks[0].rules[0]', { ...rule, resources: ['pods/*', 'pods/log'] }, 'webhooks[0].rules[0].resources[1] Invalid'],
    ],
    update: [['webhooks[0].timeoutSeconds', 30, 'counts']],
  },
  ValidatingAdmissionPolicy: {
    at: `${ADMISSION}/validatingadmissionpolicies`,
    sample: {
      spec: {
        matchConstraints: { resourceRules: [rule] },
        variables: [{ name: 'a', expression: 'true' }],
        validations: [{ expression: 'variables.a' }],
      },
    },
    status: { typeChecking: { expressionWarnings: [{ fieldRef: 'spec.validations[0].expression', warning: 'a' }] } },
    create: [
      ['spec.variables[0].expression', '', 'spec.validations[0].expression Invalid, Required'],
      ['spec.validations[0].expression', 'params.a == 1', 'Invalid'],
      ['spec.validations[0].expression', 'cel.bind(a, true, a)', 'Invalid'],
    ],
    writeStatus: [
      [FIELD_REF, 'spec.a[*].b', 'ok'],
      [FIELD_REF, 'spec.a[', 'Invalid'],
      ['metadata.labels', { a: 'b' }, 'drops'],
    ],
    cells: ['sample', 1, '<unset>', AGE],
  },
  FlowSchema: {
    at: `${FLOW_CONTROL}/flowschemas`,
    sample: { spec: { priorityLevelConfiguration: { name: 'catch-all' } } },
    changesByItself: true,
    defaults: { 'spec.matchingPrecedence': 1000 },
    create: [PLAIN_FINALIZER, ['spec.matchingPrecedence', 1, 'Invalid']],
    update: [['spec.matchingPrecedence', 2, 'counts']],
  },
  PriorityLevelConfiguration: {
    at: `${FLOW_CONTROL}/prioritylevelconfigurations`,
    sample: { spec: { type: 'Limited', limited: { limitResponse: { type: 'Queue', queuing: {} } } } },
    create: [PLAIN_FINALIZER, ['spec.limited.limitResponse.queuing.handSize', 11, 'Invalid']],
    cells: ['sample', 'Limited', 30, 64, 8, 50, AGE],
  },
  Lease: {
    at: '/apis/coordination.k8s.io/v1/namespaces/default/leases',
    sample: { spec: { holderIdentity: 'one' } },
    create: [
      ['spec.leaseDurationSeconds', 0, 'Invalid'],
      ['spec.preferredHolder', 'two', 'drops'],
    ],
    update: [['metadata.resourceVersion', undefined, 'Invalid']],
    cells: ['sample', 'one', AGE],
  },
  PriorityClass: {
    at: '/apis/scheduling.k8s.io/v1/priorityclasses',
    sample: { value: 5 },
    create: [
      ['value', 1_000_000_001, 'Forbidden'],
      ['metadata.name', 'system-mine', 'Forbidden'],
    ],
    update: [['value', 6, 'Forbidden']],
    cells: ['sample', 5, false, AGE, 'PreemptLowerPriority'],
  },
  RuntimeClass: {
    at: '/apis/node.k8s.io/v1/runtimeclasses',
    sample: { handler: 'runc' },
    create: [
      ['overhead.podFixed', { cpu: '-1' }, 'overhead.limits[cpu] Invalid'],
      ['scheduling.nodeSelector', { 'beta.kubernetes.io/os': 'a' }, 'warns'],
    ],
    update: [['handler', 'other', 'Invalid']],
    cells: ['sample', 'runc', AGE],
  },
};
