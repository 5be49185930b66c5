import type { Conversion } from '../../../rest/conversion.ts';
import type { KindVersion } from '../../../rest/kind.ts';

export const flowControlVersions = (beta3?: Conversion, beta2?: Conversion): KindVersion[] => [
  { version: 'v1', served: { needs: 'flowControlV1' }, stored: { needs: 'flowControlStoredAsV1' } },
  {
    version: 'v1beta3',
    served: { unless: 'flowControlBetaRemoved' },
    stored: {},
    deprecated: { since: 29, goneIn: 32 },
    conversion: beta3,
  },
  { version: 'v1beta2', served: { unless: 'flowControlV1' }, deprecated: { since: 26, goneIn: 29 }, conversion: beta2 },
];
