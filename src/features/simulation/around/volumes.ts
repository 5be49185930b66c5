// Volumes that hold nothing: a default StorageClass that makes them, and the binding of claims to them.
import { storageClassOf } from '../../../kinds/core/persistent-volume-claim.ts';
import { compareAmounts } from '../../../kinds/pod-spec/resources.ts';
import type { PersistentVolume, PersistentVolumeClaim, Pod } from '../../../model/schema/types/core-v1.ts';
import type { StorageClass } from '../../../model/schema/types/storage-v1.ts';
import { selects } from '../../../model/selectors.ts';
import { Actor } from '../actor.ts';
import { PODS } from '../pods.ts';
import type { World } from '../world.ts';

export const CLAIMS = 'persistentvolumeclaims';
export const VOLUMES = 'persistentvolumes';
const CLASSES = 'storageclasses.storage.k8s.io';
const PROVISIONER = 'volumes.pinnace.test';
const PROVISIONED_BY = 'pv.kubernetes.io/provisioned-by';
const WANTED_FROM = 'volume.kubernetes.io/storage-provisioner';
const IS_DEFAULT = 'storageclass.kubernetes.io/is-default-class';

const referenceTo = ({ metadata: { namespace, name, uid } }: PersistentVolumeClaim) =>
  ({ apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace, name, uid }) as const;

export async function provisionVolumes(world: World): Promise<void> {
  const actor = new Actor(world, 'volume-provisioner');
  const claims = world.control<PersistentVolumeClaim>('provisioner', CLAIMS, async (claim) => {
    const { metadata, spec } = claim;
    const storageClass = world.get<StorageClass>(CLASSES, '', storageClassOf(claim));
    const name = `pvc-${metadata.uid}`;
    if (
      !storageClass ||
      metadata.annotations?.[WANTED_FROM] !== PROVISIONER ||
      spec.volumeName ||
      metadata.deletionTimestamp ||
      world.get(VOLUMES, '', name)
    )
      return undefined;
    return void (await actor.create<PersistentVolume>(VOLUMES, {
      metadata: { name, annotations: { [PROVISIONED_BY]: PROVISIONER } },
      spec: {
        ...{ accessModes: spec.accessModes, volumeMode: spec.volumeMode, claimRef: referenceTo(claim) },
        capacity: { storage: spec.resources.requests?.storage },
        storageClassName: storageClass.metadata.name,
        persistentVolumeReclaimPolicy: storageClass.reclaimPolicy,
        hostPath: { path: `/simulated/${name}` },
      },
    }));
  });
  world.follow(CLASSES, () => claims.wakeAll());
  world.control<PersistentVolume>('reclaimer', VOLUMES, async (volume) => {
    const isOurs = volume.metadata.annotations?.[PROVISIONED_BY] === PROVISIONER && !volume.metadata.deletionTimestamp;
    if (isOurs && volume.status.phase === 'Released' && volume.spec.persistentVolumeReclaimPolicy === 'Delete')
      await actor.delete(VOLUMES, volume);
    return undefined;
  });
  if (
    world
      .list<StorageClass>(CLASSES)
      .some(({ metadata }) => metadata.name === 'standard' || metadata.annotations?.[IS_DEFAULT] === 'true')
  )
    return;
  await actor.create<StorageClass>(CLASSES, {
    metadata: { name: 'standard', annotations: { [IS_DEFAULT]: 'true' } },
    provisioner: PROVISIONER,
  });
}

function suits(volume: PersistentVolume, claim: PersistentVolumeClaim): boolean {
  const { claimRef, accessModes, capacity, volumeMode } = volume.spec;
  const { spec, metadata } = claim;
  if (volume.metadata.deletionTimestamp || (spec.volumeName ?? volume.metadata.name) !== volume.metadata.name) return false;
  if (claimRef)
    return (
      claimRef.namespace === metadata.namespace &&
      claimRef.name === metadata.name &&
      (claimRef.uid ?? metadata.uid) === metadata.uid
    );
  return (
    storageClassOf(volume) === storageClassOf(claim) &&
    volumeMode === spec.volumeMode &&
    (spec.accessModes ?? []).every((mode) => accessModes?.includes(mode)) &&
    compareAmounts(capacity?.storage ?? '0', spec.resources.requests?.storage ?? '0') >= 0 &&
    selects(spec.selector ?? {}, volume.metadata.labels)
  );
}

