// CustomResourceDefinition v1beta1, which every real release stores. What all of a CRD's versions share is kept once, in `spec`.
import { isEqual } from '../../../base/json.ts';
import type { CustomResourceConversion, CustomResourceDefinition } from '../../../model/schema/types/apiextensions-v1.ts';
import type * as beta from '../../../model/schema/types/apiextensions-v1beta1.ts';
import type { Conversion } from '../../../rest/conversion.ts';

function conversionOf(given: beta.CustomResourceConversion): CustomResourceConversion {
  const { strategy, webhookClientConfig: clientConfig, conversionReviewVersions } = given;
  if (!clientConfig && !conversionReviewVersions) return { strategy };
  return { strategy, webhook: { clientConfig, conversionReviewVersions: conversionReviewVersions ?? ['v1beta1'] } };
}

function toDeclared({ spec, ...definition }: beta.CustomResourceDefinition): CustomResourceDefinition {
  const listed = spec.versions ?? [{ name: spec.version ?? '', served: true, storage: true }];
  const versions = listed.map((version) => ({
    ...version,
    schema: spec.validation ?? version.schema,
    subresources: spec.subresources ?? version.subresources,
    additionalPrinterColumns: (spec.additionalPrinterColumns ?? version.additionalPrinterColumns)?.map(
      ({ JSONPath, ...column }) => ({
        ...column,
        jsonPath: JSONPath,
      }),
    ),
    selectableFields: spec.selectableFields ?? version.selectableFields,
  }));
  const { group, names, scope, conversion, preserveUnknownFields = true } = spec;
  return {
    ...definition,
    spec: { group, names, scope, versions, conversion: conversion && conversionOf(conversion), preserveUnknownFields },
  };
}

const SHARED_NAMES = {
  schema: 'validation',
  subresources: 'subresources',
  additionalPrinterColumns: 'additionalPrinterColumns',
  selectableFields: 'selectableFields',
} as const;

/** A definition as kube-apiserver writes it to etcd. */
export function asStoredByKubernetes({ spec: given, ...definition }: CustomResourceDefinition): object {
  const { conversion, preserveUnknownFields = false } = given;
  const versions = (given.versions ?? []).map((version) => ({
    ...version,
    additionalPrinterColumns: version.additionalPrinterColumns?.map(({ jsonPath, ...column }) => ({
      ...column,
      JSONPath: jsonPath,
    })),
  }));
  const spec: Record<string, unknown> = { ...given, version: versions[0]?.name, versions, preserveUnknownFields };
  for (const key of Object.keys(SHARED_NAMES) as (keyof typeof SHARED_NAMES)[]) {
    const shared = versions[0]?.[key];
    if (!versions.every((version) => isEqual(version[key], shared))) continue;
    spec[SHARED_NAMES[key]] = shared;
    for (const version of versions) version[key] = undefined;
  }
  const { clientConfig: webhookClientConfig, conversionReviewVersions } = conversion?.webhook ?? {};
  spec.conversion = conversion && { strategy: conversion.strategy, webhookClientConfig, conversionReviewVersions };
  return { ...definition, kind: 'CustomResourceDefinition', apiVersion: 'apiextensions.k8s.io/v1beta1', spec };
}

export const customResourceDefinitionBeta: Conversion<beta.CustomResourceDefinition, CustomResourceDefinition> = { toDeclared };
