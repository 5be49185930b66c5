// What holds for a Pod after every write to its spec, beyond what holds for a template too.
import type { Container, Pod } from '../../model/schema/types/core-v1.ts';
import type { Field } from '../../model/validation/field.ts';
import { each, fields } from '../../model/validation/rules.ts';
import { checkPodAnnotations, MIRROR } from '../pod-spec/annotations.ts';
import { CONTAINER_LISTS } from '../pod-spec/container-lists.ts';
import { unpadded } from '../pod-spec/security.ts';
import { podSpec } from '../pod-spec/spec.ts';
import { checkGeneratedClaims } from '../volumes/pod-volumes.ts';

const exactImages = each(fields<Container>({ image: unpadded }));

export const isStatic = ({ metadata }: Pod): boolean => metadata.annotations?.[MIRROR] !== undefined;

export function checkPod(pod: Field<Pod>): void {
  const spec = pod.at('spec');
  checkPodAnnotations(pod.at('metadata').at('annotations'), spec.value);
  podSpec(spec);
  for (const list of CONTAINER_LISTS) spec.at(list).check(exactImages);
  checkGeneratedClaims(spec.at('volumes'), pod.value.metadata.name ?? '');
  if (spec.value.resourceClaims && isStatic(pod.value)) pod.absolute('[]').forbidden('a static pod cannot have resource claims');
  if (spec.value.serviceAccountName) return;
  for (const volume of spec.at('volumes').items())
    for (const source of volume.at('projected').at('sources').items())
      if (source.value.serviceAccountToken)
        source.at('serviceAccountToken').forbidden('needs the pod to have a serviceAccountName');
}
