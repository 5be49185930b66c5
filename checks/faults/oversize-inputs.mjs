// The inputs of the oversize drill: `{name, allowed, request}`, or `{name, allowed, rawGet}` for HTTP/1.1.
// `allowed` lists statuses, where '4xx' stands for any of those and 'closed' for hanging up; `verify` checks a 200's body.
import { CRDS, crd } from '../bench/fixtures.mjs';
import { range } from '../bench/load.mjs';
import { PROTOBUF_TYPE } from '../bench/wire.mjs';
import { CONFIG_MAPS } from './drill.mjs';

const MIB = 1 << 20;
const BACKTRACKING = '^(a+)+$';
const NEAR_MISS = `${'a'.repeat(60)}!`;
const INTEGERS = { type: 'array', maxItems: 900, items: { type: 'integer' } };

export const SAMPLE_CRD = crd('harness.example.com', 'Sample', {
  type: 'object',
  properties: {
    free: { 'x-kubernetes-preserve-unknown-fields': true },
    byPattern: { type: 'string', pattern: BACKTRACKING },
    byRule: { type: 'string', maxLength: 100, 'x-kubernetes-validations': [{ rule: `self.matches('${BACKTRACKING}')` }] },
    pairs: { ...INTEGERS, 'x-kubernetes-validations': [{ rule: 'self.all(a, self.all(b, a + b >= 0))' }] },
  },
});

const typed = (type, body) => ({ body, headers: { 'content-type': type } });
const nested = (open, close, depth, core = '') => open.repeat(depth) + core + close.repeat(depth);
const sample = (name, spec) =>
  `{"apiVersion":"harness.example.com/v1","kind":"Sample","metadata":{"name":"${name}"},"spec":${spec}}`;
const yamlSample = (free) => `apiVersion: harness.example.com/v1\nkind: Sample\nmetadata: {name: yaml}\nspec:\n  free:${free}\n`;
const bigConfigMap = (bytes) => ({ metadata: { name: 'big' }, data: { padding: 'x'.repeat(bytes) } });
const namesAre =
  (...names) =>
  ({ items }) =>
    items.map(({ metadata }) => metadata.name).join() === names.join();

/** Nine levels of nine aliases: 387 million strings when expanded. */
const ALIASES = range(9)
  .map(
    (level) =>
      `\n    l${level}: &l${level} [${range(9)
        .map(() => (level === 0 ? 'lol' : `*l${level - 1}`))
        .join(', ')}]`,
  )
  .join('');

