import { AGE, text } from './table.ts';

const GROUP = '/apis/storage.k8s.io/v1';
const DRIVER = 'disk.example.com';

export const storageTables = {
  StorageClass: {
    at: `${GROUP}/storageclasses`,
    sample: { metadata: { annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } }, provisioner: DRIVER },
    create: [
      ['provisioner', undefined, 'Required'],
      ['reclaimPolicy', 'Recycle', 'NotSupported'],
      ['parameters', { a: text(256 * 1024) }, 'TooLong'],
      ['allowedTopologies', [{}], 'allowedTopologies[0].matchLabelExpressions Duplicate'],
      ['allowedTopologies', [{ matchLabelExpressions: [{ key: 'beta.kubernetes.io/os', values: ['a'] }] }], 'warns'],
    ],
    update: [
      ['parameters', { a: 'b' }, 'Forbidden'],
      ['volumeBindingMode', 'WaitForFirstConsumer', 'Invalid'],
      ['allowVolumeExpansion', true, 'ok'],
    ],
    cells: ['sample (default)', DRIVER, 'Delete', 'Immediate', false, AGE],
  },
  VolumeAttributesClass: {
    at: `${GROUP}/volumeattributesclasses`,
    sample: { driverName: DRIVER, parameters: { a: 'b' } },
    create: [['parameters', undefined, 'Required']],
    update: [['driverName', 'other', 'Forbidden']],
    cells: ['sample', DRIVER, AGE],
  },
  CSIDriver: {
    at: `${GROUP}/csidrivers`,
    sample: {},
    defaults: { 'spec.fsGroupPolicy': 'ReadWriteOnceWithFSType', 'metadata.generation': undefined },
    create: [
      ['spec.tokenRequests[0].expirationSeconds', 599, 'Invalid'],
      ['spec.nodeAllocatableUpdatePeriodSeconds', 1, 'drops'],
    ],
    update: [
      ['spec.attachRequired', false, 'spec.attachedRequired Invalid'],
      ['spec.podInfoOnMount', true, 'counts'],
    ],
    cells: ['sample', true, false, false, '<unset>', false, 'Persistent', AGE],
  },
  CSINode: {
    at: `${GROUP}/csinodes`,
    sample: { spec: { drivers: [{ name: DRIVER, nodeID: 'a' }] } },
    create: [
      ['spec.drivers[0].nodeID', text(257), 'Invalid'],
      ['spec.drivers[0].topologyKeys', ['a', 'a'], 'spec.drivers[0] Duplicate'],
    ],
    update: [
      ['spec.drivers[0].allocatable.count', 3, 'spec.drivers Invalid'],
      ['spec.drivers[1]', { name: 'other', nodeID: 'b' }, 'ok'],
    ],
    cells: ['sample', 1, AGE],
  },
  CSIStorageCapacity: {
    at: `${GROUP}/namespaces/default/csistoragecapacities`,
    sample: { storageClassName: 'fast' },
    create: [['capacity', '-1', 'Invalid']],
    update: [
      ['storageClassName', 'slow', 'Invalid'],
      ['capacity', '1Gi', 'ok'],
    ],
  },
  VolumeAttachment: {
    at: `${GROUP}/volumeattachments`,
    sample: { spec: { attacher: DRIVER, nodeName: 'n', source: { persistentVolumeName: 'disk' } } },
    status: { attached: true },
    create: [
      ['spec.attacher', 'a b', 'Invalid'],
      ['spec.source', {}, 'Required'],
      ['spec.source', { inlineVolumeSpec: { accessModes: ['ReadWriteOnce'], csi: { driver: DRIVER, volumeHandle: 'a' } } }, 'ok'],
    ],
    update: [['spec.attacher', 'a b', 'spec Invalid']],
    writeStatus: [
      ['status.attachError.message', text(1025), 'TooLong'],
      ['status.attachError.errorCode', -1, 'drops'],
      ['metadata.labels', { a: 'b' }, 'drops'],
    ],
    cells: ['sample', DRIVER, 'disk', 'n', true, AGE],
  },
};
