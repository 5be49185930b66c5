// The pod spec that an update replaces, for the rules that are waived where it already broke them.
import type { PodSpec } from '../../model/schema/types/core-v1.ts';
import type { Scope } from '../../model/validation/field.ts';

interface Holder {
  readonly spec?: Holder;
  readonly template?: Holder;
  readonly jobTemplate?: Holder;
  readonly containers?: unknown;
}

/** Whatever the kind: a Pod, a PodTemplate, a workload or a CronJob. */
export function storedPodSpec({ old }: Scope): PodSpec | undefined {
  let holder = old as Holder | undefined;
  while (holder && !holder.containers) holder = holder.spec ?? holder.template ?? holder.jobTemplate;
  return holder as PodSpec | undefined;
}

/** Whether the spec under validation is a Pod's, and not a template's. */
export const isInPod = ({ object }: Scope): boolean => (object as Holder).spec?.containers !== undefined;
