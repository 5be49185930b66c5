// Volumes and claims, and the storage.k8s.io group.
import { claimSpec, condition, EARLY, LATE, nodeSelector, richSelector, selector } from './_parts.mjs';

const storage = (kind, resource, samples, more) => ({
  apiVersion: 'storage.k8s.io/v1',
  kind,
  resource,
  samples,
  cluster: true,
  ...more,
});
const disk = { capacity: { storage: '5Gi' }, accessModes: ['ReadWriteOnce'] };
const secretRef = { name: 'login', namespace: 'system' };
const DRIVER = 'disk.example.com';

const volume = {
  apiVersion: 'v1',
  kind: 'PersistentVolume',
  resource: 'persistentvolumes',
  cluster: true,
  samples: {
    minimal: { spec: { ...disk, hostPath: { path: '/data' } } },
    csi: {
      spec: {
        ...disk,
        storageClassName: 'fast',
        volumeAttributesClassName: 'gold',
        volumeMode: 'Block',
        persistentVolumeReclaimPolicy: 'Delete',
        mountOptions: ['noatime'],
        claimRef: { namespace: 'shop', name: 'data' },
        csi: {
          driver: DRIVER,
          volumeHandle: 'disk-one',
          fsType: 'ext4',
          readOnly: true,
          volumeAttributes: { speed: 'high' },
          controllerPublishSecretRef: secretRef,
          controllerExpandSecretRef: secretRef,
          nodeStageSecretRef: secretRef,
          nodePublishSecretRef: secretRef,
          nodeExpandSecretRef: secretRef,
        },
      },
      status: { phase: 'Bound', reason: 'Matched', message: 'bound to a claim', lastPhaseTransitionTime: EARLY },
    },
    local: { spec: { ...disk, local: { path: '/mnt/disk', fsType: 'xfs' }, nodeAffinity: { required: nodeSelector } } },
    nfs: { spec: { ...disk, accessModes: ['ReadWriteMany', 'ReadOnlyMany'], nfs: { server: 'files.invalid', path: '/export' } } },
    iscsi: {
      spec: { ...disk, iscsi: { targetPortal: 'target.invalid:3260', iqn: 'iqn.2020-01.com.example:disk', lun: 1, secretRef } },
    },
  },
  tries: {
    'spec.nfs': [{ server: 'files.invalid', path: '/export' }],
    spec: [
      { rbd: { monitors: ['ceph.invalid'], image: 'disk' } },
      { azureDisk: { diskName: 'disk', diskURI: 'https://disks.invalid/one' } },
      { fc: { wwids: ['one'] } },
      { cephfs: { monitors: ['ceph.invalid'], secretRef } },
      { cinder: { volumeID: 'disk' } },
      { glusterfs: { endpoints: 'gluster', path: 'volume' } },
      { awsElasticBlockStore: { volumeID: 'vol-one' } },
      { gcePersistentDisk: { pdName: 'disk' } },
      { azureFile: { secretName: 'login', shareName: 'share' } },
      { flexVolume: { driver: 'example.com/flex' } },
      { portworxVolume: { volumeID: 'disk' } },
      { vsphereVolume: { volumePath: 'disk.vmdk' } },
      { hostPath: { path: '/' }, persistentVolumeReclaimPolicy: 'Recycle' },
    ].map((source) => ({ ...source, ...disk })),
  },
};

