// Tells the code that keeps managedFields about one write.
import type { Json, JsonObject } from '../../base/json.ts';
import { runAtOnce, runInTurns, type Steps } from '../../base/runtime/scheduler.ts';
import { applyConfiguration, type Tracking, trackRemotely, trackUpdate, trackUpdateInSteps } from '../../model/apply/index.ts';
import { conform } from '../../model/codec/decode.ts';
import { formatTime } from '../../model/codec/time.ts';
import type { ApiObject, MaybePromise } from '../../model/object.ts';
import type { Resource } from '../resource.ts';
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
  return part?.ignored ?? (subresource === 'status' ? SPEC : undefined);
}

function trackingOf(job: Job): Tracking {
  return {
    schema: job.type.schema,
    apiVersion: job.type.apiVersion,
    manager: job.manager ?? '',
    subresource: job.subresource,
    now: formatTime(job.core.clock.now()),
    ignored: ignoredPaths(job),
    isBulky: job.caller.isBulky,
    inVersion: (apiVersion) => (job.subresource === 'scale' ? undefined : inVersion(job, apiVersion)),
  };
}

/** Whether some manager of the object wrote it in a version that only a webhook can convert to. */
function needsWebhook({ core, resource, subresource }: Job, old: ApiObject | undefined): boolean {
  if (!resource.kind.custom || subresource === 'scale') return false;
  const hasForeignManager = old?.metadata.managedFields?.some(({ apiVersion }) => apiVersion !== resource.apiVersion);
  return hasForeignManager === true && core.catalog.versionsOf(resource).some(({ kind }) => kind.storage?.isRemote);
}

function withWebhook<T>(job: Job, run: (tracking: Tracking) => T): Promise<T> {
  const versions = job.core.catalog.versionsOf(job.resource);
  const versionOf = (wanted: unknown): Resource => versions.find(({ apiVersion }) => apiVersion === wanted) ?? job.resource;
  const convert = async (object: JsonObject, apiVersion: string): Promise<JsonObject> => {
    const converted = await versionOf(object.apiVersion).convert(
      object as unknown as ApiObject,
      versionOf(apiVersion),
      job.caller,
    );
    return converted as unknown as JsonObject;
  };
  return trackRemotely(trackingOf(job), convert, run);
}

function record(old: ApiObject | undefined, object: ApiObject, tracking: Tracking): ApiObject {
  object.metadata.managedFields = trackUpdate(old as unknown as JsonObject, object as unknown as JsonObject, tracking);
  return object;
}

function* recordInSteps(old: ApiObject | undefined, object: ApiObject, tracking: Tracking): Steps<ApiObject> {
  object.metadata.managedFields = yield* trackUpdateInSteps(
    old as unknown as JsonObject,
    object as unknown as JsonObject,
    tracking,
  );
  return object;
}

function recordLocally(job: Job, old: ApiObject | undefined, object: ApiObject): MaybePromise<ApiObject> {
  const tracking = trackingOf(job);
  return tracking.isBulky ? runInTurns(recordInSteps(old, object, tracking), job.caller) : record(old, object, tracking);
}

/** Records the job's manager as the owner of all that `object` sets. */
export function trackCreate(job: Job, object: ApiObject): MaybePromise<ApiObject> {
  return job.manager === undefined ? object : recordLocally(job, undefined, object);
}

/** Records the job's manager as the owner of what `object` changes. A webhook that is down does not stop the write. */
export function track(job: Job, old: ApiObject | undefined, object: ApiObject): MaybePromise<ApiObject> {
  if (job.manager === undefined) return object;
  if (!needsWebhook(job, old)) return recordLocally(job, old, object);
  return withWebhook(job, (tracking) => record(old, object, tracking)).catch(() => record(old, object, trackingOf(job)));
}

/** The object that server-side apply makes of `live`, which has its kind and apiVersion. */
export function applyTo(job: Job, live: JsonObject | undefined, configuration: Json, force: boolean): MaybePromise<JsonObject> {
  const start = (tracking: Tracking): Steps<JsonObject> => applyConfiguration(live, configuration, tracking, force);
  if (needsWebhook(job, live as ApiObject | undefined)) return withWebhook(job, (tracking) => runAtOnce(start(tracking)));
  return runInTurns(start(trackingOf(job)), job.caller);
}
