// A CustomResourceDefinition adds a kind to the server. What it then serves is in extension/crd.

import { formatTime } from '../../../model/codec/time.ts';
import type { CustomResourceDefinition } from '../../../model/schema/types/apiextensions-v1.ts';
import { dnsSubdomain } from '../../../model/validation/names.ts';
import { immutable } from '../../../model/validation/rules.ts';
import { defineKind } from '../../../rest/kind.ts';
import { asStoredByKubernetes, customResourceDefinitionBeta } from './beta.ts';
import { definitionColumns } from './columns.ts';
import { CLEANUP_FINALIZER, condition, hasCondition, setCondition } from './conditions.ts';

/** It needs the engine for patterns, which a server without definitions never loads. */
const loadValidation = (): Promise<typeof import('./validation.ts')> => import('./validation.ts');

/** Every version that has ever been the storage version is listed, until an administrator has migrated its objects. */
function recordStorageVersion({ spec, status }: CustomResourceDefinition): void {
  const name = spec.versions?.find(({ storage }) => storage)?.name;
  if (name !== undefined && !status.storedVersions?.includes(name))
    status.storedVersions = [...(status.storedVersions ?? []), name];
}

export const customResourceDefinition = defineKind<CustomResourceDefinition>({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  resource: 'customresourcedefinitions',
  shortNames: ['crd', 'crds'],
  categories: ['api-extensions'],
  isNamespaced: false,
  // The real server writes v1beta1, and reads v1 as well.
  versions: [
    { version: 'v1', served: {}, stored: {} },
    { version: 'v1beta1', conversion: customResourceDefinitionBeta },
  ],
  gated: {
    'CustomResourceDefinitionCondition.observedGeneration': 'CRDObservedGenerationTracking',
    'CustomResourceDefinitionStatus.observedGeneration': 'CRDObservedGenerationTracking',
    'CustomResourceDefinitionVersion.selectableFields': 'CustomResourceFieldSelectors',
  },
  name: dnsSubdomain,
  needsResourceVersion: true,
  storage: { prefix: 'apiextensions.k8s.io/customresourcedefinitions', toEtcdJson: asStoredByKubernetes },

  defaults(definition) {
    const { spec, status } = definition;
    const { names } = spec;
    if (names.kind) {
      names.singular ??= names.kind.toLowerCase();
      names.listKind ??= `${names.kind}List`;
    }
    spec.conversion ??= { strategy: 'None' };
    const service = spec.conversion.webhook?.clientConfig?.service;
    if (service) service.port ??= 443;
    if (!status.storedVersions) recordStorageVersion(definition);
  },

  prepare(definition) {
    definition.status = { ...definition.status };
    recordStorageVersion(definition);
  },

  generation: ({ spec }) => spec,

  async validate(definition, write) {
    await (await loadValidation()).validateDefinition(definition, write);
  },

  validateUpdate(definition, old) {
    const spec = definition.at('spec');
    immutable(spec, old.spec, 'group');
    immutable(spec.at('names'), old.spec.names, 'plural');
    if (!hasCondition(old, 'Established')) return;
    immutable(spec, old.spec, 'scope');
    immutable(spec.at('names'), old.spec.names, 'kind');
  },

  status: {
    hasNoTable: true,
    ignored: [['metadata'], ['spec']],
    async validate(definition) {
      (await loadValidation()).validateStatus(definition.at('status'));
    },
  },

  columns: definitionColumns,
  without: { definitionColumns: { columns: undefined } },

  deletion: {
    hasNoDependents: true,
    terminate(definition, { core }) {
      const { metadata } = definition;
      if (!metadata.finalizers?.includes(CLEANUP_FINALIZER))
        metadata.finalizers = [...(metadata.finalizers ?? []), CLEANUP_FINALIZER];
      const pending = condition('Terminating', true, 'InstanceDeletionPending', 'its objects are about to be deleted');
      setCondition(definition, pending, formatTime(core.clock.now()));
    },
  },
});
