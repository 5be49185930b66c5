import type { Toleration } from '../../model/schema/types/core-v1.ts';
import type { RuntimeClass, Scheduling } from '../../model/schema/types/node-v1.ts';
import type { Rule } from '../../model/validation/field.ts';
import { labels } from '../../model/validation/labels.ts';
import { distinct } from '../../model/validation/lists.ts';
import { dnsLabel, dnsSubdomain } from '../../model/validation/names.ts';
import { fields, immutable } from '../../model/validation/rules.ts';
import { ageColumn, column, nameColumn } from '../../rest/columns.ts';
import { defineKind, type Kind } from '../../rest/kind.ts';
import { nodeLabelWarning } from '../pod-spec/placement-warnings.ts';
import { overhead } from '../pod-spec/resources.ts';
import { tolerations } from '../pod-spec/scheduling.ts';

const distinctTolerations = distinct<Toleration>(({ key, operator, value, effect }) =>
  JSON.stringify([key, operator, value, effect]),
);

/** The real server names `tolerations` twice in the path of a bad one. */
const classTolerations: Rule<readonly Toleration[]> = (list) => {
  tolerations(list.child('tolerations', list.value));
  distinctTolerations(list);
};

const runtimeClass = defineKind<RuntimeClass>({
  apiVersion: 'node.k8s.io/v1',
  kind: 'RuntimeClass',
  resource: 'runtimeclasses',
  isNamespaced: false,
  name: dnsSubdomain,
  createsOnUpdate: true,
  needsResourceVersion: true,

  validate: fields<RuntimeClass>({
    handler: dnsLabel,
    overhead: (field) => field.with(field.value.podFixed).check(overhead),
    scheduling: fields<Scheduling>({ nodeSelector: labels, tolerations: classTolerations }),
  }),
  validateUpdate: (object, old) => immutable(object, old, 'handler'),

  warnings({ scheduling }) {
    const warnings: string[] = [];
    for (const key in scheduling?.nodeSelector)
      nodeLabelWarning(key, `scheduling.nodeSelector[${key}]`, (path, text) => warnings.push(`${path}: ${text}`));
    return warnings;
  },

  columns: [nameColumn, column('Handler', "The runtime's configuration that it selects.", ({ handler }) => handler), ageColumn],
});

export const nodeKinds: Kind[] = [runtimeClass];
