// A Binding assigns a pod to a node. The scheduler posts it to pods/binding, or to the older collection `bindings`.

import { badRequest, conflict, unclassified } from '../../base/errors.ts';
import { OTHER_OBJECT } from '../../base/phrases/verbs.ts';
import { formatTime } from '../../model/codec/time.ts';
import type { Binding, Pod } from '../../model/schema/types/core-v1.ts';
import { dnsSubdomain, pathSegment } from '../../model/validation/names.ts';
import { flawsBy } from '../../model/validation/rules.ts';
import { defineAction, defineKind, type Operation } from '../../rest/kind.ts';
import { setCondition } from './pod-status.ts';

export const PODS = { group: '', resource: 'pods' };
export const CREATED = { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Success', code: 201 };

function obstacle({ metadata, spec }: Pod): string | undefined {
  if (metadata.deletionTimestamp) return 'is being deleted, cannot be assigned to a host';
  if (spec.nodeName) return `is already assigned to node "${spec.nodeName}"`;
  return spec.schedulingGates && 'still has scheduling gates';
}

async function bind({ metadata, target }: Binding, { core, caller, namespace, isDryRun }: Operation): Promise<object> {
  const { name = '' } = metadata;
  // The real server answers these two mistakes with 500.
  if (target.kind && target.kind !== 'Node')
    throw unclassified(`target.kind: Unsupported value: "${target.kind}": must be "Node" or empty`);
  if (!target.name) throw unclassified('target.name: Required value');
  const [misnamed] = core.features.has('bindingsChecked') ? flawsBy(dnsSubdomain, target.name) : [];
  if (misnamed) throw unclassified(`target.name: Invalid value: ${JSON.stringify(target.name)}: ${misnamed}`);
  if (!name) throw badRequest('metadata.name must name the pod to bind');

  const [flaw] = flawsBy(pathSegment, name);
  if (flaw) throw badRequest(`Name parameter invalid: ${JSON.stringify(name)}: ${flaw}`);
  const assign = (pod: Pod): void => {
    for (const key of ['uid', 'resourceVersion'] as const)
      if (metadata[key] && metadata[key] !== pod.metadata[key])
        throw conflict(
          PODS,
          name,
          `${OTHER_OBJECT}: Precondition failed: the binding has ${key} ${metadata[key]}, and the pod has ${pod.metadata[key]}`,
        );
    const why = obstacle(pod);
    if (why) throw conflict({ group: '', resource: 'pods/binding' }, name, `pod ${name} ${why}`);
    pod.spec.nodeName = target.name;
    if (metadata.annotations) pod.metadata.annotations = { ...pod.metadata.annotations, ...metadata.annotations };
    if (metadata.labels && core.features.has('PodTopologyLabelsAdmission'))
      pod.metadata.labels = { ...pod.metadata.labels, ...metadata.labels };
    if (core.features.has('ClearingNominatedNodeNameAfterBinding')) pod.status.nominatedNodeName = undefined;
    setCondition(pod.status, { type: 'PodScheduled' }, formatTime(core.clock.now()));
  };
  await core.objects.update<Pod>('pods', namespace, name, assign, {
    part: {},
    caller,
    isDryRun,
    skipAdmission: true,
    manager: false,
  });
  return CREATED;
}

export const bindingAction = defineAction<Binding>({
  accepts: { apiVersion: 'v1', kind: 'Binding' },
  run(body, operation) {
    if (body.metadata.name !== operation.name) throw badRequest('the name in the URL does not match the name in the Binding');
    return bind(body, operation);
  },
});

export const binding = defineKind<Binding>({
  apiVersion: 'v1',
  kind: 'Binding',
  resource: 'bindings',
  isNamespaced: true,
  answer: bind,
});
