// Lets a kubelet at what its own node and pods need. The NodeRestriction admission plugin then limits what it writes.

import { qualifiedName } from '../../../base/errors.ts';
import { getMember } from '../../../base/json.ts';
import { NO_OBJECT_NAME } from '../../../base/phrases/access.ts';
import type { Features } from '../../../model/release/features.ts';
import type { PolicyRule } from '../../../model/schema/types/rbac-v1.ts';
import type { Core } from '../../../rest/core.ts';
import { nodeNameOf } from '../../authn/users.ts';
import { type Attributes, type Authorizer, allowed, type Decision, noOpinion } from '../attributes.ts';
import { componentRoles } from '../rbac/defaults/components.ts';
import { present } from '../rbac/defaults/notation.ts';
import { rulesAllow } from '../rbac/rules.ts';
import { type NodeGraph, nodeGraph } from './graph.ts';

/** Says why a node may not have this access, or nothing when it may. */
type Condition = (access: Attributes, node: string, graph: NodeGraph) => string | undefined;

/** By verb, or by `subresource:verb`. What is not listed is not allowed. */
type Conditions = Readonly<Record<string, Condition>>;

const always: Condition = () => undefined;

const related: Condition = (access, node, graph) => {
  if (!access.name) return `${NO_OBJECT_NAME}: a node must ask for one object by name`;
  const isRelated = graph.connects(node, qualifiedName(access), access.namespace, access.name);
  return isRelated ? undefined : `no relationship found between node '${node}' and this object`;
};

const namesake: Condition = ({ name }, node) =>
  name === node ? undefined : `node '${node}' may reach only the object with its own name`;

const selected: Condition = ({ fieldSelector }, node) => {
  const isSelected = fieldSelector?.some(
    ({ key, operator, values }) => key === 'spec.nodeName' && operator === 'In' && values?.[0] === node,
  );
  return isSelected ? undefined : `a node must use the field selector spec.nodeName=${node}`;
};

const selectedOrRelated: Condition = (access, node, graph) => {
  const objection = selected(access, node, graph);
  return objection && access.name ? related(access, node, graph) : objection;
};

function inLeaseNamespace(condition: Condition): Condition {
  return (access, node, graph) =>
    access.namespace === 'kube-node-lease'
      ? condition(access, node, graph)
      : 'the lease of a node is in the namespace kube-node-lease';
}

const on = (verbs: string, condition: Condition): Conditions =>
  Object.fromEntries(verbs.split(' ').map((verb) => [verb, condition]));

function conditionsByResource({ features, catalog, objects }: Core): Map<string, Conditions> {
  const ownCertificateRequest: Condition = (access, node) => {
    const id = qualifiedName(access);
    const request = catalog.byId(id) && objects.view<{ spec: { nodeName?: string } }>(id).get(access.namespace, access.name);
    return request?.spec.nodeName === node ? undefined : `no relationship found between node '${node}' and this object`;
  };
  const conditions: Record<string, Conditions> = {
    secrets: on('get list watch', related),
    configmaps: on('get list watch', related),
    persistentvolumeclaims: on('get status:update status:patch', related),
    persistentvolumes: on('get', related),
    serviceaccounts: on(
      features.has('KubeletServiceAccountTokenForCredentialProviders') ? 'get token:create' : 'token:create',
      related,
    ),
    'resourceclaims.resource.k8s.io': on('get', related),
    'volumeattachments.storage.k8s.io': on('get', related),
    'csinodes.storage.k8s.io': { create: always, ...on('get update patch delete', namesake) },
    'leases.coordination.k8s.io': {
      create: inLeaseNamespace(always),
      ...on('get update patch delete', inLeaseNamespace(namesake)),
    },
    'resourceslices.resource.k8s.io': {
      create: always,
      ...on('get update patch delete', related),
      ...on('list watch deletecollection', selected),
    },
  };
  if (features.has('PodCertificateRequest')) {
    conditions['podcertificaterequests.certificates.k8s.io'] = {
      create: always,
      get: ownCertificateRequest,
      ...on('list watch', selected),
    };
  }
  // Otherwise a kubelet can read every node and pod.
  if (features.has('AuthorizeNodeWithSelectors')) {
    conditions.nodes = { ...on('create update patch status:update status:patch', always), ...on('get list watch', namesake) };
    conditions.pods = {
      get: related,
      ...on('list watch', selectedOrRelated),
      ...on('create delete status:update status:patch eviction:create', always),
    };
  }
  return new Map(Object.entries(conditions));
}

/** For every other resource, a node has the rules that the default role system:node starts with. */
function commonRules(features: Features): PolicyRule[] {
  return present(features, componentRoles().find(({ name }) => name === 'system:node')?.rules ?? []);
}

export function nodeAuthorizer(core: Core): Authorizer {
  const byResource = conditionsByResource(core);
  const rules = commonRules(core.features);
  function decide(condition: Condition | undefined, access: Attributes, node: string): Decision {
    const objection = condition ? condition(access, node, core.use(nodeGraph)) : 'nodes may not do this to this resource';
    return objection ? noOpinion(objection) : allowed();
  }
  return {
    authorize(access) {
      const node = nodeNameOf(access.user);
      if (node === undefined) return noOpinion();
      if (node === '') return noOpinion('the user name does not say which node it is');
      const conditions = access.isResource ? byResource.get(qualifiedName(access)) : undefined;
      if (!conditions) return rulesAllow(rules, access) ? allowed() : noOpinion();

      const condition = getMember(conditions, access.subresource ? `${access.subresource}:${access.verb}` : access.verb);
      // After a start, finding a node's pods means reading every pod once.
      const building = condition === related && access.resource !== 'pods' ? core.objects.view('pods').buildIndex() : undefined;
      return building ? building.then(() => decide(condition, access, node)) : decide(condition, access, node);
    },

    rulesFor(user) {
      if (nodeNameOf(user) === undefined) return { rules: [] };
      return { rules: [], isIncomplete: true, error: 'the rights of a node depend on its pods, and cannot be listed' };
    },
  };
}
