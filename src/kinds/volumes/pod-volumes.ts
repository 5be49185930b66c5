// The volumes of a pod.

import type {
  CinderVolumeSource,
  CSIVolumeSource,
  EmptyDirVolumeSource,
  EphemeralVolumeSource,
  GitRepoVolumeSource,
  ImageVolumeSource,
  PersistentVolumeClaimTemplate,
  Volume,
} from '../../model/schema/types/core-v1.ts';
import type { ObjectMeta } from '../../model/schema/types/meta-v1.ts';
import type { Field, Rule } from '../../model/validation/field.ts';
import { annotations, labels } from '../../model/validation/labels.ts';
import { dnsLabel, dnsSubdomain, driverName } from '../../model/validation/names.ts';
import { all, fields, flawsBy, oneOf, required } from '../../model/validation/rules.ts';
import { exactlyOne } from '../../model/validation/union.ts';
import { isInPod, storedPodSpec } from '../pod-spec/stored.ts';
import { claimSpec } from './claim-spec.ts';
import { checkInitiator, diskSources as disks, needs, SOURCE_SPELLINGS, secretRefWith } from './disk-sources.ts';
import { configMap, downwardAPI, projected, secret } from './file-sources.ts';
import { descendingPath } from './paths.ts';

const emptyDir = fields<EmptyDirVolumeSource>({
  sizeLimit: (limit) => {
    if (limit.value.startsWith('-')) limit.forbidden('may not be negative');
  },
});

/** `uID` is the real server's spelling. */
const onlyLabelsAndAnnotations: Rule<ObjectMeta> = (metadata) => {
  for (const [name, value] of Object.entries(metadata.value))
    if (name !== 'labels' && name !== 'annotations' && value !== undefined && value !== null)
      metadata.child(name === 'uid' ? 'uID' : name).forbidden('the template of a claim can only have labels and annotations');
};

const claimTemplate = fields<PersistentVolumeClaimTemplate>({
  metadata: fields<ObjectMeta>({ labels, annotations }, onlyLabelsAndAnnotations),
  spec: claimSpec,
});

const image = fields<ImageVolumeSource>({ pullPolicy: oneOf('Always', 'IfNotPresent', 'Never') }, (source) => {
  const { scope } = source;
  if (source.value.reference) return;
  const hadNone = storedPodSpec(scope)?.volumes?.some((volume) => volume.image && !volume.image.reference);
  if (isInPod(scope) || (scope.features.has('imageVolumeTemplatesChecked') && !hadNone)) source.at('reference').required();
});

/** The order decides which source counts when a volume has several. */
const source = exactlyOne<Volume>(
  'volume type',
  {
    emptyDir,
    hostPath: disks.hostPath,
    gitRepo: fields<GitRepoVolumeSource>({ repository: required(), directory: descendingPath }),
    gcePersistentDisk: disks.gcePersistentDisk,
    awsElasticBlockStore: disks.awsElasticBlockStore,
    secret,
    nfs: disks.nfs,
    iscsi: disks.iscsi,
    glusterfs: disks.glusterfs,
    flocker: disks.flocker,
    persistentVolumeClaim: needs('claimName'),
    rbd: disks.rbd,
    cinder: all<CinderVolumeSource>(disks.cinder, secretRefWith('name')),
    cephfs: disks.cephfs,
    quobyte: disks.quobyte,
    downwardAPI,
    fc: disks.fc,
    flexVolume: disks.flexVolume,
    configMap,
    azureFile: disks.azureFile,
    vsphereVolume: disks.vsphereVolume,
    photonPersistentDisk: disks.photonPersistentDisk,
    portworxVolume: disks.portworxVolume,
    azureDisk: disks.azureDisk,
    storageos: all(disks.storageos, secretRefWith('name')),
    projected,
    scaleIO: disks.scaleIO,
    csi: fields<CSIVolumeSource>({
      driver: driverName,
      nodePublishSecretRef: (reference) =>
        reference.value.name
          ? dnsSubdomain(reference.parent.child('name', reference.value.name))
          : reference.at('name').required(),
    }),
    ephemeral: fields<EphemeralVolumeSource>({ volumeClaimTemplate: required(claimTemplate) }),
    image,
  },
  SOURCE_SPELLINGS,
);

const volumeName = required(dnsLabel);
const NO_VOLUMES: ReadonlyMap<string, Volume> = new Map();

/** Returns the valid ones by name. A container can mount only those. */
export function checkVolumes(list: Field<Volume[] | undefined>): ReadonlyMap<string, Volume> {
  if (!list.value) return NO_VOLUMES;
  const { problems } = list.scope;
  const valid = new Map<string, Volume>();
  for (const volume of list.items()) {
    const problemsBefore = problems.length;
    const name = volume.at('name');
    source(volume);
    if (volume.value.iscsi) checkInitiator(volume.with(volume.value.iscsi), name.value);
    volumeName(name);
    if (valid.has(name.value)) name.duplicate();
    if (problems.length === problemsBefore) valid.set(name.value, volume.value);
  }
  return valid;
}

/** An ephemeral volume gets a claim named `<pod>-<volume>`, which must be a valid name and no other volume's claim. */
export function checkGeneratedClaims(list: Field<Volume[] | undefined>, podName: string): void {
  // A name that is too long is refused by its own rule, and is not worth a copy for each volume.
  if (!podName || podName.length > 253 || !list.value?.some(({ ephemeral }) => ephemeral)) return;
  const generated = new Set(
    list.value.filter(({ ephemeral, name }) => ephemeral && name).map(({ name }) => `${podName}-${name}`),
  );
  for (const volume of list.items()) {
    const { ephemeral, name } = volume.value;
    for (const flaw of ephemeral && name ? flawsBy(dnsSubdomain, `${podName}-${name}`) : [])
      volume.at('name').invalid(`its claim would be named "${podName}-${name}": ${flaw}`);
    const claimName = volume.at('persistentVolumeClaim').at('claimName');
    if (generated.has(claimName.value ?? '')) claimName.invalid('this claim belongs to an ephemeral volume of the pod');
  }
}
