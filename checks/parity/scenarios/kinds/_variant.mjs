// The awkward values that the sweeps in this folder use. `_sweep.mjs` explains each setting.
const long = (length) => 'a'.repeat(length);

export default {
  seed: 'shared',
  step: 1,
  basics: true,
  otherWords: 2,
  share: { remove: 1, replace: 1, reshape: 1, update: 1 },
  values: {
    text: [
      ['Bad Name!', 'Bad Name!', ''],
      [long(64), long(254), 'dotted.name', 'Upper', 'under_score', 'a/b', ''],
    ],
    word: [['Bogus', 'Bogus', '']],
    number: [[-1], [0], [65536, 2147483647, 2147483648]],
    path: [
      ['../up', '/a/../b', ''],
      ['relative/path', '/absolute', '..data', '/a:b'],
    ],
    quantity: [
      ['-1', '0'],
      ['1.5Gi', '0.0001', '1e3', '2048Mi', 'lots'],
    ],
    percent: [
      ['0%', '100%', 0],
      ['101%', '-5%', -1],
      ['half', '5'],
    ],
    ip: [
      ['192.0.2.300', 'not-an-ip', ''],
      ['127.0.0.1', '0.0.0.0', '2001:db8::9'],
      ['192.0.002.9', '::ffff:192.0.2.9'],
    ],
    cidr: [
      ['192.0.2.0/33', '192.0.2.0', ''],
      ['192.0.2.9/24', '2001:db8::/64'],
      ['0.0.0.0/0', '192.0.002.0/24'],
    ],
    time: [['yesterday', '2020-03-04T05:06:07+02:00', '2020-03-04T05:06:07.123456Z']],
    bytes: [['', 'not base64!'], [btoa('plain words')]],
    url: [
      ['http://hooks.invalid/a', 'hooks.invalid'],
      ['https://hooks.invalid/a?b=c', 'https://me@hooks.invalid'],
    ],
    cel: [['', '1 +'], ['"text"', 'true'], ['nowhere.field == 1']],
    cron: [['* * * *'], ['61 * * * *'], ['@hourly']],
  },
  keys: [
    ['bad key!', ''],
    ['example.com/extra', 'extra', long(64)],
  ],
  shapes: {
    list: { emptied: () => [], 'with its first item twice': (list) => [...list, list[0]] },
    object: { emptied: () => ({}) },
  },
  names: ['', 'Upper', 'dotted.name', 'under_score', 'with:colon', '1st', '..', 'a%b', long(53), long(64), long(254)],
  tries: (kind) => kind.tries,
};
