import type { VolumeAttributesClass } from '../../model/schema/types/storage-v1.ts';
import { dnsSubdomain } from '../../model/validation/names.ts';
import { fields, required } from '../../model/validation/rules.ts';
import { ageColumn, column, nameColumn } from '../../rest/columns.ts';
import { beta, defineKind, stable } from '../../rest/kind.ts';
import { forbidChanges, parameters, provisionerName } from './parameters.ts';

export const volumeAttributesClass = defineKind<VolumeAttributesClass>({
  apiVersion: 'storage.k8s.io/v1',
  kind: 'VolumeAttributesClass',
  resource: 'volumeattributesclasses',
  shortNames: ['vac'],
  isNamespaced: false,
  versions: [stable(34, 36), beta('v1beta1', 31)],
  name: dnsSubdomain,
  needsQualifiedFinalizers: true,

  validate: fields<VolumeAttributesClass>({ driverName: provisionerName, parameters: required(parameters) }),
  validateUpdate: (object, old) => forbidChanges(object, old, 'driverName', 'parameters'),
  deletion: { answersWithObject: true },

  columns: [nameColumn, column('DriverName', 'The CSI driver that it is for.', ({ driverName }) => driverName), ageColumn],
});
