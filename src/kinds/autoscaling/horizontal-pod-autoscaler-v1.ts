// Version 1 of the HorizontalPodAutoscaler: a view of the stored version 2, whose rules apply.

import { setAnnotation } from '../../model/annotate.ts';
import type { HorizontalPodAutoscaler as V1 } from '../../model/schema/types/autoscaling-v1.ts';
import type { HPAScalingRules, HorizontalPodAutoscaler as V2 } from '../../model/schema/types/autoscaling-v2.ts';
import { defineKind } from '../../rest/kind.ts';
import { CURRENT_METRICS, fromV1, SPEC_ANNOTATIONS, STATUS_ANNOTATIONS, toV1 } from './conversion.ts';
import { columns, defaultBehavior, defaultScaling, names, specRule, statusRule } from './horizontal-pod-autoscaler.ts';

/** A behavior in an annotation is judged as it was sent, and gets its defaults afterwards. */
function toV2(object: V1): V2 {
  const converted = fromV1(object);
  defaultScaling(converted);
  return converted;
}

function toStored(object: V1): V2 {
  const stored = toV2(object);
  defaultBehavior(stored);
  // Apply converts partial objects, and must see that the field is missing.
  stored.spec.minReplicas = object.spec.minReplicas;
  return stored;
}

/** The annotations that carry a part of the object follow that part: a write to the other part leaves them as they were. */
function keepAnnotations(keys: readonly string[], object: V1, old: V1 | undefined): void {
  for (const key of keys) setAnnotation(object.metadata, key, old?.metadata.annotations?.[key]);
}

const rulesOf = ({ spec }: V2): HPAScalingRules[] => Object.values(spec.behavior ?? {}).filter(Boolean);
const hasTolerance = (object: V1): boolean => rulesOf(fromV1(object)).some(({ tolerance }) => tolerance !== undefined);

/** An annotation is no way round the gate of a field. */
function dropTolerance(object: V1, old: V1 | undefined): void {
  if (!hasTolerance(object) || (old && hasTolerance(old))) return;
  const converted = toV2(object);
  for (const rules of rulesOf(converted)) delete rules.tolerance;
  Object.assign(object, toV1(converted));
}

/** The objects whose annotation of current metrics was not sent. Field tracking sees it, and the store must not. */
const withDerivedMetrics = new WeakSet<V1>();

export const horizontalPodAutoscalerV1 = defineKind<V1>({
  ...names,
  apiVersion: 'autoscaling/v1',
  standIns: [...SPEC_ANNOTATIONS, ...STATUS_ANNOTATIONS],
  storage: { apiVersion: 'autoscaling/v2', toStored, fromStored: (objects) => (objects as V2[]).map(toV1) },

  defaults(object) {
    object.spec.minReplicas ??= 1;
    const hasCurrentMetrics = object.metadata.annotations?.[CURRENT_METRICS] !== undefined;
    Object.assign(object, toV1(toV2(object)));
    if (!hasCurrentMetrics) withDerivedMetrics.add(object);
  },
  prepare(object, { old, core }) {
    if (!core.features.has('HPAConfigurableTolerance')) dropTolerance(object, old);
    keepAnnotations(STATUS_ANNOTATIONS, object, old);
  },
  validate: (object) => specRule(object.with(toV2(object.value))),
  generation: (object) => toStored(object).spec,
  without: { HPAGeneration: { generation: undefined } },
  status: {
    prepare(object, { old }) {
      keepAnnotations(SPEC_ANNOTATIONS, object, old);
      // That annotation cannot say that an amount is unknown, so it would turn a bare cpu percentage into one with a zero.
      if (withDerivedMetrics.has(object)) setAnnotation(object.metadata, CURRENT_METRICS, undefined);
    },
    validate: (object) => statusRule(object.with(toV2(object.value))),
  },
  columns: columns.map((column) => ({ ...column, cell: (object, now) => column.cell(fromV1(object), now) })),
});
