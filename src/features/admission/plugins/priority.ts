// Gives a pod the priority of its class, and keeps the default class unique.

import type { MaybePromise } from '../../../model/object.ts';
import type { Pod, PodSpec } from '../../../model/schema/types/core-v1.ts';
import type { PriorityClass } from '../../../model/schema/types/scheduling-v1.ts';
import type { AdmissionPlugin, AdmissionRequest } from '../../../rest/admission.ts';
import type { Core } from '../../../rest/core.ts';
import { refusal, withObject, written } from '../requests.ts';
import { assign } from '../steps.ts';

const CLASSES = 'priorityclasses.scheduling.k8s.io';
const NO_CLASS: PriorityClass = { metadata: {}, value: 0, preemptionPolicy: 'PreemptLowerPriority' };

/** Two may have been made at the same moment. The lower one then counts. */
function defaultClass(core: Core): () => PriorityClass | undefined {
  const classes = core.objects.view<PriorityClass>(CLASSES);
  return classes.derive(
    () =>
      classes
        .list()
        .filter(({ globalDefault }) => globalDefault)
        .sort((a, b) => a.value - b.value)[0],
  );
}

function adopt(request: AdmissionRequest, spec: PodSpec, { metadata, value, preemptionPolicy }: PriorityClass): void {
  if ((spec.priority ?? value) !== value) {
    throw refusal(request, `the priority ${spec.priority} is not the ${value} of the pod's class: leave spec.priority out`);
  }
  if (preemptionPolicy && (spec.preemptionPolicy ?? preemptionPolicy) !== preemptionPolicy) {
    throw refusal(
      request,
      `the preemption policy is not the ${preemptionPolicy} of the pod's class: leave spec.preemptionPolicy out`,
    );
  }
  assign(request, '/spec', spec, {
    priorityClassName: metadata.name ?? spec.priorityClassName,
    priority: value,
    preemptionPolicy: spec.preemptionPolicy ?? preemptionPolicy,
  });
}

function resolve(core: Core, request: AdmissionRequest, spec: PodSpec): MaybePromise<void> {
  const name = spec.priorityClassName;
  if (!name) return adopt(request, spec, core.use(defaultClass)() ?? NO_CLASS);
  return withObject<PriorityClass>(core, request, [CLASSES, '', name], (found) => {
    if (!found) throw refusal(request, `no PriorityClass with name ${name} was found`);
    adopt(request, spec, found);
  });
}

export const priority = (core: Core): AdmissionPlugin => ({
  resources: ['pods', CLASSES],

  mutate(request) {
    const spec = request.resource.id === 'pods' && written<Pod>(request)?.spec;
    if (!spec) return;
    const old = (request.old as Pod | undefined)?.spec;
    if (!old) return resolve(core, request, spec);
    const { priority = old.priority, preemptionPolicy = old.preemptionPolicy } = spec;
    assign(request, '/spec', spec, { priority, preemptionPolicy });
  },

  validate(request) {
    if (request.resource.id !== CLASSES || !written<PriorityClass>(request)?.globalDefault) return;
    const present = core.use(defaultClass)()?.metadata.name;
    if (present && (request.operation === 'CREATE' || present !== request.name)) {
      throw refusal(request, `PriorityClass ${present} is already marked as default, and there can be only one`);
    }
  },
});
