// Nothing is scheduled to a new node until the node controller has seen it ready.

import type { Node } from '../../../model/schema/types/core-v1.ts';
import type { AdmissionPlugin } from '../../../rest/admission.ts';
import { created } from '../requests.ts';
import { assign } from '../steps.ts';

const NOT_READY = { key: 'node.kubernetes.io/not-ready', effect: 'NoSchedule' };

export const taintNodesByCondition = (): AdmissionPlugin => ({
  resources: ['nodes'],
  mutate(request) {
    const spec = created<Node>(request)?.spec;
    if (!spec || spec.taints?.some(({ key, effect }) => key === NOT_READY.key && effect === NOT_READY.effect)) return;
    assign(request, '/spec', spec, { taints: [...(spec.taints ?? []), { ...NOT_READY }] });
  },
});
