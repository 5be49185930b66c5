// How a container uses the volumes of its pod: as mounted folders or as block devices.
import type { Container, Volume, VolumeMount } from '../../model/schema/types/core-v1.ts';
import type { Field } from '../../model/validation/field.ts';
import { oneOf, required } from '../../model/validation/rules.ts';
import { descendingPath, noBacksteps } from '../volumes/paths.ts';

/** The volumes of the pod that are valid, by name. */
export type Volumes = ReadonlyMap<string, Volume>;

const present = required<string>();
const propagationMode = oneOf('Bidirectional', 'HostToContainer', 'None');
const recursionMode = oneOf('Disabled', 'Enabled', 'IfPossible');

/** The real server reports these at the list, without the mount's index. */
function checkMountOptions(list: Field<unknown>, mount: VolumeMount, isPrivileged: boolean): void {
  const { subPath, subPathExpr, mountPropagation, recursiveReadOnly, readOnly } = mount;
  if (subPath) descendingPath(list.child('subPath', subPath));
  if (subPathExpr) descendingPath(list.child('subPathExpr', subPathExpr));
  if (mountPropagation !== undefined) propagationMode(list.child('mountPropagation', mountPropagation));
  if (mountPropagation === 'Bidirectional' && !isPrivileged)
    list.child('mountPropagation').forbidden('only a privileged container can have Bidirectional propagation');
  if (recursiveReadOnly !== undefined) recursionMode(list.child('recursiveReadOnly', recursiveReadOnly));
  if (
    (recursiveReadOnly === 'Enabled' || recursiveReadOnly === 'IfPossible') &&
    (!readOnly || (mountPropagation ?? 'None') !== 'None')
  )
    list.child('recursiveReadOnly').forbidden('needs readOnly to be true, and mountPropagation to be None or unset');
}

export function checkMounts(container: Field<Container>, volumes: Volumes): void {
  const list = container.at('volumeMounts');
  const paths = new Set<string>();
  for (const mount of list.items()) {
    const { name, mountPath, subPath, subPathExpr } = mount.value;
    if (!name) mount.at('name').required();
    if (!volumes.has(name)) mount.at('name').notFound();
    if (!mountPath) mount.at('mountPath').required();
    if (paths.has(mountPath)) mount.at('mountPath').invalid('must be unique');
    paths.add(mountPath);
    if (subPath && subPathExpr) mount.at('subPathExpr').invalid('may not be given together with subPath');
    checkMountOptions(list, mount.value, container.value.securityContext?.privileged === true);
  }
}

/** Reports each mount and each device that shares a name or a path with one of the other sort. */
function checkOverlap(container: Field<Container>): void {
  const mounts = container
    .at('volumeMounts')
    .items()
    .map((mount) => ({ name: mount.at('name'), path: mount.at('mountPath') }));
  const devices = container
    .at('volumeDevices')
    .items()
    .map((device) => ({ name: device.at('name'), path: device.at('devicePath') }));
  for (const [these, those] of [
    [mounts, devices],
    [devices, mounts],
  ] as const) {
    const pathByName = new Map(those.map(({ name, path }) => [name.value, path.value]));
    const paths = new Set(pathByName.values());
    for (const { name, path } of these) {
      if (pathByName.has(name.value)) name.invalid('a volume cannot be in both volumeMounts and volumeDevices');
      if (paths.has(path.value)) path.invalid('a path cannot be in both volumeMounts and volumeDevices');
    }
  }
}

export function checkDevices(container: Field<Container>, volumes: Volumes): void {
  const names = new Set<string>();
  const paths = new Set<string>();
  for (const device of container.at('volumeDevices').items()) {
    const name = device.at('name');
    const path = device.at('devicePath');
    const volume = volumes.get(name.value);
    present(name);
    if (names.has(name.value)) name.invalid('must be unique');
    if (!volume) name.notFound();
    else if (!volume.persistentVolumeClaim && !volume.ephemeral)
      name.invalid('only a persistentVolumeClaim or an ephemeral volume can be a block device');
    path.check(present, noBacksteps);
    if (paths.has(path.value)) path.invalid('must be unique');
    names.add(name.value);
    paths.add(path.value);
  }
  checkOverlap(container);
}
