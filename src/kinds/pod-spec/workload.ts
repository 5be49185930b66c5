// What the kinds that run pods from a template have in common.

import { isEqual } from '../../base/json.ts';
import { EMPTY_SELECTOR, SELECTS_OTHER_PODS } from '../../base/phrases/fields.ts';
import type { ApiObject } from '../../model/object.ts';
import type { PodTemplateSpec } from '../../model/schema/types/core-v1.ts';
import type { LabelSelector } from '../../model/schema/types/meta-v1.ts';
import { formatSelector, selects } from '../../model/selectors.ts';
import type { Field, Rule } from '../../model/validation/field.ts';
import { labelSelector } from '../../model/validation/labels.ts';
import { nonNegative, oneOf, passes } from '../../model/validation/rules.ts';
import { column, WIDE } from '../../rest/columns.ts';
import type { Column, Scaling } from '../../rest/kind.ts';
import { podTemplate } from './spec.ts';
import { podWarnings } from './warnings.ts';

interface Selecting {
  selector?: LabelSelector | null;
  template: PodTemplateSpec;
}

interface Workload extends ApiObject {
  spec: Selecting;
}

type Counts = Readonly<Record<string, unknown>>;

export const isEmptySelector = (selector: LabelSelector): boolean => !selector.matchLabels && !selector.matchExpressions;

/** Whether a selector can be used at all. */
export const isWellFormed = (selector: Field<LabelSelector | null | undefined>): boolean => passes(selector, labelSelector);

export const selectsOwnPods: Rule<Selecting> = (spec) => {
  const { selector, template } = spec.value;
  if (!selects(selector ?? undefined, template.metadata.labels))
    spec.at('template').at('metadata').at('labels').invalid(SELECTS_OTHER_PODS);
};

const always = oneOf('Always');

/** The template of pods that are meant to keep running. */
export const lastingTemplate: Rule<PodTemplateSpec> = (template) => {
  const spec = template.at('spec');
  podTemplate(template);
  spec.at('restartPolicy').check(always);
  if (spec.value.activeDeadlineSeconds !== undefined)
    spec.at('activeDeadlineSeconds').forbidden('pods that are replaced when they end cannot have a deadline');
};

/** A selector that is there, well formed and not empty, and a template that it selects. */
export const selectedTemplate =
  (kind: string): Rule<Selecting> =>
  (spec) => {
    const selector = spec.at('selector');
    if (!selector.value) selector.required();
    else if (isEmptySelector(selector.value)) selector.invalid(`${EMPTY_SELECTOR} ${kind}: it would select every pod`);
    selector.check(labelSelector);
    if (!isWellFormed(selector)) return selector.invalid('invalid label selector');
    selectsOwnPods(spec);
    lastingTemplate(spec.at('template'));
  };

/** A template is warned about when it is created, and with every later change to the spec around it. */
export function templateWarnings<T extends Workload>({ spec }: T, { old }: { old: T | undefined }): string[] {
  return old && isEqual(spec, old.spec) ? [] : podWarnings(spec.template, 'spec.template.');
}

/** The number in `5`, `'5'` or `'5%'`, and 0 for any other text. */
export const amountOf = (value: number | string | undefined): number =>
  typeof value === 'number' ? value : /^(?:\d+%|[-+]?\d+)$/.test(value ?? '') ? Number.parseInt(value ?? '', 10) : 0;

export const countOrPercent: Rule<number | string> = (field) => {
  if (typeof field.value === 'number') nonNegative(field.with(field.value));
  else if (!/^\d+%$/.test(field.value)) field.invalid("must be a number, or a percentage such as '25%'");
};

export const countOrShare: Rule<number | string> = (field) => {
  countOrPercent(field);
  if (typeof field.value === 'string' && field.value.endsWith('%') && amountOf(field.value) > 100)
    field.invalid('must not be greater than 100%');
};

/** No count of a status is negative, and each key of `ceilings` is at most the counts that it lists. */
export function checkCounts(status: Field<Counts>, ceilings: Record<string, string[]> = {}): void {
  const count = (name: string): Field<number> => status.child(name, Number(status.value[name] ?? 0));
  for (const [name, value] of Object.entries(status.value))
    if (typeof value === 'number' || typeof value === 'bigint') nonNegative(count(name));
  for (const [name, others] of Object.entries(ceilings))
    for (const other of others)
      if (count(name).value > count(other).value) count(name).invalid(`cannot be greater than status.${other}`);
}

export function checkCollisionCount(status: Field<{ collisionCount?: number }>, old: { collisionCount?: number }): void {
  if (old.collisionCount !== undefined && (status.value.collisionCount ?? -Infinity) < old.collisionCount)
    status.at('collisionCount').invalid('cannot be decremented');
}

export const scaling: Scaling<Workload & { status: { replicas?: number } }> = {
  replicasPath: ['spec', 'replicas'],
  status: ({ spec, status }) => ({
    replicas: status.replicas ?? 0,
    selector: (spec.selector && formatSelector(spec.selector)) || undefined,
  }),
};

export const INTEGER = { type: 'integer' } as const;

export function containerColumns<T>(
  templateOf: (object: T) => PodTemplateSpec | undefined,
  more: { priority?: number } = WIDE,
): Column<T>[] {
  const list = (member: 'name' | 'image') => (object: T) =>
    (templateOf(object)?.spec.containers ?? []).map((container) => container[member] ?? '').join(',');
  return [
    column('Containers', 'The names of the containers in its template.', list('name'), more),
    column('Images', 'The images of those containers.', list('image'), more),
  ];
}

export function selectorColumn<T>(selectorOf: (object: T) => LabelSelector | null | undefined): Column<T> {
  return column(
    'Selector',
    'The labels by which it knows its pods.',
    (object) => formatSelector(selectorOf(object) ?? {}) || '<none>',
    WIDE,
  );
}

export const templateColumns: Column<Workload>[] = [
  ...containerColumns<Workload>(({ spec }) => spec.template),
  selectorColumn<Workload>(({ spec }) => spec.selector),
];
