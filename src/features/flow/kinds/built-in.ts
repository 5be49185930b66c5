// The flow schemas and priority levels that every cluster has. The mandatory ones cannot be changed; the suggested ones can.
import type { Features } from '../../../model/release/features.ts';
import type {
  FlowSchemaSpec,
  PolicyRulesWithSubjects,
  PriorityLevelConfigurationSpec,
  ResourcePolicyRule,
  Subject,
} from '../../../model/schema/types/flowcontrol-v1.ts';

type Rules = Omit<PolicyRulesWithSubjects, 'subjects'>;
export type Specs<Spec> = Readonly<Record<string, Spec>>;

const user = (name: string): Subject => ({ kind: 'User', user: { name } });
const group = (name: string): Subject => ({ kind: 'Group', group: { name } });
const systemAccount = (name: string): Subject => ({ kind: 'ServiceAccount', serviceAccount: { namespace: 'kube-system', name } });
const inAnyNamespace = (verbs: string[], apiGroup: string, ...resources: string[]): ResourcePolicyRule => ({
  verbs,
  apiGroups: [apiGroup],
  resources,
  namespaces: ['*'],
});

const EVERYONE = [group('system:unauthenticated'), group('system:authenticated')];
const CONTROLLER_MANAGER = user('system:kube-controller-manager');
const SCHEDULER = user('system:kube-scheduler');
const NODES = group('system:nodes');
const LOCKING = ['get', 'create', 'update'];
const LEASE_LOCKS = inAnyNamespace(LOCKING, 'coordination.k8s.io', 'leases');
const EVERYTHING: Rules = {
  resourceRules: [{ ...inAnyNamespace(['*'], '*', '*'), clusterScope: true }],
  nonResourceRules: [{ verbs: ['*'], nonResourceURLs: ['*'] }],
};

function schema(
  level: string,
  matchingPrecedence: number,
  flowsBy: string | undefined,
  subjects: Subject[],
  rules = EVERYTHING,
): FlowSchemaSpec {
  return {
    priorityLevelConfiguration: { name: level },
    matchingPrecedence,
    ...(flowsBy && { distinguisherMethod: { type: flowsBy } }),
    rules: [{ subjects, ...rules }],
  };
}

function queued(
  nominalConcurrencyShares: number,
  lendablePercent: number,
  queues: number,
  handSize = 6,
): PriorityLevelConfigurationSpec {
  const limitResponse = { type: 'Queue', queuing: { queues, handSize, queueLengthLimit: 50 } };
  return { type: 'Limited', limited: { nominalConcurrencyShares, limitResponse, lendablePercent } };
}

export const MANDATORY_LEVELS: Specs<PriorityLevelConfigurationSpec> = {
  exempt: { type: 'Exempt', exempt: { nominalConcurrencyShares: 0, lendablePercent: 0 } },
  'catch-all': {
    type: 'Limited',
    limited: { nominalConcurrencyShares: 5, limitResponse: { type: 'Reject' }, lendablePercent: 0 },
  },
};

export const SUGGESTED_LEVELS: Specs<PriorityLevelConfigurationSpec> = {
  'leader-election': queued(10, 0, 16, 4),
  'node-high': queued(40, 25, 64),
  system: queued(30, 33, 64),
  'workload-high': queued(40, 50, 128),
  'workload-low': queued(100, 90, 128),
  'global-default': queued(20, 50, 128),
};

export const MANDATORY_SCHEMAS: Specs<FlowSchemaSpec> = {
  exempt: schema('exempt', 1, undefined, [group('system:masters')]),
  'catch-all': schema('catch-all', 10_000, 'ByUser', EVERYONE),
};

function electionSchemas(features: Features): Specs<FlowSchemaSpec> {
  const leaders = [CONTROLLER_MANAGER, SCHEDULER, systemAccount('*')];
  const system = schema('leader-election', 100, 'ByUser', leaders, { resourceRules: [LEASE_LOCKS] });
  if (features.has('leaseOnlyElections')) return { 'system-leader-election': system };
  // Endpoints and ConfigMaps count as locks too.
  const locks = { resourceRules: [inAnyNamespace(LOCKING, '', 'endpoints', 'configmaps'), LEASE_LOCKS] };
  const endpointWriters = [
    CONTROLLER_MANAGER,
    systemAccount('endpoint-controller'),
    systemAccount('endpointslicemirroring-controller'),
  ];
  return {
    'system-leader-election': system,
    'endpoint-controller': schema('workload-high', 150, 'ByUser', endpointWriters, {
      resourceRules: [inAnyNamespace(LOCKING, '', 'endpoints')],
    }),
    'workload-leader-election': schema('leader-election', 200, 'ByUser', [systemAccount('*')], locks),
  };
}

export function suggestedSchemas(features: Features): Specs<FlowSchemaSpec> {
  const probes = { nonResourceRules: [{ verbs: ['get'], nonResourceURLs: ['/healthz', '/readyz', '/livez'] }] };
  const heartbeats = {
    resourceRules: [
      { ...inAnyNamespace(['*'], '', 'nodes', 'nodes/status'), clusterScope: true },
      inAnyNamespace(['*'], 'coordination.k8s.io', 'leases'),
    ],
  };
  return {
    probes: schema('exempt', 2, undefined, EVERYONE, probes),
    ...electionSchemas(features),
    'system-node-high': schema('node-high', 400, 'ByUser', [NODES], heartbeats),
    'system-nodes': schema('system', 500, 'ByUser', [NODES]),
    'kube-controller-manager': schema('workload-high', 800, 'ByNamespace', [CONTROLLER_MANAGER]),
    'kube-scheduler': schema('workload-high', 800, 'ByNamespace', [SCHEDULER]),
    'kube-system-service-accounts': schema('workload-high', 900, 'ByNamespace', [systemAccount('*')]),
    'service-accounts': schema('workload-low', 9000, 'ByUser', [group('system:serviceaccounts')]),
    'global-default': schema('global-default', 9900, 'ByUser', EVERYONE),
  };
}
