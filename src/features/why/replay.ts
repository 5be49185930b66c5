// Works out what defaults and the server itself did to an object, by reading the request's body again.
// No plugin or webhook runs again: what those did was noted as it happened.
import type { Caller } from '../../base/caller.ts';
import { clone, type Json, type JsonObject } from '../../base/json.ts';
import type { Trail } from '../../base/trail.ts';
import { JSON_TYPE, PROTOBUF_TYPE, YAML_TYPE } from '../../http/accept.ts';
import { conform } from '../../model/codec/decode.ts';
import { parseJson } from '../../model/codec/json.ts';
import { parseYaml } from '../../model/codec/yaml.ts';
import type { ApiObject } from '../../model/object.ts';
import { type Change, diff } from '../../model/patch/diff.ts';
import { applyJsonPatch } from '../../model/patch/json-patch.ts';
import { scaleOf } from '../../rest/scale.ts';
import { Findings, parseBody } from '../../rest/write/body.ts';
import { decodeValue, type Job } from '../../rest/write/job.ts';
import { APPLY_PATCH, applyPatch, documentOf } from '../../rest/write/patch.ts';
import { applyTo } from '../../rest/write/tracking.ts';
import type { Sent } from '../../rest/write/trail.ts';
import type { Entry } from '../../storage/cache/entry.ts';

/** Every write sets these, so they explain nothing. */
const BOOKKEEPING =
  /^\/(kind|apiVersion|metadata\/(namespace|uid|resourceVersion|creationTimestamp|generation|managedFields))(\/|$)/;

const telling = (changes: Change[]): Change[] => changes.filter(({ path }) => !BOOKKEEPING.test(path));

async function read({ resource, subresource }: Job, entry: Entry): Promise<ApiObject> {
  await resource.form.prefetch([entry]);
  const object = resource.form.read(entry);
  return subresource === 'scale' ? scaleOf(resource, object, true) : object;
}

/** The object that the client asked for, before any default. */
async function askedFor(job: Job, { format, body }: Sent, previous: Entry | undefined): Promise<Json> {
  if (format === PROTOBUF_TYPE) return (await parseBody(body, format, job.type, new Findings('Ignore'))) as unknown as Json;
  const sent = format === YAML_TYPE || format === APPLY_PATCH ? parseYaml(body) : parseJson(body);
  if (format === JSON_TYPE || format === YAML_TYPE) return sent;
  const document = previous && documentOf(job, await read(job, previous));
  return format === APPLY_PATCH ? applyTo(job, document, sent, true) : applyPatch(job, format, document as JsonObject, sent);
}

/** `admitted` are the changes of admission, in order. */
export async function replay(
  sent: Sent,
  { previous, stored }: Trail,
  admitted: readonly Change[],
  caller: Caller,
): Promise<{ defaults: Change[]; server: Change[] }> {
  const job = { ...sent.job, caller };
  const asked = await askedFor(job, sent, previous);
  // The empty members that decoding gives a built-in kind are not defaults.
  const plain = job.type.custom ? (asked as JsonObject) : conform<JsonObject>(job.type.schema, asked);
  const defaulted = decodeValue(job.type, clone(asked));
  const defaults = telling(diff(plain, defaulted));
  const wanted = admitted.filter(({ path }) => !BOOKKEEPING.test(path));
  if (!stored || wanted.some(({ op, value }) => op !== 'remove' && value === undefined)) return { defaults, server: [] };
  const afterAdmission = applyJsonPatch(defaulted as unknown as JsonObject, wanted) as JsonObject;
  return { defaults, server: telling(diff(afterAdmission, await read(job, stored))) };
}