const claim = {
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  resource: 'persistentvolumeclaims',
  samples: {
    minimal: { spec: claimSpec },
    rich: {
      spec: {
        accessModes: ['ReadWriteOnce', 'ReadOnlyMany'],
        resources: { requests: { storage: '2Gi' }, limits: { storage: '4Gi' } },
        selector: richSelector,
        storageClassName: 'fast',
        volumeAttributesClassName: 'gold',
        volumeMode: 'Block',
        volumeName: 'disk-one',
        dataSource: { apiGroup: 'snapshot.storage.k8s.io', kind: 'VolumeSnapshot', name: 'monday' },
      },
      status: {
        phase: 'Bound',
        accessModes: ['ReadWriteOnce'],
        capacity: { storage: '2Gi' },
        conditions: [condition('Resizing', { lastProbeTime: LATE })],
        allocatedResources: { storage: '3Gi' },
        allocatedResourceStatuses: { storage: 'ControllerResizeInProgress' },
        currentVolumeAttributesClassName: 'silver',
        modifyVolumeStatus: { targetVolumeAttributesClassName: 'gold', status: 'InProgress' },
      },
    },
    populated: { spec: { ...claimSpec, dataSourceRef: { apiGroup: 'example.com', kind: 'Backup', name: 'monday' } } },
  },
  tries: {
    'spec.dataSource': [
      { kind: 'PersistentVolumeClaim', name: 'other' },
      { apiGroup: 'example.com', kind: 'Backup', name: 'monday' },
    ],
    'spec.dataSourceRef': [{ kind: 'PersistentVolumeClaim', name: 'other', namespace: 'shop' }],
    'metadata.annotations[volume.beta.kubernetes.io/storage-class]': ['old'],
  },
};

const storageClass = storage('StorageClass', 'storageclasses', {
  minimal: { provisioner: DRIVER },
  rich: {
    metadata: { annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
    provisioner: DRIVER,
    parameters: { speed: 'high' },
    reclaimPolicy: 'Retain',
    mountOptions: ['noatime'],
    allowVolumeExpansion: true,
    volumeBindingMode: 'WaitForFirstConsumer',
    allowedTopologies: [{ matchLabelExpressions: [{ key: 'example.com/zone', values: ['east', 'west'] }] }],
  },
});

const attributesClass = storage('VolumeAttributesClass', 'volumeattributesclasses', {
  minimal: { driverName: DRIVER, parameters: { speed: 'high' } },
});

const csiDriver = storage('CSIDriver', 'csidrivers', {
  minimal: { spec: {} },
  rich: {
    spec: {
      attachRequired: false,
      podInfoOnMount: true,
      storageCapacity: true,
      requiresRepublish: true,
      seLinuxMount: true,
      fsGroupPolicy: 'File',
      volumeLifecycleModes: ['Persistent', 'Ephemeral'],
      tokenRequests: [{ audience: 'vault', expirationSeconds: 3600 }],
      nodeAllocatableUpdatePeriodSeconds: 60,
    },
  },
});

const csiNode = storage('CSINode', 'csinodes', {
  minimal: { spec: {} },
  rich: {
    spec: { drivers: [{ name: DRIVER, nodeID: 'node-one', topologyKeys: ['example.com/zone'], allocatable: { count: 16 } }] },
  },
});

const capacity = storage(
  'CSIStorageCapacity',
  'csistoragecapacities',
  {
    minimal: { storageClassName: 'fast' },
    rich: { storageClassName: 'fast', nodeTopology: selector, capacity: '100Gi', maximumVolumeSize: '10Gi' },
  },
  { cluster: false },
);

const attachment = storage('VolumeAttachment', 'volumeattachments', {
  minimal: {
    spec: { attacher: DRIVER, nodeName: 'node-1', source: { persistentVolumeName: 'disk-one' } },
    status: {
      attached: true,
      attachmentMetadata: { device: 'one' },
      attachError: { time: EARLY, message: 'was busy', errorCode: 8 },
      detachError: { message: 'in use' },
    },
  },
  inline: {
    spec: {
      attacher: DRIVER,
      nodeName: 'node-1',
      source: { inlineVolumeSpec: { accessModes: ['ReadWriteOnce'], csi: { driver: DRIVER, volumeHandle: 'disk-one' } } },
    },
  },
});

export default [volume, claim, storageClass, attributesClass, csiDriver, csiNode, capacity, attachment];
