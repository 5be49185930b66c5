// Gives pods default tolerations, and limits those that they may have. A namespace's annotations replace the cluster's lists.

import { messageOf, unclassified } from '../../../base/errors.ts';
import { listOf, needed, record, type Shape, text, wholeNumber, word } from '../../../config/shape.ts';
import { qosClassOf } from '../../../kinds/pod-spec/pod-resources.ts';
import type { MaybePromise } from '../../../model/object.ts';
import type { Pod, Toleration } from '../../../model/schema/types/core-v1.ts';
import { isLabelValue, isQualifiedName } from '../../../model/validation/names.ts';
import type { AdmissionPlugin, AdmissionRequest } from '../../../rest/admission.ts';
import type { Core } from '../../../rest/core.ts';
import { refusal, withNamespaceAnnotations, written } from '../requests.ts';
import { lenientPluginSettings } from '../settings.ts';
import { assign } from '../steps.ts';

const DEFAULTS = 'scheduler.alpha.kubernetes.io/defaultTolerations';
const ALLOWED = 'scheduler.alpha.kubernetes.io/tolerationsWhitelist';
const MEMORY_PRESSURE: Toleration = { key: 'node.kubernetes.io/memory-pressure', operator: 'Exists', effect: 'NoSchedule' };
/** Each is compared with every other. */
const MAX_TOLERATIONS = 1000;

const members = record({ key: text, operator: text, value: text, effect: text, tolerationSeconds: wholeNumber() }, 'ignored');

/** Without its empty members, as a decoded pod has it. */
const toleration: Shape<Toleration> = (value, path) =>
  Object.fromEntries(Object.entries(needed(members)(value, path)).filter(([, member]) => member !== undefined && member !== ''));

const validToleration: Shape<Toleration> = (given, path) => {
  const read = toleration(given, path);
  const { key, operator = 'Equal', value = '', effect = 'NoSchedule', tolerationSeconds } = read;
  word('Equal', 'Exists')(operator, `${path}.operator`);
  word('NoSchedule', 'PreferNoSchedule', 'NoExecute')(effect, `${path}.effect`);
  const suitsOperator = operator === 'Exists' ? !value : key && isLabelValue(value);
  if (!suitsOperator || (key && !isQualifiedName(key)) || (tolerationSeconds !== undefined && effect !== 'NoExecute'))
    throw new Error(`${path} must be a toleration that a pod could have`);
  return read;
};

const configuration = record({
  apiVersion: needed(word('podtolerationrestriction.admission.k8s.io/v1alpha1')),
  kind: needed(word('Configuration')),
  default: listOf(validToleration),
  whitelist: listOf(validToleration),
});

function listIn(annotations: Readonly<Record<string, string>>, name: string): Toleration[] | undefined {
  const json = annotations[name];
  try {
    return json === undefined ? undefined : listOf(toleration)(JSON.parse(json || '[]'), name);
  } catch (error) {
    throw unclassified(`the namespace's annotation ${name} must be a JSON list of tolerations: ${messageOf(error)}`);
  }
}

const isSame = (a: Toleration, b: Toleration): boolean =>
  a.key === b.key &&
  a.operator === b.operator &&
  a.value === b.value &&
  a.effect === b.effect &&
  a.tolerationSeconds === b.tolerationSeconds;

/** Whether `wide` tolerates all that `narrow` does, for at least as long. */
function covers(wide: Toleration, narrow: Toleration): boolean {
  const longest = (wide.effect === 'NoExecute' ? wide.tolerationSeconds : undefined) ?? Number.POSITIVE_INFINITY;
  const coversTaint =
    wide.operator === 'Exists'
      ? !wide.key || wide.key === narrow.key
      : narrow.operator === 'Equal' && wide.key === narrow.key && wide.value === narrow.value;
  const coversEffect = !wide.effect || wide.effect === narrow.effect;
  return (
    isSame(wide, narrow) || (coversTaint && coversEffect && (narrow.tolerationSeconds ?? Number.POSITIVE_INFINITY) <= longest)
  );
}

/** Of two that are the same, the first stays. */
const withoutCovered = (all: readonly Toleration[]): Toleration[] =>
  all.filter((one, place) => !all.some((other, at) => (isSame(one, other) ? at < place : covers(other, one))));

export async function podTolerationRestriction(core: Core): Promise<AdmissionPlugin> {
  const cluster = await lenientPluginSettings(core, 'PodTolerationRestriction', configuration);

  function judge(request: AdmissionRequest, isMutating: boolean): MaybePromise<void> {
    const spec = written<Pod>(request)?.spec;
    if (!spec) return;
    return withNamespaceAnnotations(core, request, (annotations) => {
      const isNew = isMutating && request.operation === 'CREATE';
      const defaults = (isNew && (listIn(annotations, DEFAULTS) ?? cluster?.default)) || [];
      const added = isMutating && qosClassOf(spec) !== 'BestEffort' ? [...defaults, MEMORY_PRESSURE] : defaults;
      const all = [...(spec.tolerations ?? []), ...added.map((one) => ({ ...one }))];
      if (all.length > MAX_TOLERATIONS) throw refusal(request, `a pod may have at most ${MAX_TOLERATIONS} tolerations here`);
      if (added.length > 0) assign(request, '/spec', spec, { tolerations: withoutCovered(all) });
      if (all.length === 0) return;

      const allowed = listIn(annotations, ALLOWED) ?? cluster?.whitelist ?? [];
      const beyond = allowed.length > 0 && spec.tolerations?.find((one) => !allowed.some((wide) => covers(wide, one)));
      if (!beyond) return;
      const owner = annotations[ALLOWED] === undefined ? 'cluster' : 'namespace';
      throw unclassified(`the toleration ${JSON.stringify(beyond.key ?? '')} goes beyond the ${owner} whitelist of tolerations`);
    });
  }
  return { resources: ['pods'], mutate: (request) => judge(request, true), validate: (request) => judge(request, false) };
}
