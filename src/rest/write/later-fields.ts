// A newer kube-apiserver on the same etcd may have stored fields that this release lacks. Writing the object again keeps
// them where that is safe. Where it is not, the write is refused, unless some release of ours has them: an operator who
// goes back a release must still be able to write, and gets a warning.
import { internalError } from '../../base/errors.ts';
import { decodeJson } from '../../model/codec/decode.ts';
import { unwrap } from '../../model/codec/envelope.ts';
import { parseJson } from '../../model/codec/json.ts';
import { hasUnknownFields, withUnknownFields } from '../../model/codec/protobuf/unknown-fields.ts';
import type { TypeName } from '../../model/object.ts';
import { RELEASES } from '../../model/release/history.ts';
import { builtinSchema } from '../../model/schema/builtin.ts';
import type { ObjectSchema } from '../../model/schema/schema.ts';
import type { Entry } from '../../storage/cache/entry.ts';
import type { Job } from './job.ts';

const OPEN_BRACE = 0x7b;

function hasUnknownMembers(schema: ObjectSchema, json: Buffer): boolean {
  let isFound = false;
  decodeJson(schema, json, (problem) => {
    isFound ||= problem.startsWith('unknown field');
  });
  return isFound;
}

/** The bytes to store in place of `previous`, from the `fresh` ones that have only this release's fields. */
export function withLaterFields({ resource, caller }: Job, previous: Entry, fresh: Buffer): Buffer {
  const stored = previous.bytes;
  if (!resource.cache.store.isShared || resource.kind.custom || resource.form.served(previous).protobuf === stored) return fresh;
  const isJson = stored[0] === OPEN_BRACE;
  const { apiVersion } = isJson ? (parseJson(stored) as unknown as TypeName) : unwrap(stored);
  const isConvertible = !isJson && fresh[0] !== OPEN_BRACE && apiVersion === resource.storageApiVersion;

  function asWrittenBy(release: number): Buffer | undefined {
    const schema = builtinSchema(apiVersion, resource.kind.kind, release);
    if (!(isJson ? hasUnknownMembers : hasUnknownFields)(schema, stored)) return fresh;
    return isConvertible ? withUnknownFields(schema, stored, fresh) : undefined;
  }

  const whole = asWrittenBy(resource.release);
  if (whole) return whole;
  for (const release of RELEASES.filter((other) => other !== resource.release).toReversed()) {
    const partial = asWrittenBy(release);
    if (!partial) continue;
    caller.warn(`the stored object had fields that 1.${resource.release} lacks, and this write has removed them`);
    return partial;
  }
  throw internalError(
    'a newer server has stored fields in this object that this one does not know, and the write would lose them: ' +
      'send it to the newer server, or upgrade this one',
  );
}
