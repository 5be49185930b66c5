// Samples of resource.k8s.io/v1 with the fields that gates add. Counters and the limits on taints change after 1.34, and are left out.
import { EARLY, nodeSelector } from '../kinds/_samples/_parts.mjs';
import { sweepFlags } from './_sweep.mjs';

export const flags = sweepFlags({
  on: 'DRAConsumableCapacity DRADeviceBindingConditions DRADeviceTaints DRAExtendedResource DRAPartitionableDevices',
});

const DRIVER = 'gpu.example.com';
const SHARE = '11111111-2222-4333-8444-555555555555';
const resource = (kind, plural, fields, samples, more) => ({
  apiVersion: 'resource.k8s.io/v1',
  kind,
  resource: plural,
  fields,
  samples,
  ...more,
});
const pool = { name: 'node-1', generation: 1, resourceSliceCount: 1 };
const slice = (device, where = { nodeName: 'node-1' }) => ({
  spec: { driver: DRIVER, pool, ...where, devices: [{ name: 'gpu-0', ...device }] },
});
const claim = (exactly, more) => ({
  spec: { devices: { requests: [{ name: 'main', exactly: { deviceClassName: 'gpu', ...exactly } }], ...more } },
});
const device = { driver: DRIVER, pool: 'node-1', device: 'gpu-0' };
const binding = { bindingConditions: ['Attached'], bindingFailureConditions: ['Lost'] };
export const sharedBy = (requestPolicy) => ({
  capacity: { lanes: { requestPolicy, value: '16' } },
  name: 'gpu-0',
  allowMultipleAllocations: true,
});

export default [
  resource(
    'DeviceClass',
    'deviceclasses',
    /extendedResourceName/,
    { minimal: { spec: {} }, extended: { spec: { extendedResourceName: 'example.com/gpu' } } },
    {
      cluster: true,
      tries: { 'spec.extendedResourceName': ['cpu', 'kubernetes.io/gpu', 'requests.example.com/gpu'] },
    },
  ),

  resource(
    'ResourceSlice',
    'resourceslices',
    /allowMultiple|requestPolicy|bind|taints|perDevice|devices\[0\]\.nodeName/,
    {
      minimal: slice(),
      ranged: slice({
        allowMultipleAllocations: true,
        capacity: {
          memory: { value: '16Gi', requestPolicy: { default: '2Gi', validRange: { min: '1Gi', max: '8Gi', step: '1Gi' } } },
        },
      }),
      listed: slice({
        allowMultipleAllocations: true,
        capacity: { bandwidth: { value: '16k', requestPolicy: { default: '2k', validValues: ['2k', '4k'] } } },
      }),
      binding: slice({ bindsToNode: true, ...binding }),
      tainted: slice({ taints: [{ key: 'example.com/hot', value: 'very', effect: 'NoSchedule', timeAdded: EARLY }] }),
      spread: slice({ nodeName: 'node-2' }, { perDeviceNodeSelection: true }),
    },
    {
      cluster: true,
      unanswered: /validRange\.step = "0m?"$/,
      tries: {
        'spec.devices[0]': [
          sharedBy({ default: '2', validValues: ['4', '2'] }),
          sharedBy({ default: '3', validValues: ['2', '4'] }),
          sharedBy({ default: '2', validValues: ['2', '32'] }),
          sharedBy({ default: '2', validValues: ['2'], validRange: { min: '1' } }),
          sharedBy({ default: '3', validRange: { min: '2', step: '2' } }),
          { name: 'gpu-0', bindingConditions: ['A', 'B', 'C', 'D', 'E'], bindingFailureConditions: ['F'] },
          { name: 'gpu-0', bindingConditions: ['A'], bindingFailureConditions: ['A'] },
          { name: 'gpu-0', allNodes: true },
          { name: 'gpu-0', nodeSelector },
        ],
      },
    },
  ),

  resource(
    'ResourceClaim',
    'resourceclaims',
    /capacity|Capacity|distinctAttribute|tolerations|shareID|binding|allocationTimestamp/,
    {
      minimal: claim(),
      portion: claim({ capacity: { requests: { memory: '2Gi' } } }, { constraints: [{ distinctAttribute: `${DRIVER}/card` }] }),
      tolerant: claim({
        tolerations: [{ key: 'example.com/hot', operator: 'Equal', value: 'very', effect: 'NoExecute', tolerationSeconds: 30 }],
      }),
      allocated: {
        ...claim(),
        status: {
          allocation: {
            allocationTimestamp: EARLY,
            devices: {
              results: [{ request: 'main', ...device, shareID: SHARE, consumedCapacity: { memory: '2Gi' }, ...binding }],
            },
          },
          devices: [{ ...device, shareID: SHARE }],
        },
      },
    },
    {
      statusHasHistory: true,
      tries: {
        'spec.devices.requests[0]': [
          {
            firstAvailable: [
              {
                tolerations: [{ operator: 'Exists' }],
                capacity: { requests: { memory: '1Gi' } },
                name: 'one',
                deviceClassName: 'gpu',
              },
            ],
            name: 'main',
          },
        ],
        'spec.devices.requests[0].exactly.selectors': [[{ cel: { expression: 'device.allowMultipleAllocations' } }]],
      },
    },
  ),
];
