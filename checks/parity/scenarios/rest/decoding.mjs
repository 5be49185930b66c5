// How request bodies are read and values are written back: field validation, types, numbers, times and text.
import {
  configMap,
  configMaps,
  container,
  deployment,
  deployments,
  lease,
  leases,
  object,
  only,
  pod,
  pods,
  quotas,
  secrets,
  seed,
  service,
  services,
  statusOnly,
  version,
} from './_objects.mjs';

export const concurrency = 4;

const MODES = ['Strict', 'Warn', 'Ignore'];
const dryRun = (path, mode = 'Warn') => `${path}?dryRun=All&fieldValidation=${mode}`;
const named = (members) => `{"metadata":{"name":"one"},${members}}`;
const quota = (amounts) => ({
  metadata: { name: 'one' },
  spec: { hard: Object.fromEntries(amounts.map((amount, index) => [`example.com/r${index}`, amount])) },
});
const withSizes = (amounts) =>
  pod('one', { volumes: amounts.map((sizeLimit, index) => ({ name: `v${index}`, emptyDir: { sizeLimit } })) });
const sizes = { pick: ({ spec }) => spec.volumes.map(({ emptyDir }) => emptyDir.sizeLimit) };
const podTolerating = (literal) =>
  JSON.stringify(pod('one', { tolerations: [{ key: 'k', effect: 'NoExecute', tolerationSeconds: 'N' }] })).replace(
    '"N"',
    literal,
  );
/** The digits as they are on the wire, since JSON.parse would round them. */
const rawSeconds = { pick: (_body, { bytes }) => bytes.toString().match(/"tolerationSeconds":\s*([-\d.e+]+)/)?.[1] };

