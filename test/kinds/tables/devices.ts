import { AGE, text, times } from './table.ts';

const GROUP = '/apis/resource.k8s.io/v1';
const EXPRESSION = 'spec.selectors[0].cel.expression';
const REQUEST = 'spec.devices.requests[0]';
const claim = { devices: { requests: [{ name: 'main', exactly: { deviceClassName: 'gpu', tolerations: [{ key: 'a' }] } }] } };
const device = { driver: 'gpu.example.com', pool: 'p', device: 'd' };
const consumer = { resource: 'pods', name: 'a', uid: 'a' };

export const deviceTables = {
  DeviceClass: {
    at: `${GROUP}/deviceclasses`,
    sample: {},
    create: [
      [EXPRESSION, 'device.capacity["a"].memory.isGreaterThan(quantity("1Gi"))', 'ok'],
      [EXPRESSION, 'cel.bind(d, device.attributes["a"], d.x == 1 && d.y)', 'ok'],
      [EXPRESSION, 'cel.bind(d, device.driver, d)', 'Invalid'],
      [EXPRESSION, 'device.colour == 1', 'Invalid'],
      [EXPRESSION, `${times(4, (n) => `device.attributes.all(x${n}, `).join('')}true))))`, 'Forbidden'],
      ['spec.config[0].opaque', { driver: 'a', parameters: [] }, 'spec.config[0].opaque.parameters Invalid'],
      ['spec.extendedResourceName', 'example.com/gpu', 'drops'],
    ],
    update: [[EXPRESSION, 'true', 'counts']],
  },
  ResourceClaim: {
    at: `${GROUP}/namespaces/default/resourceclaims`,
    sample: { spec: claim },
    status: { allocation: { devices: { results: [{ request: 'main', ...device }] } }, reservedFor: [consumer] },
    defaults: { [`${REQUEST}.exactly.count`]: 1, [`${REQUEST}.exactly.tolerations[0].operator`]: 'Equal' },
    create: [
      [`${REQUEST}.exactly.adminAccess`, true, `${REQUEST}.adminAccess Forbidden`],
      [`${REQUEST}.exactly.tolerations[0].effect`, 'Other', 'NotSupported'],
      [`${REQUEST}.exactly.capacity`, { requests: { a: '1' } }, 'drops'],
      [`${REQUEST}.firstAvailable`, [{ name: 'b' }], `${REQUEST} Invalid, ${REQUEST}.firstAvailable[0].deviceClassName Required`],
      [
        'spec.devices.constraints[0]',
        { requests: ['other'], matchAttribute: 'a/b' },
        'spec.devices.constraints[0].requests[0] Invalid',
      ],
      ['spec.devices.constraints[0].distinctAttribute', 'plain', 'Invalid'],
    ],
    update: [[`${REQUEST}.exactly.count`, 2, 'spec Invalid']],
    writeStatus: [
      ['status.allocation', undefined, 'status.reservedFor Forbidden'],
      ['status.reservedFor[1]', consumer, 'status.reservedFor[1].uid Duplicate'],
      ['status.devices', [device, device], 'status.devices[1].deviceID Duplicate'],
      ['status.devices[0]', { ...device, device: 'other' }, 'Invalid'],
    ],
    cells: ['sample', 'allocated,reserved', AGE],
  },
  ResourceClaimTemplate: {
    at: `${GROUP}/namespaces/default/resourceclaimtemplates`,
    sample: { spec: { spec: claim } },
    create: [
      ['spec.metadata.name', 'a', 'Forbidden'],
      ['spec.metadata.uid', 'a', 'spec.metadata.uID Forbidden'],
    ],
    update: [['spec.metadata.labels', { a: 'b' }, 'spec Invalid']],
  },
  ResourceSlice: {
    at: `${GROUP}/resourceslices`,
    sample: {
      spec: { driver: device.driver, nodeName: 'n', pool: { name: 'p', resourceSliceCount: 1 }, devices: [{ name: 'd' }] },
    },
    create: [
      ['spec.allNodes', true, 'spec Invalid'],
      ['spec.devices', times(129, (n) => ({ name: `d${n % 128}` })), 'TooMany, spec.devices[128].name Duplicate'],
      ['spec.devices[0].attributes[a].version', '1.0.0-01', 'Invalid'],
      ['spec.devices[0].attributes[a]', { int: 1, bool: true }, 'Invalid'],
      ['spec.devices[0].capacity', { [text(99)]: { value: '1' } }, `spec.devices[0].capacity[${text(47)}...${text(46)}] TooLong`],
      ['spec.devices[0].bindsToNode', true, 'drops'],
    ],
    update: [
      ['spec.pool.name', 'other', 'Invalid'],
      ['spec.devices[0].bindsToNode', true, 'counts'],
    ],
    cells: ['sample', 'n', device.driver, 'p', AGE],
    selects: `spec.nodeName=n,spec.driver=${device.driver}`,
  },
};
