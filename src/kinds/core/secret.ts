import { createPrivateKey, X509Certificate } from 'node:crypto';
import { getMember, setMember } from '../../base/json.ts';
import type { Secret } from '../../model/schema/types/core-v1.ts';
import type { Field, Rule } from '../../model/validation/field.ts';
import { dnsSubdomain } from '../../model/validation/names.ts';
import { fields, immutable } from '../../model/validation/rules.ts';
import { ageColumn, column, nameColumn } from '../../rest/columns.ts';
import { defineKind } from '../../rest/kind.ts';
import { checkFrozen, countKeys, dataKeys, MAX_DATA_BYTES, sizeOfValues } from './stored-data.ts';

const TLS = 'kubernetes.io/tls';
const ACCOUNT_ANNOTATION = 'kubernetes.io/service-account.name';

const entry = (secret: Field<Secret>, key: string): Field<string | undefined> =>
  secret.at('data').index(key, getMember(secret.value.data, key));

const decoded = (base64: string | undefined): string => Buffer.from(base64 ?? '', 'base64').toString();

function isJsonObject(text: string): boolean {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === 'object' && !Array.isArray(value);
  } catch {
    return false;
  }
}

function needsJson(key: string): Rule<Secret> {
  return (secret) => {
    const config = entry(secret, key);
    if (config.value === undefined) config.required();
    else if (!isJsonObject(decoded(config.value))) config.with('<secret contents redacted>').invalid('must be a JSON object');
  };
}

const RULES_BY_TYPE: Readonly<Record<string, Rule<Secret>>> = {
  'kubernetes.io/dockercfg': needsJson('.dockercfg'),
  'kubernetes.io/dockerconfigjson': needsJson('.dockerconfigjson'),
  'kubernetes.io/service-account-token'(secret) {
    const annotations = secret.at('metadata').at('annotations');
    if (!annotations.value?.[ACCOUNT_ANNOTATION]) annotations.index(ACCOUNT_ANNOTATION).required();
  },
  'kubernetes.io/basic-auth'(secret) {
    const parts = [entry(secret, 'username'), entry(secret, 'password')];
    if (parts.every(({ value }) => value === undefined)) for (const part of parts) part.required();
  },
  'kubernetes.io/ssh-auth'(secret) {
    const key = entry(secret, 'ssh-privatekey');
    if (!key.value) key.required();
  },
  [TLS](secret) {
    for (const part of [entry(secret, 'tls.crt'), entry(secret, 'tls.key')]) if (part.value === undefined) part.required();
  },
};

const fitsSizeLimit: Rule<Readonly<Record<string, string>>> = (data) => {
  if (sizeOfValues(data.value, 'base64') > MAX_DATA_BYTES) data.tooLong(MAX_DATA_BYTES);
};

function keyPairWarnings({ data }: Secret): string[] {
  try {
    const certificate = new X509Certificate(decoded(data?.['tls.crt']));
    const isPair = certificate.checkPrivateKey(createPrivateKey(decoded(data?.['tls.key'])));
    return isPair ? [] : ['tls: tls.key is not the key of the first certificate in tls.crt'];
  } catch {
    return ['tls: tls.crt must hold a PEM certificate, and tls.key its unencrypted PEM key'];
  }
}

export const secret = defineKind<Secret>({
  apiVersion: 'v1',
  kind: 'Secret',
  resource: 'secrets',
  isNamespaced: true,
  name: dnsSubdomain,
  needsQualifiedFinalizers: true,

  defaults(object) {
    object.type ||= 'Opaque';
    for (const [key, text] of Object.entries(object.stringData ?? {})) {
      object.data ??= {};
      setMember(object.data, key, Buffer.from(text).toString('base64'));
    }
    object.stringData = undefined;
  },

  validate: fields<Secret>({ data: dataKeys }, (object) => {
    object.at('data').check(fitsSizeLimit);
    getMember(RULES_BY_TYPE, object.value.type ?? '')?.(object);
  }),

  validateUpdate(object, old) {
    immutable(object, old, 'type');
    checkFrozen(object, old, 'data');
  },

  warnings: (object) => (object.type === TLS ? keyPairWarnings(object) : []),

  selectable: { type: ({ type }) => type ?? '' },
  columns: [
    nameColumn,
    column('Type', 'What sort of secret it holds.', ({ type }) => type ?? ''),
    column('Data', 'How many keys it has.', ({ data }) => countKeys(data)),
    ageColumn,
  ],
});
