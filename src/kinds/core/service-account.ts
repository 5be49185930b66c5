import type { ServiceAccount } from '../../model/schema/types/core-v1.ts';
import { dnsSubdomain } from '../../model/validation/names.ts';
import { ageColumn, column, nameColumn } from '../../rest/columns.ts';
import { defineKind } from '../../rest/kind.ts';

const ENFORCE_MOUNTABLE_SECRETS = 'kubernetes.io/enforce-mountable-secrets';

const enforcesSecrets = (account: ServiceAccount | undefined): boolean =>
  account?.metadata.annotations?.[ENFORCE_MOUNTABLE_SECRETS] !== undefined;

export const serviceAccount = defineKind<ServiceAccount>({
  apiVersion: 'v1',
  kind: 'ServiceAccount',
  resource: 'serviceaccounts',
  shortNames: ['sa'],
  isNamespaced: true,
  name: dnsSubdomain,
  needsQualifiedFinalizers: true,

  prepare(account) {
    account.secrets = account.secrets?.map(({ name }) => ({ name }));
  },

  warnings(account, { old }) {
    if (!enforcesSecrets(account) || enforcesSecrets(old)) return [];
    return [`metadata.annotations[${ENFORCE_MOUNTABLE_SECRETS}]: deprecated in v1.32+; keep secrets apart with namespaces`];
  },

  deletion: { answersWithObject: true },
  columns: [
    nameColumn,
    column('Secrets', 'How many Secrets it lists.', ({ secrets }) => secrets?.length ?? 0, {
      unless: 'accountSecretsColumnRemoved',
    }),
    ageColumn,
  ],
});
