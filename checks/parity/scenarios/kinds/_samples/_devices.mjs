// The resource.k8s.io group: dynamic allocation of devices.
import { condition, nodeSelector, UID } from './_parts.mjs';

const resource = (kind, plural, samples, more) => ({
  apiVersion: 'resource.k8s.io/v1',
  kind,
  resource: plural,
  samples,
  ...more,
});
const DRIVER = 'gpu.example.com';
const selectors = [{ cel: { expression: `device.attributes["${DRIVER}"].model == "large"` } }];
const opaque = { driver: DRIVER, parameters: { sharing: 'sliced' } };
const oneRequest = { devices: { requests: [{ name: 'main', exactly: { deviceClassName: 'gpu' } }] } };
const device = { driver: DRIVER, pool: 'node-1', device: 'gpu-0' };

const deviceClass = resource(
  'DeviceClass',
  'deviceclasses',
  { minimal: { spec: {} }, rich: { spec: { selectors, config: [{ opaque }] } } },
  {
    cluster: true,
    tries: {
      'spec.extendedResourceName': ['example.com/gpu'],
      'spec.selectors[0].cel.expression': [
        'device.driver == "a"',
        'device.driver',
        'device.colour == 1',
        'device.capacity["a"].memory.isGreaterThan(quantity("1Gi"))',
      ],
    },
  },
);

const claim = resource(
  'ResourceClaim',
  'resourceclaims',
  {
    minimal: { spec: {} },
    rich: {
      spec: {
        devices: {
          requests: [
            { name: 'main', exactly: { deviceClassName: 'gpu', selectors, allocationMode: 'ExactCount', count: 2 } },
            {
              name: 'spare',
              firstAvailable: [
                { name: 'all', deviceClassName: 'gpu', allocationMode: 'All' },
                { name: 'one', deviceClassName: 'small', selectors },
              ],
            },
          ],
          constraints: [{ requests: ['main', 'spare/one'], matchAttribute: `${DRIVER}/numa` }],
          config: [{ requests: ['main'], opaque }],
        },
      },
    },
    allocated: {
      spec: oneRequest,
      status: {
        allocation: {
          devices: { results: [{ request: 'main', ...device }], config: [{ source: 'FromClaim', requests: ['main'], opaque }] },
          nodeSelector,
        },
        reservedFor: [{ apiGroup: 'example.com', resource: 'workers', name: 'one', uid: UID }],
        devices: [
          {
            ...device,
            conditions: [condition('Ready')],
            data: { slot: 'left' },
            networkData: { interfaceName: 'net1', ips: ['192.0.2.5/24'], hardwareAddress: 'mac-one' },
          },
        ],
      },
    },
  },
  {
    statusHasHistory: true,
    tries: {
      'spec.devices.requests': [
        [{ name: 'a', exactly: { deviceClassName: 'gpu', adminAccess: true } }],
        [{ name: 'a', exactly: { deviceClassName: 'gpu', tolerations: [{ operator: 'Exists' }] } }],
        [{ name: 'a', exactly: { deviceClassName: 'gpu' }, firstAvailable: [{ name: 'b', deviceClassName: 'gpu' }] }],
      ],
    },
  },
);

const claimTemplate = resource('ResourceClaimTemplate', 'resourceclaimtemplates', {
  minimal: { spec: { spec: {} } },
  rich: { spec: { metadata: { labels: { app: 'web' }, annotations: { note: 'kept' } }, spec: oneRequest } },
});

const pool = { name: 'rack/node-1', generation: 1, resourceSliceCount: 1 };
const slice = resource(
  'ResourceSlice',
  'resourceslices',
  {
    minimal: { spec: { driver: DRIVER, pool, allNodes: true } },
    rich: {
      spec: {
        driver: DRIVER,
        pool,
        nodeName: 'node-1',
        devices: [
          {
            name: 'gpu-0',
            capacity: { memory: { value: '16Gi' } },
            attributes: {
              model: { string: 'large' },
              'example.com/cores': { int: 64 },
              shared: { bool: true },
              firmware: { version: '1.2.3' },
            },
          },
        ],
      },
    },
    selected: { spec: { driver: DRIVER, pool, nodeSelector } },
  },
  {
    cluster: true,
    tries: {
      'spec.nodeName': ['node-1'],
      'spec.perDeviceNodeSelection': [true],
      'spec.devices': [
        [{ name: 'a', attributes: { two: { int: 1, bool: true } } }],
        [{ name: 'a', taints: [{ key: 'hot', effect: 'NoSchedule' }] }],
      ],
    },
  },
);

export default [deviceClass, claim, claimTemplate, slice];
