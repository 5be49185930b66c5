// The annotations that mean something on a pod. Most are older forms of what is now a field.
import type { Caller } from '../../base/caller.ts';
import { isEqual, isObject } from '../../base/json.ts';
import type { AppArmorProfile, PodSpec, PodTemplateSpec, SeccompProfile, Toleration } from '../../model/schema/types/core-v1.ts';
import type { Field, Rule } from '../../model/validation/field.ts';
import { descendingPath } from '../volumes/paths.ts';
import { allContainers, containerFields } from './container-lists.ts';
import { tolerations } from './scheduling.ts';

type Annotations = Record<string, string> | undefined;
type Profile = SeccompProfile | AppArmorProfile;

export const MIRROR = 'kubernetes.io/config.mirror';
export const POD_SECCOMP = 'seccomp.security.alpha.kubernetes.io/pod';
export const SECCOMP_PREFIX = 'container.seccomp.security.alpha.kubernetes.io/';
export const APPARMOR_PREFIX = 'container.apparmor.security.beta.kubernetes.io/';
const TOLERATIONS = 'scheduler.alpha.kubernetes.io/tolerations';
const DELETION_COST = 'controller.kubernetes.io/pod-deletion-cost';
const LOCALHOST = 'localhost/';

/** The field that an AppArmor annotation stands for. */
function profileOf(text: string): Profile | undefined {
  if (text === 'unconfined') return { type: 'Unconfined' };
  if (text === 'runtime/default') return { type: 'RuntimeDefault' };
  return text.startsWith(LOCALHOST) ? { type: 'Localhost', localhostProfile: text.slice(LOCALHOST.length) } : undefined;
}

const seccompProfileOf = (text: string): Profile | undefined => profileOf(text === 'docker/default' ? 'runtime/default' : text);

const PROFILE_FORMS = "must be 'runtime/default', 'unconfined' or 'localhost/<profile>'";

const seccompAnnotation: Rule<string> = (field) => {
  const profile = seccompProfileOf(field.value);
  if (profile) field.with(profile.localhostProfile).check(descendingPath);
  else field.invalid(PROFILE_FORMS);
};

function isToleration(value: unknown): value is Toleration {
  if (!isObject(value)) return false;
  const hasText = [value.key, value.operator, value.value, value.effect].every((text) => typeof (text ?? '') === 'string');
  return hasText && Number.isInteger(value.tolerationSeconds ?? 0);
}

function parseTolerations(text: string): Toleration[] | undefined {
  try {
    const list: unknown = JSON.parse(text, (_key, value) => (value === '' || value === null ? undefined : value)) ?? [];
    return Array.isArray(list) && list.every(isToleration) ? list : undefined;
  } catch {
    return undefined;
  }
}

function checkTolerations(annotations: Field<Annotations>, text: string): void {
  const list = parseTolerations(text);
  if (list) tolerations(annotations.child(TOLERATIONS, list));
  else annotations.with(TOLERATIONS).invalid('must be a JSON list of tolerations');
}

const isCost = (text: string): boolean => /^(?:0|-\d+|[1-9]\d*)$/.test(text) && (Number(text) | 0) === Number(text);

export function checkPodAnnotations(annotations: Field<Annotations>, spec: PodSpec): void {
  let containerNames: Set<string> | undefined;
  for (const key in annotations.value) {
    const annotation = annotations.index(key, annotations.value[key] ?? '');
    const text = annotation.value;
    if (key === MIRROR && !spec.nodeName) annotation.invalid('a mirror pod must have spec.nodeName');
    if (key === DELETION_COST && !isCost(text) && annotations.scope.features.has('PodDeletionCost'))
      annotation.invalid('must be a 32-bit integer without a plus sign or leading zeros');
    if (key === TOLERATIONS && text) checkTolerations(annotations, text);
    if (key === POD_SECCOMP || key.startsWith(SECCOMP_PREFIX)) seccompAnnotation(annotations.child(key, text));
    if (key.startsWith(APPARMOR_PREFIX)) {
      containerNames ??= new Set(allContainers(spec).map(({ name }) => name));
      if (!containerNames.has(key.slice(APPARMOR_PREFIX.length)))
        annotation.invalid('the key must end with the name of a container');
      if (text && !profileOf(text)) annotation.invalid(PROFILE_FORMS);
    }
  }
}

function checkAgrees(field: Field<unknown>, profile: Profile | undefined, annotated: Profile | undefined): void {
  if (!profile || !['Localhost', 'RuntimeDefault', 'Unconfined'].includes(profile.type)) return;
  if (profile.type !== annotated?.type) field.child('type').forbidden('must agree with the annotation for the same profile');
  else if (profile.type === 'Localhost' && profile.localhostProfile !== annotated.localhostProfile)
    field.child('localhostProfile').forbidden('must agree with the annotation for the same profile');
}

/** Where a profile is given both as a field and as an annotation, the two must say the same. */
export function checkProfilesAgree(pod: Field<PodTemplateSpec>): void {
  const { annotations } = pod.value.metadata;
  if (!annotations) return;
  const spec = pod.at('spec');
  const checkSeccomp = (field: Field<Profile | undefined>, text: string | undefined): void => {
    if (text !== undefined) checkAgrees(field, field.value, seccompProfileOf(text));
  };
  checkSeccomp(spec.at('securityContext').at('seccompProfile'), annotations[POD_SECCOMP]);
  for (const container of containerFields(spec)) {
    const context = container.at('securityContext');
    checkSeccomp(context.at('seccompProfile'), annotations[SECCOMP_PREFIX + container.value.name]);
    const text = annotations[APPARMOR_PREFIX + container.value.name];
    if (text === undefined || spec.value.os?.name === 'windows') continue;
    const inEffect = context.value?.appArmorProfile ?? spec.value.securityContext?.appArmorProfile;
    checkAgrees(context.at('appArmorProfile'), inEffect, profileOf(text));
  }
}

function isUsable({ localhostProfile: name }: Profile): boolean {
  return name === undefined || (name !== '' && name === name.trim() && Buffer.byteLength(name) <= 4095);
}

export const APPARMOR_DEPRECATION = 'deprecated since v1.30; use the "appArmorProfile" field';

/** A new pod gets the AppArmor field that each annotation stands for, where the pod's own profile does not cover it. */
export function copyAppArmorAnnotations({ metadata: { annotations }, spec }: PodTemplateSpec, caller: Caller): void {
  if (!annotations || spec.os?.name === 'windows') return;
  for (const container of allContainers(spec)) {
    const key = APPARMOR_PREFIX + container.name;
    if (annotations[key] === undefined || container.securityContext?.appArmorProfile) continue;
    const profile = profileOf(annotations[key]);
    if (profile && isUsable(profile)) {
      if (isEqual(profile, spec.securityContext?.appArmorProfile)) continue;
      container.securityContext = { ...container.securityContext, appArmorProfile: profile };
    }
    caller.warn(`metadata.annotations[${key}]: ${APPARMOR_DEPRECATION}`);
  }
}

/** The mirror and AppArmor annotations of a pod stay as they were created. */
export function checkFixedAnnotations(annotations: Field<Annotations>, old: Annotations): void {
  if (!annotations.value && !old) return;
  for (const key of new Set(Object.keys(old ?? {}).concat(Object.keys(annotations.value ?? {})))) {
    if ((key === MIRROR || key.startsWith(APPARMOR_PREFIX)) && annotations.value?.[key] !== old?.[key])
      annotations.index(key).forbidden('cannot be added, changed or removed once the pod exists');
  }
}
