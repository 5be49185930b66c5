// A PodTemplate stores a description of pods, for a controller to make copies of.
import { isEqual } from '../../base/json.ts';
import type { PodTemplate } from '../../model/schema/types/core-v1.ts';
import { dnsSubdomain } from '../../model/validation/names.ts';
import { fields } from '../../model/validation/rules.ts';
import { column, formatLabels, nameColumn } from '../../rest/columns.ts';
import { defineKind } from '../../rest/kind.ts';
import { defaultTemplate } from '../pod-spec/defaults.ts';
import { podTemplate } from '../pod-spec/spec.ts';
import { podWarnings } from '../pod-spec/warnings.ts';
import { containerColumns } from '../pod-spec/workload.ts';

export const podTemplateKind = defineKind<PodTemplate>({
  apiVersion: 'v1',
  kind: 'PodTemplate',
  resource: 'podtemplates',
  isNamespaced: true,
  name: dnsSubdomain,
  checksNamesOnce: true,
  needsQualifiedFinalizers: true,

  defaults: ({ template }) => defaultTemplate(template),
  validate: fields<PodTemplate>({ template: podTemplate }),
  warnings: ({ template }, { old }) => (isEqual(template, old?.template) ? [] : podWarnings(template, 'template.')),
  generation: ({ template }) => template,
  deletion: { answersWithObject: true },

  columns: [
    nameColumn,
    ...containerColumns<PodTemplate>(({ template }) => template, {}),
    column('Pod Labels', 'The labels that its pods get.', ({ template }) => formatLabels(template.metadata.labels)),
  ],
});
