// The objects without which a pod does not start, reported as a kubelet reports them.
import { volumeClaimsOf } from '../../../access/authz/node/pod-references.ts';
import { getMember } from '../../../base/json.ts';
import type { ConfigMap, Container, PersistentVolumeClaim, Pod } from '../../../model/schema/types/core-v1.ts';
import { CLAIMS } from '../around/volumes.ts';
import type { World } from '../world.ts';

type Sort = 'ConfigMap' | 'Secret';
type Reference = {
  readonly name?: string;
  readonly optional?: boolean;
  readonly key?: string;
  readonly items?: readonly { key: string }[];
};

function lackIn(
  world: World,
  { metadata: { namespace } }: Pod,
  sort: Sort,
  reference: Reference | undefined,
): string | undefined {
  if (!reference || reference.optional) return undefined;
  const { name, key, items = [] } = reference;
  const source = world.get<ConfigMap>(`${sort.toLowerCase()}s`, namespace, name);
  if (!source) return `${sort.toLowerCase()} "${name}" not found`;
  const keys = key === undefined ? items.map((item) => item.key) : [key];
  const missing = keys.find((one) => (getMember(source.data, one) ?? getMember(source.binaryData, one)) === undefined);
  return missing && `couldn't find key ${missing} in ${sort} ${namespace}/${name}`;
}

export function missingVolume(world: World, pod: Pod): string | undefined {
  for (const { name, configMap, secret, projected } of pod.spec.volumes ?? []) {
    const lacks = [
      lackIn(world, pod, 'ConfigMap', configMap),
      lackIn(world, pod, 'Secret', secret && { ...secret, name: secret.secretName }),
      ...(projected?.sources ?? []).map(
        (source) => lackIn(world, pod, 'ConfigMap', source.configMap) ?? lackIn(world, pod, 'Secret', source.secret),
      ),
    ];
    const lack = lacks.find(Boolean);
    if (lack) return `MountVolume.SetUp failed for volume "${name}" : ${lack}`;
  }
  const unbound = volumeClaimsOf(pod).find(
    (name) => world.get<PersistentVolumeClaim>(CLAIMS, pod.metadata.namespace, name)?.status.phase !== 'Bound',
  );
  return unbound && `Unable to attach or mount volumes: the claim "${unbound}" is not bound`;
}

export function missingVariable(world: World, pod: Pod, { env = [], envFrom = [] }: Container): string | undefined {
  return [
    ...envFrom.map(({ configMapRef, secretRef }) => [configMapRef, secretRef]),
    ...env.map(({ valueFrom }) => [valueFrom?.configMapKeyRef, valueFrom?.secretKeyRef]),
  ]
    .map(([configMap, secret]) => lackIn(world, pod, 'ConfigMap', configMap) ?? lackIn(world, pod, 'Secret', secret))
    .find(Boolean);
}
