// Lets a pod stay for a while on a node that is not ready or not reachable, unless it has its own view on that.

import type { Pod, Toleration } from '../../../model/schema/types/core-v1.ts';
import type { AdmissionPlugin } from '../../../rest/admission.ts';
import type { Core } from '../../../rest/core.ts';
import { written } from '../requests.ts';
import { assign } from '../steps.ts';

const speaksOf = (taint: string, { key, effect }: Toleration): boolean =>
  (!key || key === taint) && (!effect || effect === 'NoExecute');

export function defaultTolerationSeconds({ flags }: Core): AdmissionPlugin {
  const defaults = [
    ['node.kubernetes.io/not-ready', flags['default-not-ready-toleration-seconds']],
    ['node.kubernetes.io/unreachable', flags['default-unreachable-toleration-seconds']],
  ] as const;
  return {
    resources: ['pods'],
    mutate(request) {
      const spec = written<Pod>(request)?.spec;
      if (!spec) return;
      const own = spec.tolerations ?? [];
      const added = defaults
        .filter(([key]) => !own.some((toleration) => speaksOf(key, toleration)))
        .map(([key, tolerationSeconds]) => ({ key, operator: 'Exists', effect: 'NoExecute', tolerationSeconds }));
      if (added.length > 0) assign(request, '/spec', spec, { tolerations: [...own, ...added] });
    },
  };
}
