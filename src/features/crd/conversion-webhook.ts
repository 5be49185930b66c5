// Asks a definition's webhook to convert objects, and checks its answer. Any failure is a 500 that names the webhook.

import { randomUUID } from 'node:crypto';
import type { Caller } from '../../base/caller.ts';
import { messageOf, unclassified } from '../../base/errors.ts';
import { isEqual, isObject, type Json, type JsonObject } from '../../base/json.ts';
import { mustKeep, wrongCount } from '../../base/phrases/custom-resources.ts';
import { describeProblems, type Problem } from '../../base/problems.ts';
import { conform } from '../../model/codec/decode.ts';
import { builtinSchema } from '../../model/schema/builtin.ts';
import type { ConversionReview, WebhookConversion } from '../../model/schema/types/apiextensions-v1.ts';
import type { ObjectMeta } from '../../model/schema/types/meta-v1.ts';
import { Field } from '../../model/validation/field.ts';
import * as rules from '../../model/validation/labels.ts';
import type { Core } from '../../rest/core.ts';
import { webhookClient } from '../webhooks/client.ts';
import { REVIEW_VERSIONS } from './kinds/conditions.ts';

const TIMEOUT_SECONDS = 30;

function convertedObjectsOf(reply: Json, sent: ConversionReview): Json[] {
  const { apiVersion, kind, response } = conform<ConversionReview>(
    builtinSchema('apiextensions.k8s.io/v1', 'ConversionReview'),
    reply,
  );
  const isStrict = sent.apiVersion === 'apiextensions.k8s.io/v1';
  if (isStrict && (apiVersion !== sent.apiVersion || kind !== sent.kind))
    throw new Error(`it must answer with a ConversionReview of ${sent.apiVersion}`);
  if (!response) throw new Error('its answer has no response');
  if (isStrict && response.uid !== sent.request?.uid) throw new Error("response.uid must be the request's uid");
  if (response.result.status !== 'Success') throw new Error(response.result.message ?? 'response.result.status is not "Success"');
  const objects = response.convertedObjects ?? [];
  if (objects.length !== sent.request?.objects?.length)
    throw new Error(wrongCount(objects.length, sent.request?.objects?.length));
  return objects;
}

/** Of the metadata, a webhook may change only labels and annotations. */
function restoreMetadata(core: Core, original: ObjectMeta, returned: Json | undefined): ObjectMeta {
  if (!isObject(returned)) throw new Error('a converted object has no metadata');
  for (const name of ['name', 'namespace', 'uid'] as const) {
    if ((returned[name] ?? '') !== (original[name] ?? ''))
      throw new Error(`a converted object ${mustKeep(name === 'uid' ? 'UID' : name)}`);
  }
  const sent = { labels: returned.labels, annotations: returned.annotations };
  if (Object.values(sent).some((map) => isObject(map) && Object.values(map).includes(null)))
    throw new Error('a label or an annotation of a converted object is null');
  const { labels, annotations } = conform<ObjectMeta>(builtinSchema('meta.k8s.io/v1', 'ObjectMeta'), sent);
  const problems: Problem[] = [];
  const metadata = new Field(
    undefined,
    { object: returned, old: original, features: core.features, problems },
    undefined,
    'metadata',
  );
  if (!isEqual(labels, original.labels)) metadata.child('labels', labels).check(rules.labels);
  if (!isEqual(annotations, original.annotations)) metadata.child('annotations', annotations).check(rules.annotations);
  if (problems.length > 0) throw new Error(describeProblems(problems));
  return { ...original, labels, annotations };
}

function accept(core: Core, original: JsonObject, converted: Json | undefined, apiVersion: string): JsonObject {
  if (!isObject(converted) || converted.apiVersion !== apiVersion || converted.kind !== original.kind) {
    throw new Error(`each converted object must be a ${original.kind} of ${apiVersion}`);
  }
  return { ...converted, metadata: restoreMetadata(core, (original.metadata ?? {}) as ObjectMeta, converted.metadata) };
}

export async function convertByWebhook(
  core: Core,
  { clientConfig = {}, conversionReviewVersions }: WebhookConversion,
  objects: JsonObject[],
  apiVersion: string,
  caller: Caller | undefined,
): Promise<JsonObject[]> {
  const version = conversionReviewVersions?.find((offered) => REVIEW_VERSIONS.includes(offered));
  const request = { uid: randomUUID(), desiredAPIVersion: apiVersion, objects };
  const review: ConversionReview = { kind: 'ConversionReview', apiVersion: `apiextensions.k8s.io/${version}`, request };
  try {
    const reply = await core.use(webhookClient).post(clientConfig, review, TIMEOUT_SECONDS, caller);
    const converted = convertedObjectsOf(reply, review);
    return objects.map((original, index) => accept(core, original, converted[index], apiVersion));
  } catch (error) {
    throw unclassified(`conversion webhook for ${objects[0]?.apiVersion}, Kind=${objects[0]?.kind} failed: ${messageOf(error)}`);
  }
}