export default {
  async 'an unknown field is refused, warned about or dropped'(t) {
    const body = { ...configMap('one'), colour: 'red' };
    for (const mode of MODES) await t.post(dryRun(configMaps(t), mode), body, { says: ['unknown field "colour"'] });
    await t.post(configMaps(t), body, { says: ['unknown field "colour"'] });
  },

  async 'each unknown field is reported with its path'(t) {
    const body = deployment('web', { containers: [container('a'), container('b', { colour: 'red' })] }, { size: { deep: 1 } });
    body.metadata.nickname = 'w';
    const paths = ['metadata.nickname', 'spec.size', 'spec.template.spec.containers[1].colour'];
    const says = paths.map((path) => `unknown field "${path}"`);
    for (const mode of MODES) await t.post(dryRun(deployments(t), mode), body, { says, ...only('metadata', 'spec.size') });
  },

  async 'of duplicate scalar fields the last wins'(t) {
    const body = named('"immutable":true,"immutable":false,"data":{"a":"1","a":"2"}');
    for (const mode of MODES) {
      await t.post(dryRun(configMaps(t), mode), body, { says: ['duplicate field "immutable"', 'duplicate field "data.a"'] });
    }
  },

  async 'duplicate object fields are merged, not replaced'(t) {
    const body = '{"metadata":{"name":"one"},"data":{"a":"1"},"metadata":{"labels":{"l":"v"}},"data":{"b":"2"}}';
    await t.post(dryRun(configMaps(t), 'Strict'), body);
    await t.post(configMaps(t), body, { says: ['duplicate field "metadata"', 'duplicate field "data"'] });
  },

  async 'field names are case-sensitive'(t) {
    await t.post(dryRun(configMaps(t), 'Strict'), named('"Data":{"a":"1"}'), { says: ['unknown field "Data"'] });
    await t.post(configMaps(t), named('"Data":{"a":"1"}'), { says: ['unknown field "Data"'] });
    await t.post(configMaps(t), { metadata: { Name: 'two' } });
  },

  async 'field validation applies to updates and subresources'(t) {
    await seed(t, deployments(t), deployment('web'));
    for (const mode of MODES) {
      await t.put(dryRun(deployments(t, 'web'), mode), deployment('web', {}, { colour: 'red' }), statusOnly);
      await t.put(dryRun(deployments(t, 'web/status'), mode), { ...deployment('web'), status: { colour: 'red' } }, statusOnly);
      await t.put(dryRun(deployments(t, 'web/scale'), mode), { metadata: { name: 'web' }, spec: { colour: 'red' } }, statusOnly);
    }
  },

  async 'field validation applies to every kind of patch'(t) {
    await seed(t, configMaps(t), configMap('one'));
    const patches = {
      json: [{ op: 'add', path: '/colour', value: 'red' }],
      merge: { colour: 'red' },
      strategic: { colour: 'red' },
    };
    for (const [type, patch] of Object.entries(patches)) {
      for (const mode of MODES) {
        await t.patch(dryRun(configMaps(t, 'one'), mode), type, patch, { says: ['unknown field "colour"'], ...statusOnly });
      }
    }
  },

  async 'duplicate fields inside a patch are noticed'(t) {
    await seed(t, configMaps(t), configMap('one'));
    for (const mode of MODES) {
      for (const type of ['merge', 'strategic']) {
        await t.patch(dryRun(configMaps(t, 'one'), mode), type, '{"data":{"a":"2","a":"3"}}', only('data'));
      }
      await t.patch(
        dryRun(configMaps(t, 'one'), mode),
        'json',
        '[{"op":"add","path":"/data/b","path":"/data/c","value":"2"}]',
        only('data'),
      );
    }
  },

  async 'warnings accompany a request that fails validation'(t) {
    await t.post(configMaps(t), { ...configMap('Bad'), colour: 'red' }, { says: ['unknown field "colour"'] });
    await t.post(dryRun(configMaps(t), 'Strict'), { ...configMap('Bad'), colour: 'red' });
  },

  async 'a value of the wrong type is a bad request, whatever the validation mode'(t) {
    const members = ['"data":{"a":1}', '"data":["a"]', '"data":"a"', '"immutable":"true"', '"immutable":1'];
    for (const member of members) await t.post(dryRun(configMaps(t), 'Ignore'), named(member));
    await t.post(configMaps(t), { metadata: { name: 5 } });
    await t.post(configMaps(t), { metadata: { name: 'one', finalizers: 'example.com/a' } });
  },

  async 'a body that is not one JSON object is refused'(t) {
    for (const body of [
      '',
      '{',
      '[]',
      '"text"',
      'null',
      `${named('"data":{}')} {}`,
      named('"data":{},'),
      "{'metadata':{'name':'one'}}",
    ]) {
      await t.post(configMaps(t), body);
    }
    await t.post(configMaps(t), ` \n\t${named('"data":{}')}\n`);
  },

  async 'kind and apiVersion may be left out but not wrong'(t) {
    const types = [
      { kind: 'ConfigMap' },
      { apiVersion: 'v1' },
      { kind: 'Secret' },
      { kind: 'configmap' },
      { apiVersion: 'v2' },
      { apiVersion: 'apps/v1' },
    ];
    for (const type of types) await t.post(dryRun(configMaps(t)), { ...type, metadata: { name: 'one' } });
    await t.post(deployments(t), { ...deployment('web'), apiVersion: 'extensions/v1beta1' });
  },

  async 'null means absent for a field, and the zero value inside a map or list'(t) {
    await t.post(configMaps(t), {
      metadata: { name: 'one', labels: null, annotations: { a: null } },
      data: { a: null },
      immutable: null,
    });
    const body = deployment(
      'web',
      { containers: [container('main', { args: ['a', null] })] },
      { replicas: null, strategy: null },
    );
    await t.post(deployments(t), body, only('spec.replicas', 'spec.strategy', 'spec.template.spec.containers.0.args'));
    await t.post(deployments(t), deployment('hollow', { containers: [null] }));
  },

  async 'empty values are dropped unless the field is a pointer'(t) {
    await t.post(configMaps(t), {
      metadata: { name: 'one', generateName: '', labels: {}, finalizers: [] },
      data: {},
      immutable: false,
    });
    const spec = { hostNetwork: false, enableServiceLinks: false, nodeName: '', affinity: {}, volumes: [] };
    await t.post(
      deployments(t),
      deployment('web', spec, { replicas: 0, minReadySeconds: 0, paused: false }),
      only('spec', 'status'),
    );
    await t.post(leases(t), { metadata: { name: 'bare' } });
    await t.post(leases(t), lease('zeros', { holderIdentity: '', leaseTransitions: 0 }));
  },

  async 'a 32-bit field takes plain integers in range only'(t) {
    for (const literal of ['2147483647', '2147483648', '1.0', '1e2', '1.5', '"1"', '01', '-0']) {
      await t.post(dryRun(leases(t)), named(`"spec":{"leaseTransitions":${literal}}`), only('spec'));
    }
  },

  async 'a 64-bit field keeps every digit'(t) {
    for (const literal of ['9007199254740993', '9223372036854775807', '-9223372036854775808', '9223372036854775808']) {
      await t.post(dryRun(pods(t)), podTolerating(literal), rawSeconds);
    }
  },

  async 'a 64-bit field survives storage, lists and patches'(t) {
    await seed(t, pods(t), podTolerating('9007199254740993'));
    await t.get(pods(t, 'one'), rawSeconds);
    await t.get(pods(t), rawSeconds);
    await t.patch(pods(t, 'one'), 'merge', { metadata: { labels: { by: 'merge' } } }, rawSeconds);
    await t.patch(pods(t, 'one'), 'strategic', { metadata: { labels: { by: 'strategic' } } }, rawSeconds);
    await t.patch(
      pods(t, 'one'),
      'json',
      '[{"op":"replace","path":"/spec/tolerations/0/tolerationSeconds","value":9007199254740995}]',
      rawSeconds,
    );
  },

  async 'decimal quantities come back in canonical form'(t) {
    const amounts = ['1000m', '1500m', '0.5', '.5', '1.50', '1000', '1500', '1000k', '0.1M', '0m', '100000u'];
    await t.post(pods(t), withSizes(amounts), sizes);
    await t.get(pods(t, 'one'), sizes);
  },

  async 'binary quantities come back in canonical form'(t) {
    await t.post(
      pods(t),
      withSizes(['1024Ki', '1.5Gi', '0.5Ki', '1000Mi', '1025Ki', '0.1Ki', '0Gi', '1048576Mi', '7Ei', '8Ei']),
      sizes,
    );
  },

  async 'quantities with an exponent keep that notation'(t) {
    await t.post(pods(t), withSizes(['1e3', '1e4', '12e6', '1.5e3', '1e-3', '1000e3', '1E']), sizes);
  },

  async 'quantities may be JSON numbers, and fine fractions round up'(t) {
    await t.post(pods(t), withSizes([2, 0.25, 1000000, '0.0001', '1n', '0.0000000001']), sizes);
    const resources = { limits: { cpu: '1.0001' }, requests: { cpu: '1n' } };
    await t.post(pods(t), pod('two', { containers: [container('main', { resources })] }), only('spec.containers.0.resources'));
  },

  async 'a malformed quantity is a bad request'(t) {
    for (const amount of ['', '1K', '1ki', '1GB', '1 Gi', '1.2.3', '0x10', '1e', true]) {
      await t.post(dryRun(quotas(t)), quota([amount]), only('spec'));
    }
  },

  async 'an equal quantity in another spelling changes nothing'(t) {
    const resources = (cpu) => ({ containers: [container('main', { resources: { limits: { cpu } } })] });
    const stored = await seed(t, deployments(t), deployment('web', resources('1')));
    const pick = (body) => [
      body.spec.template.spec.containers[0].resources,
      body.metadata.generation,
      version(body) === version(stored),
    ];
    await t.put(deployments(t, 'web'), deployment('web', resources('1000m')), { pick });
    await t.put(deployments(t, 'web'), deployment('web', resources('1001m')), { pick });
  },

  async 'an int-or-string keeps the type it was sent as'(t) {
    for (const targetPort of [8080, 'http', '8080', 0, '', null, 1.5, true, {}]) {
      await t.post(dryRun(services(t)), service('one', { ports: [{ port: 80, targetPort }] }), only('spec.ports'));
    }
  },

  async 'bytes are padded standard base64'(t) {
    for (const value of ['aGk=', '', null, 'aG\nk=', '+/+/', 'aGl=', 'aGk', '-_-_', 'aG k=', [104, 105]]) {
      await t.post(dryRun(secrets(t)), object('v1', 'Secret', 'one', { data: { value } }), only('data'));
    }
  },

  async 'times are RFC 3339, and come back in UTC to the second'(t) {
    await seed(t, deployments(t), deployment('web'));
    const accepted = [
      '2001-02-03T04:05:06+02:30',
      '2001-02-03T04:05:06.987Z',
      '1969-12-31T23:59:59Z',
      '0001-01-01T00:00:00Z',
      null,
    ];
    const refused = ['2001-02-03', '2001-02-03T04:05:06', '2001-02-03 04:05:06Z', '2001-02-30T04:05:06Z', '', 981173106];
    for (const lastUpdateTime of [...accepted, ...refused]) {
      const status = { conditions: [{ type: 'Seen', status: 'True', lastUpdateTime }] };
      await t.put(deployments(t, 'web/status'), { ...deployment('web'), status }, only('status'));
    }
  },

  async 'microsecond times need exactly six fraction digits'(t) {
    for (const end of ['.123456Z', '.000000Z', '.120000-05:00', 'Z', '.123Z', '.123456789Z']) {
      await t.post(dryRun(leases(t)), lease('one', { renewTime: `2001-02-03T04:05:06${end}` }), only('spec'));
    }
  },

  async 'text outside ASCII is kept as sent'(t) {
    const data = {
      composed: '\u00e9',
      decomposed: 'e\u0301',
      astral: '😀𝄞',
      markup: '<a>&"\\',
      controls: '\0\t\x7f\u2028',
      bom: '\ufeffx',
    };
    await t.post(configMaps(t), configMap('one', data));
    await t.get(configMaps(t, 'one'));
    await t.post(configMaps(t), configMap('two', { é: 'key' }));
  },

  async 'broken Unicode becomes replacement characters'(t) {
    await t.post(
      dryRun(configMaps(t)),
      named('"data":{"lone":"a\\ud800b","pair":"\\ud83d\\ude00","\\u006bey":"\\/"}'),
      only('data'),
    );
    await t.post(
      dryRun(configMaps(t)),
      Buffer.from(named('"data":{"a":"x\xff\xfey","cut":"x\xe2\x82y"}'), 'latin1'),
      only('data'),
    );
    await t.post(dryRun(configMaps(t)), named('"data":{"a":"raw\nnewline"}'));
  },

  async 'map keys that are special in JavaScript are ordinary keys'(t) {
    const entries = { pick: ({ data, metadata }) => [Object.entries(data).sort(), Object.entries(metadata.labels).sort()] };
    const body =
      '{"metadata":{"name":"one","labels":{"constructor":"c","toString":"s"}},"data":{"__proto__":"p","hasOwnProperty":"h"}}';
    await t.post(configMaps(t), body, entries);
    await t.patch(configMaps(t, 'one'), 'merge', '{"data":{"__proto__":"merged","constructor":"new"}}', entries);
    await t.patch(configMaps(t, 'one'), 'json', [{ op: 'copy', from: '/data/__proto__', path: '/data/toJSON' }], entries);
    await t.patch(configMaps(t, 'one'), 'strategic', '{"data":{"__proto__":null}}', entries);
    await t.patch(configMaps(t, 'one'), 'json', [{ op: 'remove', path: '/data/valueOf' }]);
  },

  async 'fields that are special in JavaScript are merely unknown'(t) {
    const body = named('"__proto__":{"immutable":true},"constructor":{"name":"x"}');
    const says = ['unknown field "__proto__"', 'unknown field "constructor"'];
    await t.post(dryRun(configMaps(t), 'Strict'), body, { says });
    await t.post(configMaps(t), body, { says });
    await t.patch(configMaps(t, 'one'), 'merge', body, { says });
    await t.post(configMaps(t), configMap('two'));
  },
};
