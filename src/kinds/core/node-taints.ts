// A Node's taints, and the two annotations that hold scheduling hints as JSON.
import { isObject, type Json } from '../../base/json.ts';
import { DecodeError, decodeJson } from '../../model/codec/decode.ts';
import { namedSchema } from '../../model/schema/builtin.ts';
import type { Schema } from '../../model/schema/schema.ts';
import type { Taint } from '../../model/schema/types/core-v1.ts';
import type { Field, Rule } from '../../model/validation/field.ts';
import { distinct } from '../../model/validation/lists.ts';
import { labelValue, qualifiedName } from '../../model/validation/names.ts';
import { all, each, fields, required } from '../../model/validation/rules.ts';
import { taintEffect } from '../pod-spec/scheduling.ts';

const TAINTS = 'scheduler.alpha.kubernetes.io/taints';
const AVOID_PODS = 'scheduler.alpha.kubernetes.io/preferAvoidPods';

interface AvoidPods {
  preferAvoidPods?: { podSignature?: { podController?: { controller?: boolean } } }[];
}

export const taints: Rule<readonly Taint[]> = all<readonly Taint[]>(
  each(fields<Taint>({ key: qualifiedName, value: labelValue, effect: required(taintEffect) })),
  distinct(({ key, effect }) => `${key}:${effect}`),
);

function checkAnnotatedTaints(annotations: Field<unknown>, text: string): void {
  const schema: Schema = { type: 'list', items: namedSchema('io.k8s.api.core.v1.Taint'), listType: 'atomic', keys: [] };
  try {
    annotations.child(TAINTS, decodeJson<Taint[] | null>(schema, Buffer.from(text))).check(taints);
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    annotations.with(TAINTS).invalid(`must be a JSON list of taints: ${error.message}`);
  }
}

function checkAvoidedPods(annotations: Field<unknown>, text: string): void {
  let controllers: ({ controller?: boolean } | undefined)[];
  try {
    const parsed = (JSON.parse(text) as AvoidPods | null) ?? {};
    if (!isObject(parsed as Json)) throw new TypeError('not an object');
    controllers = parsed.preferAvoidPods?.map((entry) => entry?.podSignature?.podController) ?? [];
  } catch {
    annotations.child('AvoidPods', AVOID_PODS).invalid('must be a JSON object with a preferAvoidPods list');
    return;
  }
  for (const [position, owner] of controllers.entries()) {
    const signature = annotations.child(AVOID_PODS).index(position).child('PodSignature');
    if (!owner) signature.required('must name a podController');
    else if (!owner.controller) signature.child('PodController').child('Controller', false).invalid('must be true');
  }
}

export const schedulingAnnotations: Rule<Readonly<Record<string, string>>> = (annotations) => {
  const { [TAINTS]: annotatedTaints, [AVOID_PODS]: avoided } = annotations.value;
  if (annotatedTaints) checkAnnotatedTaints(annotations, annotatedTaints);
  if (avoided) checkAvoidedPods(annotations, avoided);
};
