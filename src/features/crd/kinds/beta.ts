// CustomResourceDefinition v1beta1, which every real release stores. What all of a CRD's versions share is kept once, in `spec`.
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

export const customResourceDefinitionBeta: Conversion<beta.CustomResourceDefinition, CustomResourceDefinition> = { toDeclared };
