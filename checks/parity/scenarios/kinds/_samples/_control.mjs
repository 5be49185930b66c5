// The kinds that configure the control plane: access, admission, flow control, aggregation, certificates, leases and classes.
import { condition, EARLY, LATE, richSelector, selector } from './_parts.mjs';
import { CERTIFICATE, REQUEST } from './_pem.mjs';

const kindOf = (group) => (kind, resource, samples, more) => ({
  apiVersion: `${group}.k8s.io/v1`,
  kind,
  resource,
  samples,
  cluster: true,
  ...more,
});
const rbac = kindOf('rbac.authorization');
const admission = kindOf('admissionregistration');
const flowControl = kindOf('flowcontrol.apiserver');
const RBAC = 'rbac.authorization.k8s.io';

const resourceRule = { verbs: ['get', 'list'], apiGroups: ['apps'], resources: ['deployments/scale'], resourceNames: ['web'] };
const urlRule = { verbs: ['get'], nonResourceURLs: ['/metrics'] };
const subjects = [
  { kind: 'User', apiGroup: RBAC, name: 'ada' },
  { kind: 'Group', name: 'team:red' },
  { kind: 'ServiceAccount', name: 'runner', namespace: 'shop' },
];
const binding = (kind) => ({
  minimal: { roleRef: { kind, name: 'reader' } },
  rich: { roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'team:reader' }, subjects },
});

const role = rbac(
  'Role',
  'roles',
  { minimal: {}, rich: { rules: [resourceRule] } },
  { cluster: false, tries: { rules: [[urlRule]] } },
);
const clusterRole = rbac(
  'ClusterRole',
  'clusterroles',
  {
    minimal: {},
    rich: { rules: [resourceRule, urlRule], aggregationRule: { clusterRoleSelectors: [richSelector] } },
  },
  { tries: { rules: [[{ ...resourceRule, ...urlRule }]] } },
);
const roleBinding = rbac('RoleBinding', 'rolebindings', binding('Role'), { cluster: false });
const clusterRoleBinding = rbac('ClusterRoleBinding', 'clusterrolebindings', binding('ClusterRole'));

// The sweeps turn the webhook and policy plugins off, so none of these is ever called.
const hook = {
  name: 'check.hooks.example',
  clientConfig: { url: 'https://hooks.invalid/check' },
  sideEffects: 'None',
  admissionReviewVersions: ['v1'],
};
const rule = {
  operations: ['CREATE', 'UPDATE'],
  apiGroups: ['example.com'],
  apiVersions: ['v1'],
  resources: ['widgets'],
  scope: 'Namespaced',
};
const matchConditions = [{ name: 'example.com/not-dry', expression: '!request.dryRun' }];
const richHook = {
  ...hook,
  clientConfig: { service: { namespace: 'system', name: 'hooks', path: '/check', port: 8443 }, caBundle: CERTIFICATE },
  rules: [rule],
  failurePolicy: 'Ignore',
  matchPolicy: 'Exact',
  timeoutSeconds: 5,
  namespaceSelector: richSelector,
  objectSelector: selector,
  matchConditions,
};
const hookTries = {
  'webhooks[0].name': ['two.parts'],
  'webhooks[0].timeoutSeconds': [30, 31],
  'webhooks[0].clientConfig.service': [{ namespace: 'system', name: 'hooks' }],
  'webhooks[0].rules': [
    ['*', 'pods'],
    ['*', 'pods/log'],
    ['*/*', 'pods'],
    ['pods/*', 'pods/log'],
    ['*/log', 'pods/log'],
  ].map((resources) => [{ resources, operations: ['*'], apiGroups: [''], apiVersions: ['*'] }]),
};

const validatingHooks = admission(
  'ValidatingWebhookConfiguration',
  'validatingwebhookconfigurations',
  { minimal: { webhooks: [hook] }, rich: { webhooks: [richHook] } },
  { tries: hookTries },
);
const mutatingHooks = admission(
  'MutatingWebhookConfiguration',
  'mutatingwebhookconfigurations',
  {
    minimal: { webhooks: [hook] },
    rich: { webhooks: [{ ...richHook, reinvocationPolicy: 'IfNeeded' }] },
  },
  { tries: hookTries },
);

