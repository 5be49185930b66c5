// Admission gives claims and volumes a finalizer. Unless it is taken off again, no namespace with a claim is ever deleted.
import type { ApiObject } from '../../model/object.ts';
import type { PersistentVolume, PersistentVolumeClaim, Pod } from '../../model/schema/types/core-v1.ts';
import type { Core } from '../../rest/core.ts';
import { Queue } from '../../rest/reconciling/queue.ts';
import { editMetadata, follow, keyOf, lifecycleOf, lookUp, withoutFinalizer, writerFor } from './access.ts';

const CLAIMS = 'persistentvolumeclaims';

function usesClaim({ metadata, spec }: Pod, name: string | undefined): boolean {
  if (!spec.nodeName) return false;
  return (spec.volumes ?? []).some(({ persistentVolumeClaim, ephemeral, name: volume }) =>
    ephemeral ? `${metadata.name}-${volume}` === name : persistentVolumeClaim?.claimName === name,
  );
}

/** Takes the finalizer off each deleted object that is not in use. Gives a function that has those in use looked at again. */
function protect<T extends ApiObject>(core: Core, id: string, title: string, isInUse: (object: T) => boolean): () => void {
  const finalizer = `kubernetes.io/${title}`;
  const writer = writerFor(core, `${title}-controller`);
  const inUse = new Set<string>();
  const queue = new Queue(core, title, async (key) => {
    inUse.delete(key);
    const { stored } = lookUp<T>(core, key);
    if (!stored || !lifecycleOf(stored).deletionTimestamp || !lifecycleOf(stored).finalizers?.includes(finalizer)) return;
    if (isInUse(stored.read())) inUse.add(key);
    else await editMetadata(core, id, stored, withoutFinalizer(finalizer), writer);
  });
  follow(core, id, (current) => current && lifecycleOf(current).deletionTimestamp && queue.add(keyOf(id, current)));
  return () => {
    for (const key of inUse) queue.add(key);
  };
}

export function protectVolumes(core: Core): void {
  const pods = core.objects.view<Pod>('pods');
  protect<PersistentVolume>(core, 'persistentvolumes', 'pv-protection', ({ status }) => status.phase === 'Bound');
  const reviewClaims = protect<PersistentVolumeClaim>(core, CLAIMS, 'pvc-protection', ({ metadata }) =>
    pods.entries(metadata.namespace).some((pod) => usesClaim(pod.read(), metadata.name)),
  );
  pods.onChange((current) => current || reviewClaims());
}
