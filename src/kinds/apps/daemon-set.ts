// A DaemonSet runs one pod on each node that its template fits.

import { EMPTY_SELECTOR } from '../../base/phrases/fields.ts';
import { setAnnotation } from '../../model/annotate.ts';
import { DecodeError } from '../../model/codec/decode-error.ts';
import type {
  DaemonSet,
  DaemonSetSpec,
  DaemonSetUpdateStrategy,
  RollingUpdateDaemonSet,
} from '../../model/schema/types/apps-v1.ts';
import type { Rule } from '../../model/validation/field.ts';
import { labelSelector } from '../../model/validation/labels.ts';
import { dnsSubdomain } from '../../model/validation/names.ts';
import { fields, immutable, nonNegative } from '../../model/validation/rules.ts';
import { ageColumn, column, formatLabels, nameColumn } from '../../rest/columns.ts';
import { defineKind } from '../../rest/kind.ts';
import { defaultTemplate } from '../pod-spec/defaults.ts';
import { isEquivalent } from '../pod-spec/equivalence.ts';
import { podWarnings } from '../pod-spec/warnings.ts';
import {
  amountOf,
  checkCollisionCount,
  checkCounts,
  countOrShare,
  INTEGER,
  isEmptySelector,
  isWellFormed,
  lastingTemplate,
  selectsOwnPods,
  templateColumns,
} from '../pod-spec/workload.ts';

/** Counts the changes to the template. It was a field in an older version, and the server still keeps it. */
const TEMPLATE_GENERATION = 'deprecated.daemonset.template.generation';

function templateGeneration({ metadata }: DaemonSet): bigint {
  const text = metadata.annotations?.[TEMPLATE_GENERATION] ?? '0';
  if (/^[-+]?\d{1,19}$/.test(text) && BigInt.asIntN(64, BigInt(text)) === BigInt(text)) return BigInt(text);
  throw new DecodeError(`the annotation ${TEMPLATE_GENERATION} must be an integer`);
}

function setTemplateGeneration({ metadata }: DaemonSet, generation: bigint): void {
  setAnnotation(metadata, TEMPLATE_GENERATION, String(generation));
}

const rollingUpdate = fields<RollingUpdateDaemonSet>({ maxUnavailable: countOrShare, maxSurge: countOrShare }, (update) => {
  const surges = amountOf(update.value.maxSurge) !== 0;
  const interrupts = amountOf(update.value.maxUnavailable) !== 0;
  if (surges && interrupts) update.at('maxSurge').invalid('must be 0 unless maxUnavailable is 0');
  if (!surges && !interrupts) update.at('maxUnavailable').required('cannot be 0 when maxSurge is 0');
});

const updateStrategy: Rule<DaemonSetUpdateStrategy> = (field) => {
  if (field.value.type === 'RollingUpdate') field.at('rollingUpdate').check(rollingUpdate);
  else if (field.value.type !== 'OnDelete') field.notSupported(['RollingUpdate', 'OnDelete']);
};

const selectorFits: Rule<DaemonSetSpec> = (spec) => {
  const selector = spec.at('selector');
  if (selector.value && isEmptySelector(selector.value))
    selector.invalid(`${EMPTY_SELECTOR} daemonset: it would select every pod`);
  if (isWellFormed(selector)) selectsOwnPods(spec);
};

const spec = fields<DaemonSetSpec>(
  {
    selector: labelSelector,
    template: lastingTemplate,
    updateStrategy,
    minReadySeconds: nonNegative,
    revisionHistoryLimit: nonNegative,
  },
  selectorFits,
);

export const daemonSet = defineKind<DaemonSet>({
  apiVersion: 'apps/v1',
  kind: 'DaemonSet',
  resource: 'daemonsets',
  shortNames: ['ds'],
  categories: ['all'],
  isNamespaced: true,
  name: dnsSubdomain,
  checksNamesOnce: true,
  needsQualifiedFinalizers: true,

  defaults(object) {
    const { spec } = object;
    spec.revisionHistoryLimit ??= 10;
    spec.updateStrategy.type ||= 'RollingUpdate';
    if (spec.updateStrategy.type === 'RollingUpdate') {
      spec.updateStrategy.rollingUpdate ??= {};
      spec.updateStrategy.rollingUpdate.maxUnavailable ??= 1;
      spec.updateStrategy.rollingUpdate.maxSurge ??= 0;
    }
    // The real server cannot tell a count that is left out from 0.
    spec.updateStrategy.rollingUpdate &&= { maxUnavailable: 0, maxSurge: 0, ...spec.updateStrategy.rollingUpdate };
    defaultTemplate(spec.template);
    setTemplateGeneration(object, templateGeneration(object));
  },
  prepare(object, { old }) {
    if (old) {
      const isSame = isEquivalent('PodTemplateSpec', object.spec.template, old.spec.template);
      setTemplateGeneration(object, templateGeneration(old) + (isSame ? 0n : 1n));
    } else if (templateGeneration(object) < 1n) setTemplateGeneration(object, 1n);
  },
  validate: fields<DaemonSet>({ spec }),
  validateUpdate: (object, old) => immutable(object.at('spec'), old.spec, 'selector'),
  warnings: (object, { old }) =>
    old && templateGeneration(object) === templateGeneration(old) ? [] : podWarnings(object.spec.template, 'spec.template.'),
  generation: ({ spec }) => spec,
  standIns: [TEMPLATE_GENERATION],

  status: {
    prepare: (object, { old }) => setTemplateGeneration(object, templateGeneration(old)),
    validate(object, old) {
      checkCounts(object.at('status'));
      checkCollisionCount(object.at('status'), old.status);
    },
  },

  columns: [
    nameColumn,
    column('Desired', 'The nodes that should run its pod.', ({ status }) => status.desiredNumberScheduled, INTEGER),
    column('Current', 'Those of them that do.', ({ status }) => status.currentNumberScheduled, INTEGER),
    column('Ready', 'The nodes whose pod is ready.', ({ status }) => status.numberReady, INTEGER),
    column(
      'Up-to-date',
      'The nodes whose pod has the current template.',
      ({ status }) => status.updatedNumberScheduled ?? 0,
      INTEGER,
    ),
    column(
      'Available',
      'The nodes whose pod has been ready for minReadySeconds.',
      ({ status }) => status.numberAvailable ?? 0,
      INTEGER,
    ),
    column('Node Selector', 'The labels that a node must have.', ({ spec }) => formatLabels(spec.template.spec.nodeSelector)),
    ageColumn,
    ...templateColumns,
  ],
});
