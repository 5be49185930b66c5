// DefaultStorageClass and DefaultIngressClass: a new object that names no class gets the one that is marked as default.

import { compareText } from '../../../base/json.ts';
import type { ApiObject } from '../../../model/object.ts';
import type { PersistentVolumeClaim } from '../../../model/schema/types/core-v1.ts';
import type { Ingress } from '../../../model/schema/types/networking-v1.ts';
import type { AdmissionPlugin } from '../../../rest/admission.ts';
import type { Core } from '../../../rest/core.ts';
import { created } from '../requests.ts';
import { assign } from '../steps.ts';

/** The older way to name the class wins. */
export const storageClassOf = ({ metadata, spec }: PersistentVolumeClaim): string | undefined =>
  metadata.annotations?.['volume.beta.kubernetes.io/storage-class'] ?? spec.storageClassName;

/** Of several defaults the newest counts, and then the first by name. */
function defaultClassName({ objects }: Core, id: string, ...marks: string[]): string | undefined {
  const marked = objects
    .view<ApiObject>(id)
    .list()
    .filter(({ metadata }) => marks.some((mark) => metadata.annotations?.[mark] === 'true'));
  return marked.sort((a, b) => compareText(b.metadata.creationTimestamp ?? '', a.metadata.creationTimestamp ?? ''))[0]?.metadata
    .name;
}

export const defaultStorageClass = (core: Core): AdmissionPlugin => ({
  resources: ['persistentvolumeclaims'],
  mutate(request) {
    const claim = created<PersistentVolumeClaim>(request);
    if (!claim || storageClassOf(claim) !== undefined) return;
    const storageClassName = defaultClassName(
      core,
      'storageclasses.storage.k8s.io',
      'storageclass.kubernetes.io/is-default-class',
      'storageclass.beta.kubernetes.io/is-default-class',
    );
    assign(request, '/spec', claim.spec, { storageClassName });
  },
});

export const defaultIngressClass = (core: Core): AdmissionPlugin => ({
  resources: ['ingresses.networking.k8s.io'],
  mutate(request) {
    const ingress = created<Ingress>(request);
    if (!ingress || ingress.metadata.annotations?.['kubernetes.io/ingress.class'] !== undefined) return;
    const ingressClassName =
      ingress.spec.ingressClassName ??
      defaultClassName(core, 'ingressclasses.networking.k8s.io', 'ingressclass.kubernetes.io/is-default-class');
    assign(request, '/spec', ingress.spec, { ingressClassName });
  },
});
