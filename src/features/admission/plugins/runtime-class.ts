// Gives a new pod the overhead and the scheduling constraints of its RuntimeClass.

import { unclassified } from '../../../base/errors.ts';
import { clone, getMember, isEqual } from '../../../base/json.ts';
import { compareAmounts, type ResourceList } from '../../../kinds/pod-spec/resources.ts';
import { wasSentEmpty } from '../../../model/codec/sent-empty.ts';
import type { MaybePromise } from '../../../model/object.ts';
import type { Pod, PodSpec, Toleration } from '../../../model/schema/types/core-v1.ts';
import type { RuntimeClass } from '../../../model/schema/types/node-v1.ts';
import type { AdmissionPlugin, AdmissionRequest } from '../../../rest/admission.ts';
import type { Core } from '../../../rest/core.ts';
import { created, refusal, withObject } from '../requests.ts';
import { assign } from '../steps.ts';

const ANY_VALUE = null;

const signatureOf = (key = '', effect = '', value: string | null = ''): string => JSON.stringify([key, effect, value]);
const secondsOf = ({ effect, tolerationSeconds }: Toleration): number =>
  effect === 'NoExecute' ? Number(tolerationSeconds ?? Infinity) : Infinity;

/** Leaves out each toleration that another one includes. As on the real server, one with no operator is not included by its value alone. */
function withoutRedundant(tolerations: readonly Toleration[]): Toleration[] {
  const longest = new Map<string, Toleration>();
  for (const toleration of tolerations) {
    const { key, effect, operator, value } = toleration;
    const signature = signatureOf(key, effect, operator === 'Exists' ? ANY_VALUE : value);
    const rival = longest.get(signature);
    if (!rival || secondsOf(rival) < secondsOf(toleration)) longest.set(signature, toleration);
  }
  return tolerations.filter((toleration) => {
    const { key, effect, operator, value } = toleration;
    const asWideOrWider = [effect, ''].flatMap((anEffect) => [
      signatureOf('', anEffect, ANY_VALUE),
      signatureOf(key, anEffect, ANY_VALUE),
      ...(operator === 'Exists' ? [] : [signatureOf(key, anEffect, value)]),
    ]);
    return !asWideOrWider
      .map((signature) => longest.get(signature))
      .filter((other) => other?.operator === 'Exists' || operator === 'Equal' || isEqual(other, toleration))
      .some((other) => other && other !== toleration && secondsOf(other) >= secondsOf(toleration));
  });
}

function checkOverhead(request: AdmissionRequest, own: ResourceList = {}, ofClass: ResourceList = {}): void {
  const isSame = (name: string): boolean => {
    const [left, right] = [getMember(own, name), getMember(ofClass, name)];
    return left !== undefined && right !== undefined && compareAmounts(left, right) === 0;
  };
  if (!Object.keys({ ...own, ...ofClass }).every(isSame))
    throw refusal(request, 'pod rejected: its overhead is not that of its RuntimeClass; leave it out');
}

function adopt(request: AdmissionRequest, spec: PodSpec, { overhead, scheduling }: RuntimeClass): void {
  if (overhead) {
    if (spec.overhead) checkOverhead(request, spec.overhead, overhead.podFixed);
    assign(request, '/spec', spec, { overhead: clone(overhead.podFixed) });
  }
  if (!scheduling) return;
  for (const [key, value] of Object.entries(scheduling.nodeSelector ?? {})) {
    if ((getMember(spec.nodeSelector, key) ?? value) !== value)
      throw refusal(request, `conflict: its RuntimeClass needs the node selector ${key}=${value}`);
  }
  assign(request, '/spec', spec, {
    nodeSelector: scheduling.nodeSelector ? { ...spec.nodeSelector, ...scheduling.nodeSelector } : spec.nodeSelector,
    tolerations: withoutRedundant([...(spec.tolerations ?? []), ...clone(scheduling.tolerations ?? [])]),
  });
}

export function runtimeClass(core: Core): AdmissionPlugin {
  function withClass(request: AdmissionRequest, use: (spec: PodSpec, found?: RuntimeClass) => void): MaybePromise<void> {
    const spec = created<Pod>(request)?.spec;
    if (!spec) return;
    const name = spec.runtimeClassName;
    if (name === undefined) return use(spec);
    if (name === '') throw unclassified('spec.runtimeClassName may not be empty; leave it out');
    return withObject<RuntimeClass>(core, request, ['runtimeclasses.node.k8s.io', '', name], (found) => {
      if (!found) throw refusal(request, `pod rejected: RuntimeClass ${JSON.stringify(name)} not found`);
      use(spec, found);
    });
  }

  return {
    resources: ['pods'],
    mutate: (request) => withClass(request, (spec, found) => found && adopt(request, spec, found)),
    validate: (request) =>
      withClass(request, (spec, found) => {
        if (!found?.overhead && wasSentEmpty(spec, 'overhead'))
          throw refusal(request, 'pod rejected: only a RuntimeClass gives an overhead, even an empty one; leave it out');
        checkOverhead(request, spec.overhead, found?.overhead?.podFixed);
      }),
  };
}