const matchResources = {
  resourceRules: [{ ...rule, resourceNames: ['one'] }],
  excludeResourceRules: [{ operations: ['*'], apiGroups: ['*'], apiVersions: ['*'], resources: ['leases'] }],
  namespaceSelector: selector,
  objectSelector: selector,
  matchPolicy: 'Exact',
};

const policy = admission(
  'ValidatingAdmissionPolicy',
  'validatingadmissionpolicies',
  {
    minimal: { spec: { matchConstraints: { resourceRules: [rule] }, validations: [{ expression: 'object.spec.size < 5' }] } },
    rich: {
      spec: {
        paramKind: { apiVersion: 'example.com/v1', kind: 'Limit' },
        matchConstraints: matchResources,
        matchConditions,
        failurePolicy: 'Ignore',
        variables: [{ name: 'size', expression: 'object.spec.size' }],
        validations: [
          {
            expression: 'variables.size <= params.most',
            message: 'too large',
            messageExpression: '"at most " + string(params.most)',
            reason: 'Forbidden',
          },
        ],
        auditAnnotations: [{ key: 'size', valueExpression: 'string(variables.size)' }],
      },
      status: {
        observedGeneration: 1,
        typeChecking: { expressionWarnings: [{ fieldRef: 'spec.validations[0].expression', warning: 'no such field' }] },
        conditions: [condition('Checked')],
      },
    },
  },
  {
    tries: {
      'spec.validations[0].expression': [
        'params.most > 1',
        'variables.none',
        'request.colour == 1',
        'authorizer.group("").resource("pods").check("get").allowed()',
        '1 + "a" == 2',
      ],
      'spec.validations[0].message': ['two\nlines', ' '],
    },
  },
);

const policyBinding = admission(
  'ValidatingAdmissionPolicyBinding',
  'validatingadmissionpolicybindings',
  {
    minimal: { spec: { policyName: 'sizes', validationActions: ['Deny'] } },
    rich: {
      spec: {
        policyName: 'sizes',
        validationActions: ['Warn', 'Audit'],
        matchResources,
        paramRef: { name: 'limits', namespace: 'shop', parameterNotFoundAction: 'Allow' },
      },
    },
  },
  {
    tries: {
      'spec.paramRef': [
        { selector, parameterNotFoundAction: 'Deny' },
        { name: 'limits', selector, parameterNotFoundAction: 'Deny' },
      ],
    },
  },
);

/** For kinds whose conditions the server writes by itself, with its own wording. */
const ownConditions = {
  settled: (object) => object.status?.conditions?.length > 0,
  mask: (object) => ({ ...object, status: { conditions: object.status?.conditions?.map(({ message, ...rest }) => rest) } }),
};

const flowSchema = flowControl(
  'FlowSchema',
  'flowschemas',
  {
    minimal: { spec: { priorityLevelConfiguration: { name: 'workload-low' } } },
    rich: {
      spec: {
        priorityLevelConfiguration: { name: 'absent' },
        matchingPrecedence: 500,
        distinguisherMethod: { type: 'ByUser' },
        rules: [
          {
            subjects: [
              { kind: 'User', user: { name: 'ada' } },
              { kind: 'Group', group: { name: 'red' } },
              { kind: 'ServiceAccount', serviceAccount: { namespace: 'shop', name: 'runner' } },
            ],
            resourceRules: [
              {
                verbs: ['get', 'list'],
                apiGroups: ['apps'],
                resources: ['deployments'],
                namespaces: ['shop'],
                clusterScope: true,
              },
            ],
            nonResourceRules: [urlRule],
          },
        ],
      },
    },
  },
  { ...ownConditions, tries: { 'spec.matchingPrecedence': [1, 10000, 10001] } },
);

const priorityLevel = flowControl(
  'PriorityLevelConfiguration',
  'prioritylevelconfigurations',
  {
    minimal: { spec: { type: 'Limited', limited: { limitResponse: { type: 'Reject' } } } },
    rich: {
      spec: {
        type: 'Limited',
        limited: {
          nominalConcurrencyShares: 5,
          lendablePercent: 20,
          borrowingLimitPercent: 150,
          limitResponse: { type: 'Queue', queuing: { queues: 16, handSize: 4, queueLengthLimit: 20 } },
        },
      },
      status: { conditions: [condition('Reviewed')] },
    },
  },
  {
    tries: {
      spec: [{ type: 'Exempt' }, { type: 'Exempt', exempt: { nominalConcurrencyShares: 1, lendablePercent: 5 } }],
      'spec.limited.limitResponse': [{ type: 'Queue', queuing: { queues: 512, handSize: 8 } }],
    },
  },
);

