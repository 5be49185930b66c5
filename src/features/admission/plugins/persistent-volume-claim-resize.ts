// A claim grows only when it is bound and its storage class allows that.
import { NOT_EXPANDABLE } from '../../../base/phrases/access.ts';
import { Quantity } from '../../../model/codec/quantity.ts';
import type { PersistentVolumeClaim } from '../../../model/schema/types/core-v1.ts';
import type { StorageClass } from '../../../model/schema/types/storage-v1.ts';
import type { AdmissionPlugin } from '../../../rest/admission.ts';
import type { Core } from '../../../rest/core.ts';
import { refusal, written } from '../requests.ts';
import { storageClassOf } from './default-classes.ts';

const sizeOf = ({ spec }: PersistentVolumeClaim): Quantity => Quantity.parse(spec.resources.requests?.storage ?? '0');

export const persistentVolumeClaimResize = ({ objects }: Core): AdmissionPlugin => ({
  resources: ['persistentvolumeclaims'],
  validate(request) {
    const claim = written<PersistentVolumeClaim>(request);
    const old = request.old as PersistentVolumeClaim | undefined;
    if (!claim || !old || sizeOf(claim).compare(sizeOf(old)) <= 0) return;
    if (old.status.phase !== 'Bound') throw refusal(request, 'only a bound claim can be expanded');
    const className = storageClassOf(old);
    const storageClass = objects.view<StorageClass>('storageclasses.storage.k8s.io').get('', className ?? '');
    if (className !== storageClassOf(claim) || !storageClass?.allowVolumeExpansion) {
      throw refusal(request, `${NOT_EXPANDABLE}, with allowVolumeExpansion`);
    }
  },
});