/** `samples` is the collection of SAMPLE_CRD. It and CONFIG_MAPS hold one object each, "small"; `protobuf` is the latter. */
export function oversizeInputs(samples, protobuf) {
  const post = (path, options) => ['POST', path, options];
  const jsonPatch = (operations) => ['PATCH', `${samples}/small`, typed('application/json-patch+json', operations)];
  const listing = (parameter, selector) => ['GET', `${CONFIG_MAPS}?${parameter}=${selector}`];
  const costly = {
    type: 'array',
    items: { type: 'integer' },
    'x-kubernetes-validations': [{ rule: 'self.all(a, self.all(b, self.all(c, a + b + c > 0)))' }],
  };
  const deepRule = { type: 'object', 'x-kubernetes-validations': [{ rule: nested('(', ')', 20_000, 'true') }] };
  return [
    { name: 'a 3.1 MiB body', allowed: [413], request: post(CONFIG_MAPS, { body: bigConfigMap(3.1 * MIB) }) },
    { name: 'a 64 MiB body', allowed: [413], request: post(CONFIG_MAPS, { body: bigConfigMap(64 * MIB) }) },
    {
      name: 'a 3.1 MiB patch',
      allowed: [413],
      request: ['PATCH', `${CONFIG_MAPS}/small`, typed('application/merge-patch+json', bigConfigMap(3.1 * MIB))],
    },
    {
      name: 'arrays nested 10,001 deep',
      allowed: ['4xx'],
      request: post(samples, { body: sample('deep', `{"free":${nested('[', ']', 10_001)}}`) }),
    },
    {
      name: 'arrays nested 1,000,000 deep',
      allowed: ['4xx'],
      request: post(samples, { body: sample('deep', `{"free":${nested('[', ']', 1_000_000)}}`) }),
    },
    {
      name: 'arrays nested 9,000 deep',
      allowed: [201, '4xx'],
      request: post(samples, { body: sample('legal', `{"free":${nested('[', ']', 9000)}}`) }),
    },
    { name: 'a list after that', allowed: [200], request: ['GET', samples] },
    {
      name: 'an unknown field nested 100,000 deep',
      allowed: ['4xx'],
      request: post(CONFIG_MAPS, { body: `{"metadata":{"name":"deep"},"x":${nested('{"a":', '}', 100_000, '1')}}` }),
    },
    ...['merge-patch', 'strategic-merge-patch'].map((type) => ({
      name: `a ${type} nested 100,000 deep`,
      allowed: ['4xx'],
      request: ['PATCH', `${CONFIG_MAPS}/small`, typed(`application/${type}+json`, nested('{"a":', '}', 100_000, '1'))],
    })),
    {
      name: 'YAML nested 100,000 deep',
      allowed: ['4xx'],
      request: post(samples, typed('application/yaml', yamlSample(` ${nested('[', ']', 100_000)}`))),
    },
    {
      name: 'YAML aliases in a create',
      allowed: ['4xx'],
      request: post(samples, typed('application/yaml', yamlSample(ALIASES))),
    },
    {
      name: 'YAML aliases in an apply',
      allowed: ['4xx'],
      request: ['PATCH', `${samples}/yaml?fieldManager=harness`, typed('application/apply-patch+yaml', yamlSample(ALIASES))],
    },
    {
      name: '10,001 JSON patch operations',
      allowed: ['4xx'],
      request: jsonPatch(range(10_001).map(() => ({ op: 'add', path: '/spec/free/n', value: 1 }))),
    },
    {
      name: '40 doubling copy operations',
      allowed: ['4xx'],
      request: jsonPatch(range(40).map((index) => ({ op: 'copy', from: '/spec/free', path: `/spec/free/c${index}` }))),
    },
    {
      name: 'a label selector of 5,000 terms',
      allowed: [200, '4xx'],
      verify: namesAre('small'),
      request: listing(
        'labelSelector',
        range(5000)
          .map((index) => `!k${index}`)
          .join(),
      ),
    },
    {
      name: 'a label selector of 8,000 values',
      allowed: [200, '4xx'],
      verify: namesAre(),
      request: listing(
        'labelSelector',
        `k+in+(${range(8000)
          .map((index) => `v${index}`)
          .join()})`,
      ),
    },
    {
      name: 'a label selector of 30,000 parentheses',
      allowed: ['4xx'],
      request: listing('labelSelector', `k+in+${'('.repeat(30_000)}`),
    },
    {
      name: 'a field selector of 2,000 terms',
      allowed: [200, '4xx'],
      verify: namesAre('small'),
      request: listing(
        'fieldSelector',
        range(2000)
          .map((index) => `metadata.name!%3Dn${index}`)
          .join(),
      ),
    },
    { name: 'a 500 KB name', allowed: ['4xx', 'closed'], rawGet: [`${CONFIG_MAPS}/${'n'.repeat(500_000)}`] },
    { name: 'a 4 MiB URL', allowed: ['4xx', 'closed'], rawGet: [`${CONFIG_MAPS}?x=${'x'.repeat(4 * MIB)}`] },
    { name: 'a 4 MiB header', allowed: ['4xx', 'closed'], rawGet: [CONFIG_MAPS, `X-Padding: ${'x'.repeat(4 * MIB)}\r\n`] },
    {
      name: '50,000 headers',
      allowed: [200, '4xx', 'closed'],
      rawGet: [
        CONFIG_MAPS,
        range(50_000)
          .map((index) => `X-${index}: 1\r\n`)
          .join(''),
      ],
    },
    {
      name: 'an Accept header of 20,000 types',
      allowed: ['4xx', 'closed'],
      rawGet: [
        CONFIG_MAPS,
        `Accept: ${range(20_000)
          .map((index) => `a/b${index};q=0.5`)
          .join()}\r\n`,
      ],
    },
    ...[5, 20, protobuf.length >> 1, protobuf.length - 5].map((length) => ({
      name: `protobuf cut to ${length} bytes`,
      allowed: ['4xx'],
      request: ['PUT', `${CONFIG_MAPS}/small`, typed(PROTOBUF_TYPE, protobuf.subarray(0, length))],
    })),
    {
      name: 'protobuf that claims 2 GiB',
      allowed: ['4xx'],
      request: post(CONFIG_MAPS, typed(PROTOBUF_TYPE, Buffer.from('k8s\0\x12\xff\xff\xff\xff\x07abc', 'latin1'))),
    },
    {
      name: 'a backtracking pattern',
      allowed: [422],
      request: post(samples, { body: sample('slow', JSON.stringify({ byPattern: NEAR_MISS })) }),
    },
    {
      name: 'a backtracking CEL matches()',
      allowed: [422],
      request: post(samples, { body: sample('slow', JSON.stringify({ byRule: NEAR_MISS })) }),
    },
    {
      name: 'a value that fits both',
      allowed: [201],
      request: post(samples, { body: sample('fits', '{"byPattern":"aaaa","byRule":"aaaa"}') }),
    },
    {
      name: 'a CEL rule over its cost limit',
      allowed: [422],
      request: post(samples, { body: sample('slow', JSON.stringify({ pairs: range(900) })) }),
    },
    {
      name: 'a CRD with a cubic CEL rule',
      allowed: [422],
      request: post(CRDS, { body: crd('harness.example.com', 'Cubic', costly) }),
    },
    {
      name: 'a CRD with a CEL rule nested 20,000 deep',
      allowed: [422],
      request: post(CRDS, { body: crd('harness.example.com', 'Nest', deepRule) }),
    },
  ];
}
