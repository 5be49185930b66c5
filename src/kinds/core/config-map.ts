import type { ConfigMap } from '../../model/schema/types/core-v1.ts';
import type { Rule } from '../../model/validation/field.ts';
import { dnsSubdomain } from '../../model/validation/names.ts';
import { fields } from '../../model/validation/rules.ts';
import { ageColumn, column, nameColumn } from '../../rest/columns.ts';
import { defineKind } from '../../rest/kind.ts';
import { checkFrozen, countKeys, dataKeys, MAX_DATA_BYTES, sizeOfValues } from './stored-data.ts';

const keysAreDistinct: Rule<ConfigMap> = (object) => {
  const { data, binaryData } = object.value;
  for (const key in binaryData) {
    if (data && Object.hasOwn(data, key)) object.at('data').index(key, key).invalid('binaryData has the same key');
  }
};

const fitsSizeLimit: Rule<ConfigMap> = (object) => {
  const bytes = sizeOfValues(object.value.data, 'utf8') + sizeOfValues(object.value.binaryData, 'base64');
  if (bytes > MAX_DATA_BYTES) object.index('').tooLong(MAX_DATA_BYTES);
};

export const configMap = defineKind<ConfigMap>({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  resource: 'configmaps',
  shortNames: ['cm'],
  isNamespaced: true,
  name: dnsSubdomain,
  needsQualifiedFinalizers: true,

  validate: fields<ConfigMap>({ data: dataKeys, binaryData: dataKeys }, keysAreDistinct, fitsSizeLimit),
  validateUpdate: (object, old) => checkFrozen(object, old, 'data', 'binaryData'),

  columns: [
    nameColumn,
    column('Data', 'How many keys it has.', ({ data, binaryData }) => countKeys(data) + countKeys(binaryData)),
    ageColumn,
  ],
});
