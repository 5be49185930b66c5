// A deleted definition stays until all its objects have gone, each through the usual steps and finalizers.
import { hasReason } from '../../base/errors.ts';
import { nextTurn, shouldYield } from '../../base/runtime/scheduler.ts';
import { formatTime } from '../../model/codec/time.ts';
import type { CustomResourceDefinition } from '../../model/schema/types/apiextensions-v1.ts';
import type { Core } from '../../rest/core.ts';
import type { View } from '../../rest/view.ts';
import { DEFINITIONS, outlineOf } from './definition.ts';
import { CLEANUP_FINALIZER, type Condition, condition, hasCondition, setCondition } from './kinds/conditions.ts';
import { amendStatus } from './status.ts';

/** Enough for deletions to share their flushes. */
const DELETIONS_AT_ONCE = 32;

const isAwaitingCleanup = ({ metadata }: CustomResourceDefinition): boolean =>
  metadata.deletionTimestamp !== undefined && metadata.finalizers?.includes(CLEANUP_FINALIZER) === true;

/** Sets the Terminating condition. Once that is false, the definition is let go. */
async function report(core: Core, name: string, progress: Condition): Promise<void> {
  const change = (crd: CustomResourceDefinition): boolean => {
    if (!isAwaitingCleanup(crd)) return false;
    setCondition(crd, progress, formatTime(core.clock.now()));
    if (progress.status === 'False')
      crd.metadata.finalizers = crd.metadata.finalizers?.filter((other) => other !== CLEANUP_FINALIZER);
    return true;
  };
  await amendStatus(core, name, change);
}

async function deleteObjects(core: Core, id: string): Promise<void> {
  const remaining = core.objects.view(id).entries().values();
  async function work(): Promise<void> {
    for (const { namespace, name } of remaining) {
      if (core.stopping.aborted) return;
      if (shouldYield()) await nextTurn();
      await core.objects.delete(id, namespace, name, {}, { skipAdmission: true }).catch((error) => {
        if (!hasReason(error, 'NotFound')) throw error;
      });
    }
  }
  const outcomes = await Promise.allSettled(Array.from({ length: DELETIONS_AT_ONCE }, work));
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
}

/** Resolves when no object is left, when a create that was in flight has added one, or when the wait has lost its point. */
function settled(core: Core, objects: View<unknown>, name: string): Promise<void> {
  if (objects.size === 0 || core.stopping.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const subscriptions = [
      objects.onChange((_current, previous) => (objects.size === 0 || !previous) && finish()),
      core.objects.view(DEFINITIONS).onChange((current, previous) => !current && previous?.name === name && finish()),
      () => core.stopping.removeEventListener('abort', finish),
    ];
    function finish(): void {
      for (const unsubscribe of subscriptions) unsubscribe();
      resolve();
    }
    core.stopping.addEventListener('abort', finish);
  });
}

async function drain(core: Core, name: string): Promise<void> {
  const objects = core.objects.view(name);
  await core.objects.catchUp();
  while (objects.size > 0) {
    await deleteObjects(core, name);
    await settled(core, objects, name);
    core.stopping.throwIfAborted();
  }
}

export async function cleanUp(core: Core, name: string, isBuiltIn: boolean): Promise<void> {
  const stored = core.objects.view<CustomResourceDefinition>(DEFINITIONS).entry('', name);
  const crd = stored && outlineOf(stored).crd;
  if (!crd || !isAwaitingCleanup(crd)) return;
  const finish = (reason: string, message: string): Promise<void> =>
    report(core, name, condition('Terminating', false, reason, message));
  if (isBuiltIn) return finish('OverlappingBuiltInResource', 'its objects are those of a built-in resource, and stay');
  if (!hasCondition(crd, 'Established')) return finish('NeverEstablished', 'it never served any objects');
  await report(core, name, condition('Terminating', true, 'InstanceDeletionInProgress', 'its objects are being deleted'));
  await drain(core, name);
  await finish('InstanceDeletionCompleted', 'all its objects have been deleted');
}
