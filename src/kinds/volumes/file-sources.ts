// Volumes whose files the kubelet writes: from a Secret, a ConfigMap, the pod itself, or a projection of several.

import type {
  ConfigMapProjection,
  ConfigMapVolumeSource,
  DownwardAPIProjection,
  DownwardAPIVolumeFile,
  DownwardAPIVolumeSource,
  KeyToPath,
  ProjectedVolumeSource,
  SecretVolumeSource,
  ServiceAccountTokenProjection,
  VolumeProjection,
} from '../../model/schema/types/core-v1.ts';
import type { Rule } from '../../model/validation/field.ts';
import { all, each, fields, required, satisfies, tokenLifetime } from '../../model/validation/rules.ts';
import { fileFieldRef, fileResourceRef } from '../pod-spec/downward.ts';
import { CERTIFICATE_PATHS, clusterTrustBundle, podCertificate } from './certificate-sources.ts';
import { filePath } from './paths.ts';

const mode: Rule<number> = satisfies((bits) => bits >= 0 && bits <= 0o777, 'must be between 0 and 0777 in octal, which is 511');
const items = each(fields<KeyToPath>({ key: required(), path: filePath, mode }));

const downwardFile = fields<DownwardAPIVolumeFile>({ path: filePath, mode, fieldRef: fileFieldRef }, (file) => {
  const { fieldRef, resourceFieldRef } = file.value;
  if (fieldRef && resourceFieldRef) file.with('resource').invalid('may not have both fieldRef and resourceFieldRef');
  else if (resourceFieldRef) file.at('resourceFieldRef').check(fileResourceRef);
  else if (!fieldRef) file.required('must have fieldRef or resourceFieldRef');
});

export const secret: Rule<SecretVolumeSource> = fields<SecretVolumeSource>({ secretName: required(), defaultMode: mode, items });
export const configMap: Rule<ConfigMapVolumeSource> = fields<ConfigMapVolumeSource>({
  name: required(),
  defaultMode: mode,
  items,
});

/** The real server reports the files at the source's own path. */
const downwardFiles: Rule<DownwardAPIProjection> = (source) => {
  for (const file of source.value.items ?? []) downwardFile(source.with(file));
};

export const downwardAPI: Rule<DownwardAPIVolumeSource> = fields<DownwardAPIVolumeSource>({ defaultMode: mode }, downwardFiles);

const keysOfObject = fields<ConfigMapProjection>({ name: required(), items });

const projection = fields<VolumeProjection>(
  {
    secret: keysOfObject,
    configMap: keysOfObject,
    downwardAPI: downwardFiles,
    serviceAccountToken: fields<ServiceAccountTokenProjection>({ expirationSeconds: tokenLifetime }),
    clusterTrustBundle,
    podCertificate,
  },
  (source) => {
    if (Object.values(source.value).filter(Boolean).length > 1)
      source.forbidden('may not specify more than 1 volume type per source');
  },
);

const distinctPaths: Rule<ProjectedVolumeSource> = (volume) => {
  const seen = new Set<string>();
  for (const source of volume.value.sources ?? []) {
    const files = [source.secret, source.configMap, source.downwardAPI].flatMap((named) => named?.items ?? []);
    const certificates = source.podCertificate ? CERTIFICATE_PATHS.map((name) => source.podCertificate?.[name]) : [];
    for (const path of [...files.map((file) => file.path), source.clusterTrustBundle?.path, ...certificates]) {
      if (path && seen.has(path)) volume.with(path).invalid('two files have this path');
      if (path) seen.add(path);
    }
  }
};

/** The real server reports these at the volume's own `path`. */
const tokenPaths: Rule<ProjectedVolumeSource> = (volume) => {
  for (const { serviceAccountToken } of volume.value.sources ?? [])
    if (serviceAccountToken) filePath(volume.child('path', serviceAccountToken.path));
};

export const projected: Rule<ProjectedVolumeSource> = all(
  fields<ProjectedVolumeSource>({ defaultMode: mode, sources: each(projection) }),
  distinctPaths,
  tokenPaths,
);
