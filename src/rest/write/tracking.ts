// Tells the code that keeps managedFields about one write.
import type { JsonObject } from '../../api/json.ts';
import type { ApiObject } from '../../api/object.ts';
import { type Tracking, trackUpdate } from '../../apply/index.ts';
import { conform } from '../../codec/decode.ts';
import { formatTime } from '../../runtime/clock.ts';
import type { Job } from './job.ts';

const STATUS = [['status']];
const SPEC = [['spec']];

function inVersion({ core, resource }: Job, apiVersion: string): ReturnType<NonNullable<Tracking['inVersion']>> {
  const versions = core.catalog.versionsOf(resource);
  const target = versions.find((version) => version.apiVersion === apiVersion);
  if (!target) return undefined;
  const convert = (object: JsonObject): JsonObject => {
    const source = versions.find((version) => version.apiVersion === object.apiVersion) ?? resource;
    if (source === target) return object;
    // Tracking cannot wait for a webhook, so it takes a custom kind's versions to have their fields in the same places.
    if (resource.kind.custom) return { ...object, apiVersion };
    const whole = conform<ApiObject>(source.schema, object);
    const stored = (source.kind.storage?.toStored?.(whole) ?? whole) as ApiObject;
    const [converted = stored] = (target.kind.storage?.fromStored?.([stored]) ?? []) as ApiObject[];
    return { ...(converted as unknown as JsonObject), apiVersion, kind: target.kind.kind };
  };
  return { schema: target.schema, convert };
}

function ignoredPaths({ resource: { kind }, subresource, part }: Job): Tracking['ignored'] {
  if (subresource === '') return kind.ignored ?? (kind.status && STATUS);
  return part?.ignored ?? (subresource === 'status' && !part?.only ? SPEC : undefined);
}

export function trackingOf(job: Job): Tracking {
  return {
    schema: job.type.schema,
    apiVersion: job.type.apiVersion,
    manager: job.manager ?? '',
    subresource: job.subresource,
    now: formatTime(job.core.clock.now()),
    ignored: ignoredPaths(job),
    only: job.part?.only,
    inVersion: (apiVersion) => (job.subresource === 'scale' ? undefined : inVersion(job, apiVersion)),
  };
}

/** Records the job's manager as the owner of what `object` changes. */
export function track(job: Job, old: ApiObject | undefined, object: ApiObject): ApiObject {
  if (job.manager === undefined) return object;
  object.metadata.managedFields = trackUpdate(old as unknown as JsonObject, object as unknown as JsonObject, trackingOf(job));
  return object;
}
