// Nodes with special hardware are tainted with its resource's name. A pod that asks for the resource tolerates that taint.

import { isExtendedResource } from '../../../kinds/pod-spec/resources.ts';
import type { Pod, Toleration } from '../../../model/schema/types/core-v1.ts';
import type { AdmissionPlugin } from '../../../rest/admission.ts';
import { containersIn, written } from '../requests.ts';
import { assign } from '../steps.ts';

const isOfOurSort = ({ operator, effect, value }: Toleration): boolean =>
  operator === 'Exists' && effect === 'NoSchedule' && !value;

export const extendedResourceToleration = (): AdmissionPlugin => ({
  resources: ['pods'],
  mutate(request) {
    const spec = written<Pod>(request)?.spec;
    if (!spec) return;
    const own = spec.tolerations ?? [];
    const tolerated = new Set(own.filter(isOfOurSort).map(({ key }) => key));
    const asked = [...containersIn(spec, 'containers', 'initContainers')].flatMap(([, { resources }]) =>
      Object.keys(resources.requests ?? {}),
    );
    const added = [...new Set(asked)]
      .filter((name) => isExtendedResource(name) && !tolerated.has(name))
      .sort()
      .map((key) => ({ key, operator: 'Exists', effect: 'NoSchedule' }));
    if (added.length > 0) assign(request, '/spec', spec, { tolerations: [...own, ...added] });
  },
});
