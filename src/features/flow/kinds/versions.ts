import type { Conversion } from '../../../rest/conversion.ts';
import { type KindVersion, stable } from '../../../rest/kind.ts';

export const flowControlVersions = (beta3?: Conversion, beta2?: Conversion): KindVersion[] => [
  stable(29),
  {
    version: 'v1beta3',
    served: { until: 31 },
    stored: {},
    deprecated: { since: 29, goneIn: 32 },
    conversion: beta3,
  },
  { version: 'v1beta2', served: { until: 28 }, deprecated: { since: 26, goneIn: 29 }, conversion: beta2 },
];