// The Service that the rich sample names does not exist, so the aggregator has nothing to dial.
const served = (group, spec) => ({
  metadata: { name: `v1.${group}` },
  spec: { group, version: 'v1', groupPriorityMinimum: 100, versionPriority: 10, ...spec },
});
const apiService = kindOf('apiregistration')(
  'APIService',
  'apiservices',
  {
    minimal: (copy) => served(`local${copy}.example.com`),
    rich: (copy) =>
      served(`remote${copy}.example.com`, {
        service: { namespace: 'system', name: 'absent', port: 8443 },
        caBundle: CERTIFICATE,
        insecureSkipTLSVerify: false,
      }),
  },
  {
    ...ownConditions,
    tries: {
      'spec.insecureSkipTLSVerify': [true],
      'spec.caBundle': [btoa('words')],
      'spec.groupPriorityMinimum': [20000, 20001],
      'spec.versionPriority': [1000, 1001],
    },
  },
);

const signingRequest = kindOf('certificates')(
  'CertificateSigningRequest',
  'certificatesigningrequests',
  {
    minimal: { spec: { request: REQUEST, signerName: 'example.com/signer', usages: ['client auth'] } },
    rich: {
      spec: {
        request: REQUEST,
        signerName: 'kubernetes.io/kube-apiserver-client',
        usages: ['digital signature', 'client auth'],
        expirationSeconds: 3600,
        username: 'forged',
        uid: 'forged',
        groups: ['forged'],
      },
      status: { certificate: CERTIFICATE, conditions: [condition('Reviewed', { lastUpdateTime: LATE })] },
    },
  },
  {
    statusHasHistory: true,
    // `extra` holds a fingerprint of the caller's certificate, which is new in every run.
    mask: (object) => ({
      ...object,
      spec: { ...object.spec, extra: Object.fromEntries(Object.keys(object.spec.extra ?? {}).map((key) => [key, '<chosen>'])) },
    }),
    tries: {
      'spec.expirationSeconds': [599, 600],
      'spec.signerName': ['kubernetes.io/legacy-unknown', 'example/signer', 'example.com/a/b', 'example.com/a.b'],
    },
  },
);

const lease = kindOf('coordination')(
  'Lease',
  'leases',
  {
    minimal: {},
    rich: {
      spec: {
        holderIdentity: 'one',
        leaseDurationSeconds: 15,
        leaseTransitions: 2,
        acquireTime: EARLY.replace('Z', '.000001Z'),
        renewTime: LATE.replace('Z', '.500000Z'),
      },
    },
  },
  {
    cluster: false,
    tries: { 'spec.strategy': ['OldestEmulationVersion'], 'spec.preferredHolder': ['two'], 'spec.renewTime': [LATE] },
  },
);

const priorityClass = kindOf('scheduling')(
  'PriorityClass',
  'priorityclasses',
  {
    minimal: {},
    rich: { value: 1000, globalDefault: true, description: 'for the shop', preemptionPolicy: 'Never' },
  },
  { tries: { value: [1000000000, 1000000001], 'metadata.name': ['system-mine'] } },
);

const runtimeClass = kindOf('node')('RuntimeClass', 'runtimeclasses', {
  minimal: { handler: 'runc' },
  rich: {
    handler: 'sandbox',
    overhead: { podFixed: { cpu: '100m', memory: '32Mi' } },
    scheduling: {
      nodeSelector: { sandbox: 'yes' },
      tolerations: [{ key: 'sandbox', operator: 'Equal', value: 'yes', effect: 'NoSchedule' }],
    },
  },
});

export default [
  role,
  clusterRole,
  roleBinding,
  clusterRoleBinding,
  validatingHooks,
  mutatingHooks,
  policy,
  policyBinding,
  flowSchema,
  priorityLevel,
  apiService,
  signingRequest,
  lease,
  priorityClass,
  runtimeClass,
];
