import { forbidden } from '../../base/errors.ts';
import type { PriorityClass } from '../../model/schema/types/scheduling-v1.ts';
import type { Rule } from '../../model/validation/field.ts';
import { dnsSubdomain } from '../../model/validation/names.ts';
import { fields, immutable, oneOf, required } from '../../model/validation/rules.ts';
import { ageColumn, column, nameColumn } from '../../rest/columns.ts';
import { defineKind, type Kind } from '../../rest/kind.ts';

const HIGHEST_USER_PRIORITY = 1_000_000_000;

/** The classes that every cluster has, with their values. */
export const SYSTEM_PRIORITIES: ReadonlyMap<string, number> = new Map([
  ['system-node-critical', 2_000_001_000],
  ['system-cluster-critical', 2_000_000_000],
]);

const leavesSystemPriorities: Rule<PriorityClass> = (object) => {
  const { metadata, value, globalDefault } = object.value;
  if (!metadata.name?.startsWith('system-')) {
    if (value > HIGHEST_USER_PRIORITY) object.at('value').forbidden(`may be at most ${HIGHEST_USER_PRIORITY}`);
  } else if (SYSTEM_PRIORITIES.get(metadata.name) !== value || globalDefault) {
    object.at('metadata').at('name').forbidden("names that begin with 'system-' are reserved for the built-in classes");
  }
};

const newClass = fields<PriorityClass>(
  { preemptionPolicy: required(oneOf('Never', 'PreemptLowerPriority')) },
  leavesSystemPriorities,
);

const priorityClass = defineKind<PriorityClass>({
  apiVersion: 'scheduling.k8s.io/v1',
  kind: 'PriorityClass',
  resource: 'priorityclasses',
  shortNames: ['pc'],
  isNamespaced: false,
  name: dnsSubdomain,
  checksNamesOnce: true,
  needsQualifiedFinalizers: true,

  defaults(object) {
    object.preemptionPolicy ??= 'PreemptLowerPriority';
  },

  validate(object, { old }) {
    if (!old) newClass(object);
  },

  validateUpdate(object, old) {
    if (object.value.value !== old.value) object.at('value').forbidden('may not be changed in an update');
    immutable(object, old, 'preemptionPolicy');
  },

  generation: ({ value }) => value,

  deletion: {
    check(name: string) {
      const target = { group: 'scheduling.k8s.io', resource: 'priorityclasses' };
      if (SYSTEM_PRIORITIES.has(name)) throw forbidden(target, name, 'a system priority class cannot be deleted');
    },
  },

  columns: [
    nameColumn,
    column('Value', 'The priority that its pods get.', ({ value }) => value, { type: 'integer' }),
    column('Global-Default', 'Whether pods that name no class get this one.', ({ globalDefault }) => globalDefault ?? false, {
      type: 'boolean',
    }),
    ageColumn,
    column('PreemptionPolicy', 'Whether its pods may evict lower ones.', ({ preemptionPolicy }) => preemptionPolicy ?? '', {
      needs: 'preemptionPolicyColumn',
    }),
  ],
});

export const schedulingKinds: Kind[] = [priorityClass];