export function bindClaims(world: World): void {
  const actor = new Actor(world, 'persistent-volume-binder');

  /** A provisioner, ours or the test's own, acts on the claims that name it. */
  async function askForVolume(claim: PersistentVolumeClaim): Promise<void> {
    const provisioner = world.get<StorageClass>(CLASSES, '', storageClassOf(claim))?.provisioner;
    if (!provisioner || claim.spec.volumeName || claim.metadata.annotations?.[WANTED_FROM]) return;
    await actor.change(CLAIMS, claim, ({ metadata }) => {
      const asking = { [WANTED_FROM]: provisioner, 'volume.beta.kubernetes.io/storage-provisioner': provisioner };
      metadata.annotations = { ...metadata.annotations, ...asking };
    });
  }

  const claims = world.control<PersistentVolumeClaim>('binder', CLAIMS, async (claim) => {
    if (claim.status.phase === 'Bound' || claim.metadata.deletionTimestamp) return undefined;
    const size = ({ spec }: PersistentVolume): string => spec.capacity?.storage ?? '0';
    const fitting = world.list<PersistentVolume>(VOLUMES).filter((volume) => suits(volume, claim));
    const volume =
      fitting.find(({ spec }) => spec.claimRef) ?? fitting.sort((left, right) => compareAmounts(size(left), size(right)))[0];
    if (!volume) return void (await askForVolume(claim));
    // The volume first: of two claims that want it, one then loses.
    if (!volume.spec.claimRef?.uid)
      await actor.change(VOLUMES, volume, ({ spec }) => Object.assign(spec, { claimRef: referenceTo(claim) }));
    else if (claim.spec.volumeName)
      await actor.setStatus(CLAIMS, claim, {
        phase: 'Bound',
        accessModes: volume.spec.accessModes,
        capacity: volume.spec.capacity,
      });
    else {
      await actor.change(CLAIMS, claim, ({ metadata, spec }) => {
        metadata.annotations = {
          ...metadata.annotations,
          'pv.kubernetes.io/bind-completed': 'yes',
          'pv.kubernetes.io/bound-by-controller': 'yes',
        };
        spec.volumeName = volume.metadata.name;
      });
    }
    return undefined;
  });

  const volumes = world.control<PersistentVolume>('volume', VOLUMES, async (volume) => {
    const { namespace, name, uid } = volume.spec.claimRef ?? {};
    const isClaimed = world.get<PersistentVolumeClaim>(CLAIMS, namespace, name)?.metadata.uid === uid;
    return void (await actor.setStatus(VOLUMES, volume, {
      ...volume.status,
      phase: uid ? (isClaimed ? 'Bound' : 'Released') : 'Available',
    }));
  });
  for (const id of [VOLUMES, CLASSES]) world.follow(id, () => claims.wakeAll('', ({ status }) => status.phase !== 'Bound'));
  world.follow<PersistentVolumeClaim>(CLAIMS, (current, _previous, { metadata }) => {
    if (!current) volumes.wakeAll('', ({ spec }) => spec.claimRef?.uid === metadata.uid);
  });

  world.control<Pod>('ephemeral-volume', PODS, async (pod) => {
    for (const { name: volume, ephemeral } of pod.metadata.deletionTimestamp ? [] : (pod.spec.volumes ?? [])) {
      const [template, { namespace }, name] = [ephemeral?.volumeClaimTemplate, pod.metadata, `${pod.metadata.name}-${volume}`];
      if (!template || world.get(CLAIMS, namespace, name)) continue;
      const metadata = { ...template.metadata, namespace, name, ownerReferences: [actor.referenceTo(PODS, pod)] };
      await actor.create<PersistentVolumeClaim>(CLAIMS, { metadata, spec: template.spec });
    }
    return undefined;
  });
}
