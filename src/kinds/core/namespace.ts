import { clone } from '../../base/json.ts';
import type { Namespace } from '../../model/schema/types/core-v1.ts';
import { qualifiedFinalizer } from '../../model/validation/metadata.ts';
import { dnsLabel, qualifiedName } from '../../model/validation/names.ts';
import { all, each } from '../../model/validation/rules.ts';
import { ageColumn, column, nameColumn } from '../../rest/columns.ts';
import { defineKind, type Part } from '../../rest/kind.ts';

/** The namespace controller removes this once the namespace is empty. */
const CONTENT_FINALIZER = 'kubernetes';

const finalizerName = all(qualifiedName, qualifiedFinalizer);

function labelWithName({ metadata }: Namespace): void {
  if (metadata.name) metadata.labels = { ...metadata.labels, 'kubernetes.io/metadata.name': metadata.name };
}

const finalize: Part<Namespace> = {
  verbs: ['update'],
  hasNoTable: true,
  ignored: [['status']],
  prepare(object, { old }) {
    object.status = clone(old.status);
  },
  validate: (object) => object.at('spec').at('finalizers').check(each(finalizerName)),
};

export const namespace = defineKind<Namespace>({
  apiVersion: 'v1',
  kind: 'Namespace',
  resource: 'namespaces',
  shortNames: ['ns'],
  isNamespaced: false,
  name: dnsLabel,
  needsQualifiedFinalizers: true,

  defaults(object) {
    labelWithName(object);
    object.status.phase ||= 'Active';
  },

  prepare(object, { old }) {
    if (old) {
      object.spec = clone(old.spec);
      return;
    }
    const { finalizers = [] } = object.spec;
    if (!finalizers.includes(CONTENT_FINALIZER)) object.spec.finalizers = [...finalizers, CONTENT_FINALIZER];
    object.status = { phase: 'Active' };
    labelWithName(object);
  },

  validate(object) {
    const finalizers = object.at('spec').at('finalizers');
    for (const name of finalizers.value ?? []) finalizerName(finalizers.with(name));
  },

  status: {
    validate(object) {
      const { metadata, status } = object.value;
      const phase = metadata.deletionTimestamp ? 'Terminating' : 'Active';
      const why = `must be '${phase}' while the namespace is ${metadata.deletionTimestamp ? '' : 'not '}being deleted`;
      if (status.phase !== phase) object.absolute('status.Phase', status.phase).invalid(why);
    },
  },
  subresources: { finalize },

  deletion: {
    answersWithObject: true,
    isOneByOne: true,
    terminate(object) {
      object.status.phase = 'Terminating';
    },
    isHeld: ({ spec }) => Boolean(spec.finalizers?.length),
  },

  selectable: { 'status.phase': ({ status }) => status.phase ?? '' },
  columns: [
    nameColumn,
    column('Status', 'Whether it is active or being deleted.', ({ status }) => status.phase ?? ''),
    ageColumn,
  ],
});
