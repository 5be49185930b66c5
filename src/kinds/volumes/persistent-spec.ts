// What a PersistentVolume offers: its size and access modes, and the disk behind it.
import { posix } from 'node:path';
import type {
  AzureFilePersistentVolumeSource,
  CinderPersistentVolumeSource,
  CSIPersistentVolumeSource,
  GlusterfsPersistentVolumeSource,
  LocalVolumeSource,
  PersistentVolumeSpec,
  SecretReference,
  VolumeNodeAffinity,
} from '../../model/schema/types/core-v1.ts';
import type { Rule } from '../../model/validation/field.ts';
import { dnsLabel, dnsSubdomain, driverName } from '../../model/validation/names.ts';
import { all, eachValue, evenIfAbsent, fields, forbidden, oneOf, required } from '../../model/validation/rules.ts';
import { exactlyOne } from '../../model/validation/union.ts';
import { nodeSelector } from '../pod-spec/node-selector.ts';
import { positiveQuantity } from '../pod-spec/resources.ts';
import { accessModes, volumeMode } from './claim-spec.ts';
import { diskSources as disks, SOURCE_SPELLINGS, secretRefWith } from './disk-sources.ts';
import { noBacksteps } from './paths.ts';

/** May be left out, but not given as "". */
function notEmpty(...rules: Rule<string>[]): Rule<string> {
  return (field) => (field.value === '' ? field.required() : field.check(...rules));
}

const secretRef = fields<SecretReference>({ name: required(dnsSubdomain), namespace: required(dnsLabel) });

const csi = fields<CSIPersistentVolumeSource>({
  driver: driverName,
  volumeHandle: required(),
  controllerPublishSecretRef: secretRef,
  controllerExpandSecretRef: secretRef,
  nodePublishSecretRef: secretRef,
  nodeExpandSecretRef: secretRef,
});

/** The order decides which source counts when a volume has several. */
const SOURCES = {
  hostPath: disks.hostPath,
  gcePersistentDisk: disks.gcePersistentDisk,
  awsElasticBlockStore: disks.awsElasticBlockStore,
  glusterfs: fields<GlusterfsPersistentVolumeSource>({ endpointsNamespace: dnsLabel }, disks.glusterfs),
  flocker: disks.flocker,
  nfs: disks.nfs,
  rbd: disks.rbd,
  quobyte: disks.quobyte,
  cephfs: disks.cephfs,
  iscsi: all(disks.iscsi, secretRefWith('name')),
  cinder: all<CinderPersistentVolumeSource>(disks.cinder, secretRefWith('name', 'namespace')),
  fc: disks.fc,
  flexVolume: disks.flexVolume,
  azureFile: fields<AzureFilePersistentVolumeSource>({ secretNamespace: notEmpty() }, disks.azureFile),
  vsphereVolume: disks.vsphereVolume,
  photonPersistentDisk: disks.photonPersistentDisk,
  portworxVolume: disks.portworxVolume,
  azureDisk: disks.azureDisk,
  scaleIO: disks.scaleIO,
  local: fields<LocalVolumeSource>({ path: required(noBacksteps) }),
  storageos: all(disks.storageos, secretRefWith('name', 'namespace')),
  csi,
};

const oneSource = exactlyOne<PersistentVolumeSpec>('volume type', SOURCES, SOURCE_SPELLINGS);

const chosenSource = (spec: PersistentVolumeSpec): string | undefined =>
  Object.keys(SOURCES).find((name) => Object.hasOwn(spec, name));

/** The real server lets a flexVolume stand beside a source that comes before it. */
const source: Rule<PersistentVolumeSpec> = (spec) => {
  const isBeside = spec.value.flexVolume && chosenSource(spec.value) !== 'flexVolume';
  if (isBeside) spec.at('flexVolume').check(disks.flexVolume);
  oneSource(isBeside ? spec.with({ ...spec.value, flexVolume: undefined }) : spec);
};

const capacity = evenIfAbsent<Record<string, string>>((list) => {
  if (!list.value) list.required();
  if (Object.keys(list.value ?? {}).join() !== 'storage') list.notSupported(['storage']);
  list.check(eachValue(positiveQuantity));
});

const suitsSource: Rule<PersistentVolumeSpec> = (spec) => {
  const { nodeAffinity, hostPath, persistentVolumeReclaimPolicy, volumeAttributesClassName } = spec.value;
  if (chosenSource(spec.value) === 'local' && !nodeAffinity)
    spec.at('nodeAffinity').required('a local volume must say which nodes have it');
  if (hostPath && posix.normalize(hostPath.path) === '/' && persistentVolumeReclaimPolicy === 'Recycle')
    spec.at('persistentVolumeReclaimPolicy').forbidden("recycling the hostPath '/' would erase the node");
  if (volumeAttributesClassName !== undefined && !spec.value.csi)
    spec.at('csi').required('only a CSI volume can have volumeAttributesClassName');
};

export const persistentVolumeSpec: Rule<PersistentVolumeSpec> = fields<PersistentVolumeSpec>(
  {
    capacity,
    accessModes,
    persistentVolumeReclaimPolicy: oneOf('Delete', 'Recycle', 'Retain'),
    storageClassName: dnsSubdomain,
    volumeAttributesClassName: notEmpty(dnsSubdomain),
    volumeMode,
    nodeAffinity: fields<VolumeNodeAffinity>({ required: required(nodeSelector) }),
  },
  source,
  suitsSource,
);

const notInline = forbidden('an inline volume cannot have this');

function only(word: string): Rule<string> {
  return (field) => {
    if (field.value !== word) field.forbidden(`must be ${word} in an inline volume`);
  };
}

/** A pod's own volume in the form of a persistent one, as a VolumeAttachment has it for a CSI driver. */
export const inlineVolumeSpec: Rule<PersistentVolumeSpec> = fields<PersistentVolumeSpec>(
  {
    csi: required(),
    accessModes,
    claimRef: notInline,
    capacity: notInline,
    storageClassName: notInline,
    nodeAffinity: notInline,
    persistentVolumeReclaimPolicy: only('Retain'),
    volumeMode: only('Filesystem'),
  },
  source,
  suitsSource,
);
