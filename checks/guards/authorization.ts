// RBAC with `escalate` and `bind`, the Node authorizer, and the chain that asks them.
import type { Guarded } from './guard.ts';

const RBAC = ['access/rbac'];
const NODES = ['access/nodes'];

const LATER = ['access/later-guards'];

export const AUTHORIZATION: readonly Guarded[] = [
  {
    file: 'kinds/proxy/pod-streams.ts',
    tests: LATER,
    guards: [['a WebSocket needs create', "await core.demand(caller, { ...info, verb: 'create' });", ';']],
  },
  {
    file: 'access/authn/constrained-impersonation.ts',
    tests: LATER,
    guards: [
      ['the request must be granted', 'if (ofRequest) return ofRequest;', ''],
      ['the identity must be granted', 'if (denial) return denial;', ''],
      ['never system:masters', "|| name === 'system:masters'", ''],
      ['an extra has a domain', '!isSound ||', ''],
      ['an account is had by name alone', 'if (account) return isNameAlone ?', 'if (account) return true ?'],
      ['a node is had by name alone', 'if (!isNameAlone || !isDnsSubdomain(node))', 'if (false)'],
      ["only the pod's own node", '&& caller.extra?.[NODE_NAME]?.join() === node', ''],
    ],
  },
  {
    file: 'kinds/resource/claim-rights.ts',
    tests: LATER,
    guards: [
      ['an allocation needs binding', 'changed.length > 0 &&', 'false &&'],
      ['a report needs its driver', 'if (answers.includes(true)) continue;', 'continue;'],
      ["only on the claim's node", '&& isEqual(status.allocation?.nodeSelector?.nodeSelectorTerms, [term])', ''],
    ],
  },
  {
    file: 'access/authz/index.ts',
    tests: [...RBAC, 'access/authentication'],
    guards: [
      ['a refusal stops the request', 'if (!isAllowed) throw refusal(access, decision);', ''],
      ['a further right is demanded', "if (decision.verdict !== 'allow') refuse(caller, attributes, decision);", ''],
      [
        'no opinion is no permission',
        "accessTo(user, access))).verdict === 'allow'",
        "accessTo(user, access))).verdict !== 'deny'",
      ],
    ],
  },
  {
    file: 'access/authz/chain.ts',
    tests: ['access/webhooks'],
    guards: [['a denial is final', "soFar.verdict !== 'no-opinion'", "soFar.verdict === 'allow'"]],
  },
  {
    file: 'access/authz/webhook/authorizer.ts',
    tests: ['access/webhooks'],
    guards: [
      ['denied outweighs allowed', 'if (denied)', 'if (denied && !allowed)'],
      ['a failure follows its policy', 'verdict: settings.onFailure', "verdict: 'no-opinion'"],
    ],
  },
  {
    file: 'access/authz/rbac/rules.ts',
    tests: RBAC,
    guards: [
      ['the verb fits', 'if (!hasWord(rule.verbs, access.verb)) return false;', ''],
      ['the group fits', 'hasWord(rule.apiGroups, access.group) &&', ''],
      ['the resource fits', 'hasResource(rule.resources, access.resource, access.subresource) &&', ''],
      ['the subresource fits', 'if (!subresource)', 'if (true)'],
      ['the name fits', '&& hasName(rule.resourceNames, access.name)', ''],
      ['the path fits', 'return hasPath(rule.nonResourceURLs, access.path);', 'return Boolean(rule.nonResourceURLs);'],
      ['only a star makes a prefix', "pattern.endsWith('*') &&", ''],
      ['a granted verb is held', "if (!hasWord(rule.verbs, right.verbs?.[0] ?? '')) return false;", ''],
      ['a granted group is held', "hasWord(rule.apiGroups, right.apiGroups?.[0] ?? '') &&", ''],
      ['a granted resource is held', '(hasWord(rule.resources, resource) || hasWord(rule.resources, ofAny)) &&', ''],
      ['a granted name is held', '&& hasName(rule.resourceNames, right.resourceNames?.[0])', ''],
      [
        'each granted name is looked at',
        'for (const name of resourceNames ?? [])',
        'for (const name of resourceNames?.slice(0, 1) ?? [])',
      ],
      ['a granted path is held', 'for (const path of nonResourceURLs)', 'for (const path of [])'],
    ],
  },
  {
    file: 'access/authz/rbac/grants.ts',
    tests: RBAC,
    guards: [
      [
        'a binding holds in its namespace',
        "const { name = '', namespace = '' } = binding.metadata;",
        "const { name = '' } = binding.metadata; const namespace = '';",
      ],
      ['a group is not a user', 'const groups: Index = new Map();', 'const groups = users;'],
      [
        'an account is in its namespace',
        'serviceAccountUserName(subject.namespace || namespace,',
        "serviceAccountUserName(subject.namespace || 'default',",
      ],
      [
        'a Role is not a ClusterRole',
        "kind === 'Role' ? roles.get(namespace, name) : clusterRoles.get('', name)",
        "clusterRoles.get('', name) ?? roles.get(namespace, name)",
      ],
      ['a removed subject loses its rights', 'else byName.delete(name);', ''],
    ],
  },
  {
    file: 'access/authz/rbac/escalation.ts',
    tests: RBAC,
    guards: [
      ["a role's rules are held", '...(role.rules ?? []),', ''],
      ['an aggregation rule needs every right', 'aggregates ? EVERY_RIGHT : []', '[]'],
      ['so does taking one away', '[role, old].some(', '[role].some('],
      ['escalate is the verb', "verb: 'escalate', ...target", "verb: 'create', ...target"],
      [
        'escalate is held for this sort of role',
        "verb: 'escalate', ...target",
        "verb: 'escalate', ...target, resource: 'clusterroles'",
      ],
      [
        "escalate on a create has no object's name",
        "version: 'v1', namespace, name }",
        "version: 'v1', namespace, name: role.metadata.name }",
      ],
      ["a bound role's rules are held", "await demandHeld(rules, target, binding.metadata.name ?? '', write);", ''],
      [
        'bind is held for this role',
        'namespace, name })) return; const target',
        "namespace, name: 'system:node' })) return; const target",
      ],
      ['a missing role cannot be bound', 'if (!rules) throw notFound(target, name);', 'if (!rules) return;'],
      ['rights are held where they are granted', 'heldBy(caller.user, namespace)', "heldBy(caller.user, 'default')"],
      ['an update is checked', '&& isEqual(withoutCollectorFields(object), withoutCollectorFields(old))', ''],
    ],
  },
  {
    file: 'access/authn/users.ts',
    tests: NODES,
    guards: [
      ["a kubelet has a node's name", 'name.startsWith(NODE_PREFIX) &&', ''],
      ["a kubelet is in the nodes' group", "&& groups.includes('system:nodes')", ''],
    ],
  },
  {
    file: 'access/authz/node/authorizer.ts',
    tests: NODES,
    guards: [
      ['a kubelet names its node', "if (node === '')", 'if (false)'],
      ['a related object is named', 'if (!access.name) return', 'if (!access.name) return undefined &&'],
      ['a Secret is related', "secrets: on('get list watch', related)", "secrets: on('get list watch', always)"],
      ['a ConfigMap is related', "configmaps: on('get list watch', related)", "configmaps: on('get list watch', always)"],
      ['a claim is related', "on('get status:update status:patch', related)", "on('get status:update status:patch', always)"],
      ['a volume is related', "persistentvolumes: on('get', related)", "persistentvolumes: on('get', always)"],
      ['an account is related', "'token:create', related,", "'token:create', always,"],
      [
        'a resource claim is related',
        "'resourceclaims.resource.k8s.io': on('get', related)",
        "'resourceclaims.resource.k8s.io': on('get', always)",
      ],
      [
        'an attachment is related',
        "'volumeattachments.storage.k8s.io': on('get', related)",
        "'volumeattachments.storage.k8s.io': on('get', always)",
      ],
      ['a slice is related', "on('get update patch delete', related)", "on('get update patch delete', always)"],
      ['slices are selected by node', "on('list watch deletecollection', selected)", "on('list watch deletecollection', always)"],
      ['a CSINode is its own', "on('get update patch delete', namesake)", "on('get update patch delete', always)"],
      ['a lease is its own', 'inLeaseNamespace(namesake)', 'inLeaseNamespace(always)'],
      ['a lease is in its namespace', "access.namespace === 'kube-node-lease'", 'true'],
      ['a node is its own', "on('get list watch', namesake)", "on('get list watch', always)"],
      ['a pod is related', 'get: related,', 'get: always,'],
      ['a named list of pods is related', 'access.name ? related(access, node, graph) :', 'access.name ? undefined :'],
      ['the selector is on nodeName', "key === 'spec.nodeName' &&", ''],
      ['the selector is an equality', "operator === 'In' &&", ''],
      ['the selector names this node', '&& values?.[0] === node', ''],
      ['other verbs are refused', ": 'nodes may not do this to this resource'", ': undefined'],
      [
        'a subresource is not its resource',
        'getMember(conditions, access.subresource ?',
        'getMember(conditions, access.verb) ?? getMember(conditions, access.subresource ?',
      ],
      ['other resources follow the rules', 'rulesAllow(rules, access) ? allowed() : noOpinion()', 'allowed()'],
    ],
  },
  {
    file: 'access/authz/node/graph.ts',
    tests: NODES,
    guards: [
      ['a mirror pod earns nothing', 'if (isMirrorPod(pod)) return [];', ''],
      ["an object is in its pod's namespace", 'pod.namespace === namespace &&', ''],
      ["a controller's Secret is not a node's", 'csi?.nodePublishSecretRef,', 'csi?.controllerPublishSecretRef,'],
      ["a volume's Secret needs a pod", '.some((volume) => isVolumeUsed(node, volume))', '.length > 0'],
      ['a volume needs a pod', "&& isUsedByPod(node, 'persistentvolumeclaims', claim.namespace, claim.name)", ''],
    ],
  },
];
