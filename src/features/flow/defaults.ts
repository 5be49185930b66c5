// Keeps the built-in flow schemas and priority levels in the store.
import { hasReason } from '../../base/errors.ts';
import { clone, getMember, isEqual } from '../../base/json.ts';
import type { ObjectMeta } from '../../model/schema/types/meta-v1.ts';
import type { Core } from '../../rest/core.ts';
import { MANDATORY_LEVELS, MANDATORY_SCHEMAS, type Specs, SUGGESTED_LEVELS, suggestedSchemas } from './kinds/built-in.ts';
import { LEVELS, SCHEMAS } from './resources.ts';

/** An operator takes a suggested object over by setting this to "false". */
const AUTO_UPDATE = 'apf.kubernetes.io/autoupdate-spec';
const WRITER = { manager: 'api-priority-and-fairness-config-producer-v1', skipAdmission: true };

interface FlowObject {
  metadata: ObjectMeta;
  spec: object;
}

/** Without the annotation, an object is the server's until somebody has changed its spec. */
function isManaged({ annotations, generation }: ObjectMeta): boolean {
  const setting = annotations?.[AUTO_UPDATE]?.toLowerCase();
  return setting === 'true' || (setting !== 'false' && generation === 1);
}

/** Returns false when nothing needs to change. A mandatory spec needs no repair, since validation guards it. */
function repair(object: FlowObject, spec: object, isMandatory: boolean): false | undefined {
  const isOurs = isMandatory || isManaged(object.metadata);
  const wanted = isOurs && !isMandatory ? spec : object.spec;
  if (object.metadata.annotations?.[AUTO_UPDATE] === String(isOurs) && isEqual(object.spec, wanted)) return false;
  object.metadata.annotations = { ...object.metadata.annotations, [AUTO_UPDATE]: String(isOurs) };
  object.spec = clone(wanted);
  return undefined;
}

/** Another server may be doing the same work. */
function ignoreRace(error: unknown): void {
  if (!['AlreadyExists', 'NotFound', 'Conflict'].some((reason) => hasReason(error, reason))) throw error;
}

function writesFor({ objects }: Core, resource: string, mandatory: Specs<object>, suggested: Specs<object>): Promise<unknown>[] {
  const view = objects.view<FlowObject>(resource);
  const wanted = { ...mandatory, ...suggested };
  const ensured = Object.entries(wanted).map(([name, spec]) =>
    view.entry('', name)
      ? objects.update<FlowObject>(resource, '', name, (object) => repair(object, spec, name in mandatory), WRITER)
      : objects.create<FlowObject>(
          resource,
          { metadata: { name, annotations: { [AUTO_UPDATE]: 'true' } }, spec: clone(spec) },
          WRITER,
        ),
  );
  // What another release suggested, and this one does not.
  const obsolete = view
    .listReadable()
    .filter(({ metadata }) => metadata.annotations?.[AUTO_UPDATE] === 'true' && !getMember(wanted, metadata.name ?? ''));
  const removed = obsolete.map(({ metadata: { name = '', resourceVersion } }) =>
    objects.delete(resource, '', name, { preconditions: { resourceVersion } }, WRITER),
  );
  return [...ensured, ...removed];
}

export async function ensureDefaults(core: Core): Promise<void> {
  const writes = [
    ...writesFor(core, LEVELS, MANDATORY_LEVELS, SUGGESTED_LEVELS),
    ...writesFor(core, SCHEMAS, MANDATORY_SCHEMAS, suggestedSchemas(core.features)),
  ];
  await Promise.all(writes.map((write) => write.catch(ignoreRace)));
}
