// Media types and HTTP: YAML, protobuf, Tables, partial metadata, compression, and requests that reach no handler.
import { gunzipSync } from 'node:zlib';
import {
  accept,
  configMap,
  configMaps,
  container,
  deployment,
  deployments,
  lease,
  leases,
  OTHER_UID,
  only,
  pods,
  roles,
  secrets,
  seed,
  sending,
  service,
  services,
  statusOnly,
} from './_objects.mjs';
import { field, http1, PROTOBUF, protobufSummary, repeated, unwrap, wrap } from './_wire.mjs';

export const concurrency = 4;

const YAML = 'application/yaml';
const as = (kind, type = 'application/json') => `${type};as=${kind};g=meta.k8s.io;v=v1`;
const kind = only('apiVersion', 'kind');
const postYaml = (t, path, text, options, mode = 'Warn') =>
  t.post(`${path}?dryRun=All&fieldValidation=${mode}`, text, sending(YAML, options));
const yamlData = (t, text) => postYaml(t, configMaps(t), `metadata: {name: one}\ndata:\n${text}`, only('data'));
/** A YAML reply's lines from the top-level key `from` up to the next top-level key. */
const yamlSection = (from) => ({
  pick: (text) => text.match(new RegExp(`^${from}:.*\\n([ -].*\\n|\\n)*`, 'm'))?.[0].split('\n'),
});
/** A Table without its column descriptions and without the cells that tell the time. */
const table = {
  pick({ columnDefinitions, rows, ...rest }) {
    const isStable = (_cell, index) => !['Age', 'Created At'].includes(columnDefinitions[index].name);
    const columns = columnDefinitions.map(({ description: _, ...column }) => column);
    return { ...rest, columns, rows: rows.map((row) => ({ ...row, cells: row.cells.filter(isStable) })) };
  },
};

