import { isEqual } from '../../base/json.ts';
import type { DeviceClass } from '../../model/schema/types/resource-v1.ts';
import { dnsSubdomain } from '../../model/validation/names.ts';
import { each, satisfies } from '../../model/validation/rules.ts';
import { ageColumn, nameColumn } from '../../rest/columns.ts';
import { defineKind } from '../../rest/kind.ts';
import { isExtendedResource } from '../pod-spec/resources.ts';
import { configuration, upTo } from './common.ts';
import { deviceVersions } from './first-beta.ts';
import { checkSelectors } from './selectors.ts';

export const deviceClass = defineKind<DeviceClass>({
  apiVersion: 'resource.k8s.io/v1',
  kind: 'DeviceClass',
  resource: 'deviceclasses',
  isNamespaced: false,
  gated: { 'DeviceClassSpec.extendedResourceName': 'DRAExtendedResource' },
  versions: deviceVersions(),
  name: dnsSubdomain,
  needsQualifiedFinalizers: true,

  validate(object, { old }) {
    const spec = object.at('spec');
    spec.at('extendedResourceName').check(satisfies(isExtendedResource, 'must be an extended resource, such as example.com/gpu'));
    spec.at('config').check(upTo(32, each(configuration)));
    return checkSelectors([spec.at('selectors')], isEqual(spec.value.selectors, old?.spec.selectors));
  },

  generation: ({ spec }) => spec,
  deletion: { answersWithObject: true },
  columns: [nameColumn, ageColumn],
});
