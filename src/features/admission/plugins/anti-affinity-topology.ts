// One pod with a required anti-affinity over a zone could keep every other pod out of that zone.

import type { Pod } from '../../../model/schema/types/core-v1.ts';
import type { AdmissionPlugin } from '../../../rest/admission.ts';
import { refusal, written } from '../requests.ts';

const HOST = 'kubernetes.io/hostname';

export const limitAntiAffinityTopology = (): AdmissionPlugin => ({
  resources: ['pods'],
  validate(request) {
    const terms = written<Pod>(request)?.spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
    const wider = terms?.find(({ topologyKey }) => topologyKey !== HOST);
    if (wider) throw refusal(request, `a required pod anti-affinity must have the topologyKey ${HOST}, not ${wider.topologyKey}`);
  },
});