export default {
  async 'a YAML body may use comments, flow style and block scalars'(t) {
    const text = String.raw`# first
---
metadata: {name: one, labels: {a: b}} # flow
data:
  literal: |
    a
     b
  stripped: |-
    a
  folded: >
    a
    b

    c
  single: 'it''s'
  double: "\t\u00e9\x41"
  plain: a#b
    continued
`;
    await t.post(configMaps(t), text, sending(YAML));
  },

  async 'YAML 1.1 words are booleans'(t) {
    for (const word of ['yes', 'On', 'y', 'NO', 'off', 'yEs', '"yes"']) {
      await postYaml(t, configMaps(t), `metadata: {name: one}\nimmutable: ${word}`, only('immutable'));
    }
    for (const word of ['no', '"no"', '!!str on']) await yamlData(t, `  a: ${word}`);
  },

  async 'YAML 1.1 integers may be octal, hexadecimal, binary or grouped'(t) {
    for (const number of ['0644', '0o17', '0x1F', '0b101', '1_000', '+7', '089', '1e3', '2.0', '1:30']) {
      await postYaml(t, leases(t), `metadata: {name: one}\nspec: {leaseTransitions: ${number}}`, only('spec'));
    }
  },

  async 'YAML dates and versions are text, numbers are not, and keys always are'(t) {
    await yamlData(
      t,
      '  date: 2001-02-03\n  time: 2001-02-03T04:05:06Z\n  version: 1.2.3\n  clock: 12:30\n  tilde: ~\n  nothing:\n',
    );
    await yamlData(t, '  a: 1.10');
    await yamlData(t, '  1: int\n  on: bool\n  0x10: hex\n  1.50: float\n');
  },

  async 'YAML anchors, aliases and merge keys are resolved'(t) {
    const text = 'metadata:\n  name: &name one\n  labels: &shared {a: x, b: x}\ndata:\n  <<: *shared\n  b: own\n  c: *name\n';
    await postYaml(t, configMaps(t), text, {}, 'Ignore');
    await yamlData(t, '  a: *undefined');
  },

  async 'YAML may have CRLF line ends and a byte order mark, JSON no mark'(t) {
    const text = 'metadata:\r\n  name: one\r\ndata:\r\n  a: |\r\n    first\r\n    second\r\n';
    await postYaml(t, configMaps(t), text);
    await postYaml(t, configMaps(t), `\ufeff${text}`);
    await t.post(configMaps(t), `\ufeff${JSON.stringify(configMap('one'))}`);
  },

  async 'only the first YAML document counts, and broken YAML is a bad request'(t) {
    await postYaml(t, configMaps(t), 'metadata: {name: first}\n---\nmetadata: {name: second}\n');
    for (const text of ['metadata:\n\tname: one', 'metadata: {name: one', '- a', 'metadata: name: one']) {
      await postYaml(t, configMaps(t), text);
    }
  },

  async 'field validation sees duplicate and unknown YAML keys'(t) {
    for (const mode of ['Strict', 'Warn', 'Ignore']) {
      await postYaml(t, configMaps(t), 'metadata: {name: one}\ndata: {a: first}\ndata: {b: second}\n', only('data'), mode);
      await postYaml(t, configMaps(t), 'metadata: {name: one}\ncolour: red\n', { says: ['unknown field "colour"'] }, mode);
    }
  },

  async 'JSON is YAML, but YAML is not JSON'(t) {
    await postYaml(t, configMaps(t), JSON.stringify(configMap('one')));
    await t.post(configMaps(t), 'metadata: {name: one}\n');
  },

  async 'a YAML reply quotes the text that YAML 1.1 would misread'(t) {
    const data = {
      a: 'yes',
      b: '0644',
      c: '1e3',
      d: '',
      e: 'null',
      f: 'plain text',
      g: 'two\nlines\n',
      h: '2001-02-03',
      on: 'é',
      i: '1_000',
    };
    await seed(t, configMaps(t), configMap('one', data));
    await t.get(configMaps(t, 'one'), accept(YAML, yamlSection('data')));
  },

  async 'a YAML reply can be sent back, and lists and errors come as YAML too'(t) {
    await seed(t, services(t), service('one', { selector: { app: 'web' } }));
    const { body } = await t.get(services(t, 'one'), accept(YAML, yamlSection('spec')));
    await t.put(services(t, 'one'), body.replace('name: web', 'name: www'), sending(YAML, only('spec.ports')));
    await t.get(configMaps(t), accept(YAML, yamlSection('items')));
    await t.get(services(t, 'absent'), accept(YAML, { says: ['kind: Status', 'reason: NotFound', 'code: 404'] }));
  },

  async 'protobuf replies have the envelope and bytes that Go clients expect'(t) {
    const fields = {
      ports: [{ containerPort: 80 }],
      resources: { limits: { memory: '1Gi', cpu: '500m' } },
      readinessProbe: { tcpSocket: { port: 'web' } },
    };
    await t.post(configMaps(t), configMap('one', { b: 'é', a: '' }), accept(PROTOBUF, protobufSummary));
    await t.post(
      leases(t),
      lease('one', { renewTime: '2001-02-03T04:05:06.123456Z', leaseTransitions: 0 }),
      accept(PROTOBUF, protobufSummary),
    );
    await t.post(services(t), service('one', { selector: { app: 'web' } }), accept(PROTOBUF, protobufSummary));
    await t.post(
      deployments(t),
      deployment('one', { containers: [container('main', fields)] }),
      accept(PROTOBUF, protobufSummary),
    );
  },

  async 'an object read as protobuf can be written back unchanged'(t) {
    const podSpec = {
      terminationGracePeriodSeconds: 0,
      securityContext: { runAsUser: 0 },
      containers: [container('main', { args: ['', 'é'] })],
    };
    await seed(t, deployments(t), deployment('web', podSpec, { replicas: 0 }));
    const { bytes } = await t.quietly.get(deployments(t, 'web'), accept(PROTOBUF));
    await t.put(deployments(t, 'web'), bytes, sending(PROTOBUF));
  },

  async 'a protobuf body creates an object, and its unknown fields are skipped'(t) {
    const metadata = [
      [1, 'one'],
      [
        11,
        [
          [1, 'tier'],
          [2, 'web'],
        ],
      ],
      [14, 'example.com/hold'],
    ];
    const secret = wrap('v1', 'Secret', [
      [1, metadata],
      [
        2,
        [
          [1, 'key'],
          [2, Buffer.from([0, 255])],
        ],
      ],
      [5, 1],
      [99, 'unknown'],
    ]);
    await t.post(`${secrets(t)}?fieldValidation=Strict`, secret, sending(PROTOBUF));
    const spec = [
      [1, ''],
      [2, 15],
      [
        4,
        [
          [1, 981173106],
          [2, 123456000],
        ],
      ],
    ];
    await t.post(
      leases(t),
      wrap('coordination.k8s.io/v1', 'Lease', [
        [1, [[1, 'one']]],
        [2, spec],
      ]),
      sending(PROTOBUF),
    );
  },

  async 'a damaged or mistyped protobuf body is a bad request'(t) {
    const good = wrap('v1', 'ConfigMap', [[1, [[1, 'one']]]]);
    const damaged = [
      good.subarray(4),
      good.subarray(0, -2),
      wrap('v1', 'Secret', [[1, [[1, 'one']]]]),
      wrap('v1', 'ConfigMap', [[1, 7]]),
      '{}',
    ];
    for (const body of [...damaged, good]) await t.post(configMaps(t), body, sending(PROTOBUF));
  },

  async 'lists, errors and delete options travel as protobuf too'(t) {
    await seed(t, configMaps(t), configMap('a'), configMap('b'), configMap('c'));
    const list = unwrap((await t.get(`${configMaps(t)}?limit=2`, accept(PROTOBUF, statusOnly))).bytes);
    t.record('list', [
      list.type,
      repeated(list.raw, 2).map((item) => `${field(item, 1, 1)}`),
      `${field(list.raw, 1, 4)} remaining`,
    ]);
    const failure = unwrap((await t.get(configMaps(t, 'absent'), accept(PROTOBUF))).bytes);
    t.record('error', [failure.type, ...[[2], [4], [5, 1], [6]].map((path) => `${field(failure.raw, ...path)}`)]);
    await t.delete(configMaps(t, 'a'), { body: wrap('v1', 'DeleteOptions', [[2, [[1, OTHER_UID]]]]), ...sending(PROTOBUF) });
    await t.delete(configMaps(t, 'a'), { body: wrap('v1', 'DeleteOptions', [[4, 'Orphan']]), ...sending(PROTOBUF) });
  },

  async 'a Table has columns, cells and partial objects'(t) {
    await t.get(configMaps(t), accept(as('Table'), table));
    await seed(t, configMaps(t), configMap('a', { x: '1', y: '2' }), configMap('b', {}));
    await t.get(`${configMaps(t)}?limit=1`, accept(as('Table'), table));
    await t.get(configMaps(t, 'b'), accept(as('Table'), table));
    await t.get(configMaps(t, 'absent'), accept(as('Table')));
  },

  async 'includeObject chooses what a row carries'(t) {
    await seed(t, configMaps(t), configMap('a'));
    for (const choice of ['None', 'Metadata', 'Object', 'All']) {
      await t.get(`${configMaps(t)}?includeObject=${choice}`, accept(as('Table'), table));
    }
  },

  async 'Tables exist for plain kinds, for writes and in v1beta1, but not as protobuf'(t) {
    await t.post(roles(t), { metadata: { name: 'a' } }, accept(as('Table'), table));
    await t.get(roles(t), accept('application/json;as=Table;g=meta.k8s.io;v=v1beta1', table));
    await t.get(roles(t), accept(`${as('Table', PROTOBUF)},${as('Table')}`, kind));
    await t.get(roles(t), accept('application/json;as=Table;g=meta.k8s.io;v=v2'));
    await t.get(roles(t), accept('application/json;as=Table;g=meta.k8s.io;v=v2,application/json', kind));
  },

  async 'partial metadata is served for objects, lists and writes'(t) {
    await t.post(configMaps(t), configMap('a', undefined, { labels: { tier: 'web' } }), accept(as('PartialObjectMetadata')));
    await t.get(configMaps(t), accept(as('PartialObjectMetadataList')));
    await t.get(pods(t), accept(as('PartialObjectMetadataList')));
    await t.patch(configMaps(t, 'a'), 'merge', { metadata: { labels: null } }, accept(as('PartialObjectMetadata')));
    await t.get(configMaps(t, 'a'), accept(as('PartialObjectMetadata', PROTOBUF), protobufSummary));
    await t.delete(configMaps(t, 'a'), accept(as('PartialObjectMetadata')));
  },

  async 'partial metadata must be asked for in the shape of the reply'(t) {
    await seed(t, configMaps(t), configMap('a'));
    await t.get(configMaps(t), accept(as('PartialObjectMetadata')));
    await t.get(configMaps(t, 'a'), accept(as('PartialObjectMetadataList')));
  },

  async 'Accept is ranked by quality, then by specificity, then by order'(t) {
    const offers = [
      '*/*',
      `${YAML}, application/json`,
      `${YAML};q=0.5, application/json`,
      `*/*, ${YAML}`,
      `text/html, ${PROTOBUF}`,
    ];
    for (const offer of [...offers, 'application/json; charset=utf-8']) await t.get(configMaps(t), accept(offer, statusOnly));
  },

  async 'an Accept that cannot be met is refused before anything is written'(t) {
    for (const offer of ['text/html', 'application/cbor', 'application/json;as=Nothing;g=meta.k8s.io;v=v1']) {
      await t.get(configMaps(t), accept(offer));
    }
    await t.post(configMaps(t), configMap('one'), accept('application/xml'));
    await t.get(configMaps(t));
  },

  async 'a body needs a known media type, or none'(t) {
    const types = [
      'text/plain',
      'application/x-www-form-urlencoded',
      'application/merge-patch+json',
      'application/json; charset=utf-8',
      'Application/JSON',
    ];
    for (const type of [...types, undefined])
      await t.post(`${configMaps(t)}?dryRun=All`, configMap('one'), sending(type, statusOnly));
  },

  async 'large replies are compressed for clients that ask, small ones are not'(t) {
    await seed(t, configMaps(t), configMap('small'), configMap('large', { a: 'x'.repeat(200_000) }));
    const pick = (_body, { headers, bytes }) => JSON.parse(headers['content-encoding'] ? gunzipSync(bytes) : bytes).kind;
    const asking = (encoding) => ({ send: { 'accept-encoding': encoding }, headers: ['content-encoding'], pick });
    await t.get(configMaps(t, 'small'), asking('gzip'));
    await t.get(configMaps(t, 'large'), asking('gzip'));
    await t.get(configMaps(t), asking('deflate, gzip'));
    await t.get(configMaps(t), asking('br'));
  },

  async 'JSON is indented on request, and for curl and browsers'(t) {
    const pick = (_body, { bytes }) => /^\{\n {2}"/.test(bytes.toString());
    for (const value of ['true', '1', 'false']) await t.get(`${configMaps(t)}?pretty=${value}`, { pick });
    for (const agent of ['curl/8.5.0', 'Mozilla/5.0', 'kubectl/v1.34.3']) {
      await t.get(configMaps(t), { send: { 'user-agent': agent }, pick });
    }
  },

  async 'a body over 3 MiB is too large'(t) {
    const padded = (size) => Buffer.from(JSON.stringify(configMap('one')).padEnd(size));
    await t.post(configMaps(t), padded(3 * 2 ** 20 + 1));
    await t.post(configMaps(t), padded(3 * 2 ** 20));
    await t.put(configMaps(t, 'one'), padded(3 * 2 ** 20 + 1));
    await t.patch(configMaps(t, 'one'), 'merge', padded(3 * 2 ** 20 + 1));
  },

  async 'a method that a path does not have is not allowed'(t) {
    await seed(t, configMaps(t), configMap('one'));
    await t.put(configMaps(t), configMap('one'));
    await t.patch(configMaps(t), 'merge', {});
    await t.post(configMaps(t, 'one'), configMap('one'));
    await t.post('/api/v1/configmaps', configMap('two', {}, { namespace: t.ns }));
    await t.get('/apis/authentication.k8s.io/v1/tokenreviews');
  },

  async 'paths that name no resource are not found'(t) {
    await seed(t, configMaps(t), configMap('one'));
    const inCore = [
      'widgets',
      'ConfigMaps',
      'cm',
      'configmaps/one',
      `namespaces/${t.ns}/nodes`,
      `namespaces/${t.ns}/configmaps/one/status`,
    ];
    for (const path of inCore) await t.get(`/api/v1/${path}`);
    for (const path of ['/apis/apps/v1/widgets', '/apis/apps/v9/deployments', '/apis/example.com/v1/widgets']) await t.get(path);
  },

  async 'a trailing slash is ignored'(t) {
    await t.post(`${configMaps(t)}/`, configMap('one'));
    await t.get(`${configMaps(t)}/`, kind);
    await t.get(`${configMaps(t, 'one')}/`, kind);
  },

  async 'HTTP/1.1 serves chunked bodies and errors'(t) {
    const bytes = Buffer.from(JSON.stringify(configMap('one', { a: 'é' })));
    const middleOfCharacter = bytes.indexOf('é') + 1;
    const chunks = [bytes.subarray(0, middleOfCharacter), bytes.subarray(middleOfCharacter)];
    for (const attempt of ['create', 'create again']) {
      const { status, text } = await http1(t, 'POST', configMaps(t), { headers: { 'content-type': 'application/json' }, chunks });
      t.record(attempt, [status, JSON.parse(text)]);
    }
  },
};
