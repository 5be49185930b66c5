// An image that one tenant has pulled to a node is of no use to another without the credentials for it.

import { allContainers } from '../../../kinds/pod-spec/container-lists.ts';
import type { Container, Pod } from '../../../model/schema/types/core-v1.ts';
import type { AdmissionPlugin, AdmissionRequest } from '../../../rest/admission.ts';
import { containersIn, refusal, written } from '../requests.ts';
import { assign } from '../steps.ts';

/** None for an update that brings in no new image. */
function containersToPull(request: AdmissionRequest): readonly Container[] {
  const pod = written<Pod>(request);
  const containers = pod ? allContainers(pod.spec) : [];
  const oldImages = new Set(request.old && allContainers((request.old as Pod).spec).map(({ image }) => image));
  return containers.every(({ image }) => oldImages.has(image)) ? [] : containers;
}

export const alwaysPullImages = (): AdmissionPlugin => ({
  resources: ['pods'],
  mutate(request) {
    if (containersToPull(request).length === 0) return;
    for (const [at, container] of containersIn(
      (request.object as Pod).spec,
      'initContainers',
      'containers',
      'ephemeralContainers',
    ))
      assign(request, at, container, { imagePullPolicy: 'Always' });
  },
  validate(request) {
    const exception = containersToPull(request).find(({ imagePullPolicy }) => imagePullPolicy !== 'Always');
    if (exception) throw refusal(request, `the container ${exception.name} must have imagePullPolicy: Always`);
  },
});
