// A program's offer to hold a Lease, for which the server then picks the holder.
import type { LeaseCandidate, LeaseCandidateSpec } from '../../model/schema/types/coordination-v1beta1.ts';
import type { Field, Rule } from '../../model/validation/field.ts';
import { configKey, qualifiedName } from '../../model/validation/names.ts';
import { immutable, required } from '../../model/validation/rules.ts';
import { ageColumn, column, nameColumn } from '../../rest/columns.ts';
import { beta, defineKind } from '../../rest/kind.ts';

export const OLDEST_FIRST = 'OldestEmulationVersion';

/** Any other strategy is some other controller's, and has its domain. The real server doubles the last step of the path. */
export const strategy: Rule<string> = (field) => {
  const reported = field.child('strategy', field.value);
  if (field.value.includes('/')) qualifiedName(reported);
  else if (field.value !== OLDEST_FIRST) reported.notSupported([OLDEST_FIRST]);
};

async function checkSpec(spec: Field<LeaseCandidateSpec>): Promise<void> {
  const { parseVersion } = await import('../../model/cel/libraries/semver.ts');
  const [binaryField, emulatedField] = [spec.at('binaryVersion'), spec.at('emulationVersion')];
  const zero = parseVersion('0.0.0') as NonNullable<ReturnType<typeof parseVersion>>;
  const [binary = zero, emulated = zero] = [binaryField, emulatedField].map((field) => {
    const version = field.value ? parseVersion(field.value) : zero;
    if (!version) field.invalid('must be a semantic version such as 1.34.0');
    return version;
  });
  spec.at('leaseName').check(required());
  spec.at('strategy').check(required(strategy));
  if (!binaryField.value) binaryField.required();
  else if (emulatedField.value && binary.compareTo(emulated) < 0) binaryField.invalid('may not be older than emulationVersion');
  if (spec.value.strategy === OLDEST_FIRST && emulated.compareTo(zero) === 0)
    emulatedField.required(`the strategy ${OLDEST_FIRST} needs it`);
}

export const leaseCandidate = defineKind<LeaseCandidate>({
  apiVersion: 'coordination.k8s.io/v1beta1',
  kind: 'LeaseCandidate',
  resource: 'leasecandidates',
  isNamespaced: true,
  versions: [beta('v1beta1', 33)],
  name: configKey,
  checksNamesOnce: true,
  createsOnUpdate: true,
  needsResourceVersion: true,

  validate: (candidate) => checkSpec(candidate.at('spec')),
  validateUpdate: (candidate, old) => immutable(candidate.at('spec'), old.spec, 'leaseName'),

  columns: [
    nameColumn,
    column('LeaseName', 'The lease that it would hold.', ({ spec }) => spec.leaseName),
    column('BinaryVersion', 'The version of its program.', ({ spec }) => spec.binaryVersion),
    column('EmulationVersion', 'The version that the program behaves as.', ({ spec }) => spec.emulationVersion ?? ''),
    ageColumn,
  ],
});
