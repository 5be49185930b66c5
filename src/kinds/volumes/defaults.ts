// What volumes and claims get for the fields that they leave out.

import type {
  DownwardAPIVolumeFile,
  PersistentVolumeClaimSpec,
  PersistentVolumeSource,
  Volume,
} from '../../model/schema/types/core-v1.ts';
import { followsLatest } from '../pod-spec/image.ts';
import { roundRequirements } from '../pod-spec/resources.ts';

const FILE_MODE = 0o644;
const TOKEN_SECONDS = 3600;

export function defaultClaimSpec(spec: PersistentVolumeClaimSpec): void {
  spec.volumeMode ??= 'Filesystem';
  roundRequirements(spec.resources);
}

/** For the sources that both a pod and a PersistentVolume can have. */
export function defaultDiskSource({ hostPath, iscsi, rbd, azureDisk, scaleIO }: Volume | PersistentVolumeSource): void {
  if (hostPath) hostPath.type ??= '';
  if (iscsi) iscsi.iscsiInterface ||= 'default';
  if (rbd) {
    rbd.pool ||= 'rbd';
    rbd.user ||= 'admin';
    rbd.keyring ||= '/etc/ceph/keyring';
  }
  if (azureDisk) {
    azureDisk.cachingMode ??= 'ReadWrite';
    azureDisk.fsType ??= 'ext4';
    azureDisk.readOnly ??= false;
    azureDisk.kind ??= 'Shared';
  }
  if (scaleIO) {
    scaleIO.storageMode ||= 'ThinProvisioned';
    scaleIO.fsType ||= 'xfs';
  }
}

function defaultDownwardFile({ fieldRef }: DownwardAPIVolumeFile): void {
  if (fieldRef) fieldRef.apiVersion ||= 'v1';
}

export function defaultVolume(volume: Volume): void {
  const { secret, configMap, downwardAPI, projected, ephemeral, image } = volume;
  if (!Object.values(volume).some((member) => typeof member === 'object')) volume.emptyDir = {};
  for (const files of [secret, configMap, downwardAPI, projected]) if (files) files.defaultMode ??= FILE_MODE;
  downwardAPI?.items?.forEach(defaultDownwardFile);
  for (const source of projected?.sources ?? []) {
    source.downwardAPI?.items?.forEach(defaultDownwardFile);
    if (source.serviceAccountToken) source.serviceAccountToken.expirationSeconds ??= TOKEN_SECONDS;
  }
  if (ephemeral?.volumeClaimTemplate) defaultClaimSpec(ephemeral.volumeClaimTemplate.spec);
  if (image) image.pullPolicy ||= followsLatest(image.reference ?? '') ? 'Always' : 'IfNotPresent';
  defaultDiskSource(volume);
}
