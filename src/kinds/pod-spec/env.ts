// The environment of a container.

import type {
  ConfigMapKeySelector,
  Container,
  EnvFromSource,
  EnvVar,
  EnvVarSource,
  FileKeySelector,
  Volume,
} from '../../model/schema/types/core-v1.ts';
import type { Field, Rule } from '../../model/validation/field.ts';
import { configKey, dnsLabel, dnsSubdomain } from '../../model/validation/names.ts';
import { all, each, fields, orZero, required, satisfies } from '../../model/validation/rules.ts';
import { noBacksteps } from '../volumes/paths.ts';
import { variableFieldRef, variableResourceRef } from './downward.ts';

const VARIABLE_NAME = /^[ -<>-~]+$/;
const PLAIN_VARIABLE_NAME = /^(?!\d|\.$|\.\.)[-.\w]+$/;

const looseName: Rule<string> = satisfies((name) => VARIABLE_NAME.test(name), "must be printable ASCII without '='");

const plainName: Rule<string> = satisfies(
  (name) => PLAIN_VARIABLE_NAME.test(name),
  "must be letters, digits, '_', '-' and '.', and not begin with a digit or '..'",
);

/** An update is spared, as a later release may have stored the name. */
const variableName: Rule<string> = (name) =>
  (name.scope.old || name.scope.features.has('RelaxedEnvironmentVariableValidation') ? looseName : plainName)(name);

const keyRef = fields<ConfigMapKeySelector>({ name: orZero('', dnsSubdomain), key: required(configKey) });

const fileKeyRef = fields<FileKeySelector>({
  key: required(looseName),
  volumeName: required(dnsLabel),
  path: required(noBacksteps),
});

const valueFrom = fields<EnvVarSource>({
  fieldRef: variableFieldRef,
  resourceFieldRef: variableResourceRef,
  configMapKeyRef: keyRef,
  secretKeyRef: keyRef,
  fileKeyRef,
});

const hasOneSource: Rule<EnvVar> = (variable) => {
  const { value, valueFrom: from } = variable.value;
  if (!from) return;
  const count = [from.fieldRef, from.resourceFieldRef, from.configMapKeyRef, from.secretKeyRef, from.fileKeyRef].filter(
    Boolean,
  ).length;
  if (count !== 1)
    variable
      .child('valueFrom', '')
      .invalid('must have exactly one of fieldRef, resourceFieldRef, configMapKeyRef and secretKeyRef');
  else if (value) variable.child('valueFrom', '').invalid('may not be given together with `value`');
};

export const env: Rule<readonly EnvVar[]> = each(fields<EnvVar>({ name: required(variableName), valueFrom }, hasOneSource));

/** The real server checks these names as it does a `generateName`, so they may end with a dash. */
const sourceName: Rule<string> = (name) => dnsSubdomain(name.with(name.value.replace(/.-$/, 'a')));
const sourceRef = fields<{ name?: string }>({ name: required(sourceName) });

export const envFrom: Rule<readonly EnvFromSource[]> = all(
  each(fields<EnvFromSource>({ prefix: variableName, configMapRef: sourceRef, secretRef: sourceRef })),
  (list) => {
    if (list.value.some(({ configMapRef, secretRef }) => !configMapRef === !secretRef))
      list.with('').invalid('each item must have exactly one of configMapRef and secretRef');
  },
);

/** A variable's file is written by an earlier container, so it is in an emptyDir. */
export function checkEnvFiles(container: Field<Container>, volumes: ReadonlyMap<string, Volume>): void {
  if (!container.value.env?.some(({ valueFrom }) => valueFrom?.fileKeyRef)) return;
  for (const variable of container.at('env').items()) {
    const name = variable.at('valueFrom').at('fileKeyRef').at('volumeName');
    if (name.value === undefined) continue;
    const volume = volumes.get(name.value);
    if (!volume) name.notFound();
    else if (!volume.emptyDir) name.invalid('must name an emptyDir volume');
  }
}
