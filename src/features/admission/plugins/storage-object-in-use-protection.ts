// Adds the finalizer that a controller removes once the object is no longer in use.

import type { AdmissionPlugin } from '../../../rest/admission.ts';
import { created } from '../requests.ts';
import { assign } from '../steps.ts';

const FINALIZERS = new Map([
  ['persistentvolumes', 'kubernetes.io/pv-protection'],
  ['persistentvolumeclaims', 'kubernetes.io/pvc-protection'],
  ['volumeattributesclasses.storage.k8s.io', 'kubernetes.io/vac-protection'],
]);

export const storageObjectInUseProtection = (): AdmissionPlugin => ({
  resources: [...FINALIZERS.keys()],
  mutate(request) {
    const metadata = created(request)?.metadata;
    const finalizer = FINALIZERS.get(request.resource.id);
    if (metadata && finalizer && !metadata.finalizers?.includes(finalizer))
      assign(request, '/metadata', metadata, { finalizers: [...(metadata.finalizers ?? []), finalizer] });
  },
});
