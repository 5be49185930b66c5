// The templates that a StatefulSet or a DaemonSet has had, as the ControllerRevisions that `kubectl rollout undo` reads.
import { stringifyJson } from '../../../model/codec/json.ts';
import type { ControllerRevision, DaemonSet, StatefulSet } from '../../../model/schema/types/apps-v1.ts';
import type { Pod, PodTemplateSpec } from '../../../model/schema/types/core-v1.ts';
import type { Actor } from '../actor.ts';
import { hashOf } from '../pods.ts';
import type { World } from '../world.ts';

export const REVISIONS = 'controllerrevisions.apps';
export const REVISION_HASH = 'controller-revision-hash';

export const revisionOf = ({ metadata }: Pod): string | undefined => metadata.labels?.[REVISION_HASH];

export function templateIn(revision: ControllerRevision): PodTemplateSpec {
  const { $patch: _, ...template } = (revision.data as { spec: { template: PodTemplateSpec & { $patch: string } } }).spec
    .template;
  return template;
}

/** Makes the present template the latest revision, and deletes those past the limit that are not in use. */
export async function recordRevision(
  { world, actor, id, hashLabel }: { world: World; actor: Actor; id: string; hashLabel: string },
  owner: StatefulSet | DaemonSet,
  inUse: readonly (string | undefined)[],
): Promise<{ name: string; hash: string }> {
  const { namespace, name: ownerName, annotations, deletionTimestamp } = owner.metadata;
  const { template, revisionHistoryLimit = 10 } = owner.spec;
  const hash = hashOf(stringifyJson(template), 10);
  const name = `${ownerName?.slice(0, 223)}-${hash}`;
  if (deletionTimestamp) return { name, hash };

  const others = (await actor.claim<ControllerRevision>(id, owner, REVISIONS)).filter(({ metadata }) => metadata.name !== name);
  const revision = Math.max(0, ...others.map((other) => Number(other.revision))) + 1;
  const stored = world.get<ControllerRevision>(REVISIONS, namespace, name);
  if (!stored) {
    const labels = { ...template.metadata.labels, [hashLabel]: hash };
    const metadata = { namespace, name, labels, annotations, ownerReferences: [actor.referenceTo(id, owner)] };
    await actor.create<ControllerRevision>(REVISIONS, {
      metadata,
      revision,
      data: { spec: { template: { ...template, $patch: 'replace' } } },
    });
  } else if (stored.revision < revision) await actor.change(REVISIONS, stored, (object) => Object.assign(object, { revision }));

  const idle = others.filter(({ metadata }) => !inUse.some((used) => used && metadata.name?.endsWith(used)));
  const oldestFirst = idle.sort((left, right) => Number(left.revision) - Number(right.revision));
  await actor.each(oldestFirst.slice(0, revisionHistoryLimit < 0 ? 0 : -revisionHistoryLimit || undefined), (old) =>
    actor.delete(REVISIONS, old),
  );
  return { name, hash };
}
