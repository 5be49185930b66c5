// The betas of PriorityLevelConfiguration. In both, zero shares mean the default, and v1beta2 has another name for them.

import type { PriorityLevelConfiguration as V1 } from '../../../model/schema/types/flowcontrol-v1.ts';
import type { PriorityLevelConfiguration as V1beta2 } from '../../../model/schema/types/flowcontrol-v1beta2.ts';
import type { PriorityLevelConfiguration as V1beta3 } from '../../../model/schema/types/flowcontrol-v1beta3.ts';
import type { ObjectMeta } from '../../../model/schema/types/meta-v1.ts';
import type { Conversion } from '../../../rest/conversion.ts';

/** How v1beta3 says that zero really is meant. */
export const ZERO_SHARES_ANNOTATION = 'flowcontrol.k8s.io/v1beta3-preserve-zero-concurrency-shares';

function marked(metadata: ObjectMeta, keepsZero: boolean): ObjectMeta {
  const { [ZERO_SHARES_ANNOTATION]: _mark, ...annotations } = metadata.annotations ?? {};
  if (keepsZero) annotations[ZERO_SHARES_ANNOTATION] = '';
  return { ...metadata, annotations: Object.keys(annotations).length > 0 ? annotations : undefined };
}

export const priorityLevelBeta3: Conversion<V1beta3, V1> = {
  toDeclared({ metadata, spec, ...level }) {
    const zero = metadata.annotations?.[ZERO_SHARES_ANNOTATION] === undefined ? undefined : 0;
    const limited = spec.limited && { ...spec.limited, nominalConcurrencyShares: spec.limited.nominalConcurrencyShares || zero };
    return { ...level, metadata: marked(metadata, false), spec: { ...spec, limited } };
  },
  fromDeclared({ metadata, spec, ...level }) {
    const limited = spec.limited && { ...spec.limited, nominalConcurrencyShares: spec.limited.nominalConcurrencyShares ?? 0 };
    return { ...level, metadata: marked(metadata, spec.limited?.nominalConcurrencyShares === 0), spec: { ...spec, limited } };
  },
};

export const priorityLevelBeta2: Conversion<V1beta2, V1> = {
  toDeclared({ spec: { limited, ...spec }, ...level }) {
    if (!limited) return { ...level, spec };
    const { assuredConcurrencyShares, ...rest } = limited;
    return { ...level, spec: { ...spec, limited: { nominalConcurrencyShares: assuredConcurrencyShares || undefined, ...rest } } };
  },
  fromDeclared({ spec: { limited, ...spec }, ...level }) {
    if (!limited) return { ...level, spec };
    const { nominalConcurrencyShares, ...rest } = limited;
    return { ...level, spec: { ...spec, limited: { assuredConcurrencyShares: nominalConcurrencyShares ?? 0, ...rest } } };
  },
};
