// A taint that an administrator puts on every device that a selector matches.
import { formatTime } from '../../model/codec/time.ts';
import type { DeviceTaintRule, DeviceTaintRuleSpec, DeviceTaintSelector } from '../../model/schema/types/resource-v1.ts';
import { conditions } from '../../model/validation/conditions.ts';
import { dnsLabel, dnsSubdomain, driverName } from '../../model/validation/names.ts';
import { fields, maxItems } from '../../model/validation/rules.ts';
import { ageColumn, column, nameColumn, timeSince } from '../../rest/columns.ts';
import { beta, defineKind, stable } from '../../rest/kind.ts';
import { keepMetadata } from '../keep-metadata.ts';
import { deviceTaint, poolName } from './common.ts';

const MAX_CONDITIONS = 8;

const deviceSelector = fields<DeviceTaintSelector>({ driver: driverName, device: dnsLabel }, (selector) => {
  if (selector.value.pool !== undefined) selector.at('pool').check(poolName);
});

export const deviceTaintRule = defineKind<DeviceTaintRule>({
  apiVersion: 'resource.k8s.io/v1',
  kind: 'DeviceTaintRule',
  resource: 'devicetaintrules',
  isNamespaced: false,
  needs: 'DRADeviceTaintRules',
  versions: [stable(37), beta('v1beta2', 36)],
  name: dnsSubdomain,
  needsQualifiedFinalizers: true,

  prepare({ spec: { taint } }, { old, core }) {
    // Pods tolerate an effect for some time, which counts from when the taint got that effect.
    const isStale = old && taint.effect !== old.spec.taint.effect && taint.timeAdded === old.spec.taint.timeAdded;
    if (isStale || !taint.timeAdded) taint.timeAdded = formatTime(core.clock.now());
  },
  validate: fields<DeviceTaintRule>({ spec: fields<DeviceTaintRuleSpec>({ deviceSelector, taint: deviceTaint }) }),
  generation: ({ spec }) => spec,
  status: {
    ignored: [['metadata'], ['spec']],
    prepare: keepMetadata,
    validate: (rule) => rule.at('status').at('conditions').check(maxItems(MAX_CONDITIONS), conditions),
  },

  deletion: { answersWithObject: true },
  columns: [
    nameColumn,
    column('Key', 'The key of the taint.', ({ spec }) => spec.taint.key),
    column('Value', 'Its value.', ({ spec }) => spec.taint.value ?? ''),
    column('Effect', 'What it does to pods that do not tolerate it.', ({ spec }) => spec.taint.effect),
    column('TimeAdded', 'How long it has had that effect.', ({ spec }, now) => timeSince(spec.taint.timeAdded, now)),
    ageColumn,
  ],
});
