// The sources that are a disk or a share, which both a pod and a PersistentVolume can have.
import { NOT_ABSOLUTE } from '../../base/phrases/fields.ts';
import type {
  AWSElasticBlockStoreVolumeSource,
  AzureDiskVolumeSource,
  FCVolumeSource,
  FlexVolumeSource,
  FlockerVolumeSource,
  GCEPersistentDiskVolumeSource,
  HostPathVolumeSource,
  ISCSIVolumeSource,
  NFSVolumeSource,
  QuobyteVolumeSource,
  StorageOSVolumeSource,
} from '../../model/schema/types/core-v1.ts';
import type { Field, Rule } from '../../model/validation/field.ts';
import { dnsLabel } from '../../model/validation/names.ts';
import { all, between, fields, isBlank, oneOf, required, satisfies } from '../../model/validation/rules.ts';
import type { Spelling } from '../../model/validation/union.ts';
import { noBacksteps } from './paths.ts';

export const SOURCE_SPELLINGS: Record<string, Spelling> = {
  gcePersistentDisk: { whenChosen: 'persistentDisk' },
  cephfs: { whenSurplus: 'cephFS' },
  downwardAPI: { whenSurplus: 'downwarAPI' },
};

/** "Required value" for each of these members that is blank. */
export function needs<K extends string>(...names: K[]): Rule<{ [P in K]?: unknown }> {
  return (source) => {
    for (const name of names) if (isBlank(source.value[name])) source.child(name).required();
  };
}

const unitNumber = between(0, 255);
const hostPathType = oneOf('', 'BlockDevice', 'CharDevice', 'Directory', 'DirectoryOrCreate', 'File', 'FileOrCreate', 'Socket');

const hostPath: Rule<HostPathVolumeSource> = (source) => {
  source.at('path').check(required(noBacksteps));
  if (source.value.path) source.at('type').check(hostPathType);
};

const nfs = fields<NFSVolumeSource>({
  server: required(),
  path: all(
    required(),
    satisfies((path) => path.startsWith('/'), NOT_ABSOLUTE),
  ),
});

function isIscsiName(name: string): boolean {
  if (name.startsWith('eui')) return /^eui.[a-zA-Z\d]{16}$/.test(name);
  if (name.startsWith('naa')) return /^naa.[a-zA-Z\d]{32}$/.test(name);
  // As on the real server, anything may stand between the first "iqn" and a well-formed name at the end.
  const parts =
    name
      .split(/[,;*&$|\s]/)
      .at(-1)
      ?.slice(0, -1)
      .split(':') ?? [];
  const endsWithAuthority = (part: string): boolean => /iqn\.\d{4}-\d{2}\../.test(part.split(/[^-a-zA-Z\d.]/).at(-1) ?? '');
  return name.startsWith('iqn') && parts.slice(0, -1).some(endsWithAuthority);
}

const iscsiName: Rule<string> = satisfies(isIscsiName, "must be an iqn, eui or naa name, such as 'iqn.2001-04.com.example:disk'");

const iscsi = fields<ISCSIVolumeSource>(
  {
    targetPortal: required(),
    iqn: required(iscsiName),
    lun: unitNumber,
    initiatorName: (name) => iscsiName(name.parent.child('initiatorname', name.value)),
  },
  (source) => {
    const { chapAuthDiscovery, chapAuthSession, secretRef } = source.value;
    if ((chapAuthDiscovery || chapAuthSession) && !secretRef) source.at('secretRef').required('CHAP needs a secret');
  },
);

/** An initiator is known by the volume's name and its portal together. */
export function checkInitiator(source: Field<ISCSIVolumeSource | undefined>, volumeName: string): void {
  if (source.value?.initiatorName !== undefined && `${volumeName}:${source.value.targetPortal}`.length > 64)
    source.child('name', volumeName).invalid('with initiatorName, <volume name>:<targetPortal> must be at most 64 characters');
}

const fc: Rule<FCVolumeSource> = (source) => {
  const { targetWWNs, wwids } = source.value;
  if (!targetWWNs && !wwids) source.at('targetWWNs').required('must have targetWWNs or wwids');
  if (targetWWNs && wwids) source.at('targetWWNs').invalid('may not be given together with wwids');
  if (targetWWNs) source.at('lun').check(required(unitNumber));
};

const flocker: Rule<FlockerVolumeSource> = (source) => {
  const { datasetName, datasetUUID } = source.value;
  if (!datasetName && !datasetUUID) source.required('must have datasetName or datasetUUID');
  if (datasetName && datasetUUID) source.with('resource').invalid('may not have both datasetName and datasetUUID');
  if (datasetName?.includes('/')) source.at('datasetName').invalid("must not contain '/'");
};

const isHostAndPort = (text: string): boolean => /^(?:\[[^[\]]*\]|[^:[\]]*):[^:[\]]*$/.test(text);

const quobyte = all<QuobyteVolumeSource>(needs('registry', 'volume'), (source) => {
  const { registry, tenant = '' } = source.value;
  if (!registry) return;
  if (tenant.length > 64) source.at('tenant').required('must be a UUID, or a name of at most 64 characters');
  else if (!registry.split(',').every(isHostAndPort))
    source.at('registry').invalid('must be host:port pairs with commas between them');
});

const flexVolume = fields<FlexVolumeSource>({
  driver: required(),
  options: (options) => {
    for (const key in options.value)
      if (/^(?:[^/]*\.)?(?:kubernetes|k8s)\.io(?:\/|$)/i.test(key))
        options.index(key, key).invalid('kubernetes.io and k8s.io are reserved');
  },
});

const azureDisk = fields<AzureDiskVolumeSource>(
  {
    diskName: required(),
    diskURI: required(),
    cachingMode: oneOf('None', 'ReadOnly', 'ReadWrite'),
    kind: oneOf('Dedicated', 'Managed', 'Shared'),
  },
  (source) => {
    const { kind, diskURI } = source.value;
    const start = kind === 'Managed' ? '/subscriptions/' : 'https://';
    if (!diskURI.startsWith(start)) source.at('diskURI').notSupported([`${start}…`]);
  },
);

/** A secret reference, when there is one, must have these members. */
export function secretRefWith(...names: ('name' | 'namespace')[]): Rule<{ secretRef?: { name?: string; namespace?: string } }> {
  const complete = needs(...names);
  return (source) => source.at('secretRef').check(complete);
}

export const diskSources = {
  hostPath,
  nfs,
  iscsi,
  fc,
  flocker,
  quobyte,
  flexVolume,
  azureDisk,
  gcePersistentDisk: fields<GCEPersistentDiskVolumeSource>({ pdName: required(), partition: unitNumber }),
  awsElasticBlockStore: fields<AWSElasticBlockStoreVolumeSource>({ volumeID: required(), partition: unitNumber }),
  storageos: fields<StorageOSVolumeSource>({ volumeName: required(dnsLabel), volumeNamespace: dnsLabel }),
  glusterfs: needs('endpoints', 'path'),
  rbd: needs('monitors', 'image'),
  cephfs: needs('monitors'),
  cinder: needs('volumeID'),
  azureFile: needs('secretName', 'shareName'),
  vsphereVolume: needs('volumePath'),
  photonPersistentDisk: needs('pdID'),
  portworxVolume: needs('volumeID'),
  scaleIO: needs('gateway', 'system', 'volumeName'),
};
