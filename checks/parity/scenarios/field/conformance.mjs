// Behaviours that tests of the Kubernetes conformance and e2e suites assert, with inputs of our own.
import { setTimeout as sleep } from 'node:timers/promises';

export const flags = { 'etcd-compaction-interval': '2s' };

const DEFINITIONS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const TABLE_ONLY = { send: { accept: 'application/json;as=Table;v=v1;g=meta.k8s.io' }, pick: (body) => body.kind };
const core = (t, rest) => `/api/v1/namespaces/${t.ns}/${rest}`;

function definition(group, spec) {
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
  const versions = [{ name: 'v1', served: true, storage: true, schema }];
  return {
    metadata: { name: `buoys.${group}` },
    spec: { group, scope: 'Cluster', names: { plural: 'buoys', kind: 'Buoy' }, versions },
  };
}

export default {
  async 'a review cannot be asked for as a Table'(t) {
    const nonResourceAttributes = { path: '/healthz', verb: 'get' };
    await t.post('/apis/authorization.k8s.io/v1/selfsubjectaccessreviews', { spec: { nonResourceAttributes } }, TABLE_ONLY);
    await t.post(
      '/apis/authorization.k8s.io/v1/subjectaccessreviews',
      { spec: { user: 'mate', nonResourceAttributes } },
      TABLE_ONLY,
    );
    await t.post('/apis/authorization.k8s.io/v1/selfsubjectrulesreviews', { spec: { namespace: t.ns } }, TABLE_ONLY);
    await t.post('/apis/authentication.k8s.io/v1/selfsubjectreviews', {}, TABLE_ONLY);
    await t.post('/apis/authentication.k8s.io/v1/tokenreviews', { spec: { token: 'nonsense' } }, TABLE_ONLY);
  },

  async 'strict decoding names unknown and duplicate fields in the order of the body'(t) {
    const body = '{"metadata":{"name":"tide"},"colour":"blue","immutable":false,"immutable":true}';
    const says = ['strict decoding error: unknown field "colour", duplicate field "immutable"'];
    await t.post(core(t, 'configmaps?fieldValidation=Strict'), body, { says });
  },

  async 'a custom kind describes apiVersion, kind and metadata as the built-in kinds do'(t) {
    await t.quietly.post(DEFINITIONS, definition('described.example.com', { type: 'string' }));
    const url = '/openapi/v3/apis/described.example.com/v1';
    await t.eventually('it is published', async () => (await t.quietly.get(url)).status === 200, 60_000);
    const openings = ({ components }) => {
      const { properties } = components.schemas['com.example.described.v1.Buoy'];
      return ['apiVersion', 'kind', 'metadata'].map((name) => properties[name].description.split(' ').slice(0, 3).join(' '));
    };
    await t.get(url, { pick: openings });
  },

  async 'a duplicate member of a JSON patch is named as part of the patch'(t) {
    await t.quietly.post(core(t, 'configmaps'), { metadata: { name: 'tide' } });
    const body = '[{"op":"add","path":"/zone","path":"/data","value":{"a":"b"}}]';
    await t.patch(core(t, 'configmaps/tide'), 'json', body, { says: ['json patch duplicate field "[0].path"'] });
  },

  async 'a rule that does not parse has a Syntax error'(t) {
    const spec = { type: 'integer', 'x-kubernetes-validations': [{ rule: 'self = 7' }] };
    await t.post(`${DEFINITIONS}?dryRun=All`, definition('syntax.example.com', spec), { says: ['Syntax error'] });
  },

  async 'a rule that costs too much at run time says so'(t) {
    const rule = `!self.matches('${'y'.repeat(500)}')`;
    const spec = { type: 'string', maxLength: 100_000, 'x-kubernetes-validations': [{ rule }] };
    const url = '/apis/costly.example.com/v1/buoys';
    await t.post(DEFINITIONS, definition('costly.example.com', spec), { pick: () => 'made' });
    await t.eventually('it is served', async () => (await t.quietly.get(url)).status === 200, 60_000);
    const object = { apiVersion: 'costly.example.com/v1', kind: 'Buoy', metadata: { name: 'red' }, spec: 'x'.repeat(100_000) };
    await t.post(url, object, { says: ['call cost exceeds limit'] });
  },

  async 'a refused resize says why in the words that the e2e suite expects'(t) {
    const make = (name, resources) =>
      t.quietly.post(core(t, 'pods'), { metadata: { name }, spec: { containers: [{ name: 'app', image: 'app', resources }] } });
    const resize = (name, resources, phrase) =>
      t.patch(
        core(t, `pods/${name}/resize`),
        'strategic',
        { spec: { containers: [{ name: 'app', resources }] } },
        { says: [phrase] },
      );
    await make('bare');
    await make('sized', { requests: { cpu: '1', memory: '1Gi' }, limits: { cpu: '2', memory: '2Gi' } });
    await resize('bare', { requests: { cpu: '1' } }, 'Pod QOS Class may not change as a result of resizing');
    await resize('sized', { limits: { cpu: null } }, 'resource limits cannot be removed');
    await resize('sized', { requests: { cpu: null }, limits: { cpu: null } }, 'resource requests cannot be removed');
  },

  async 'a continue token expires at compaction even if its collection has not changed'(t) {
    const templates = `/api/v1/namespaces/${t.ns}/podtemplates`;
    const template = { spec: { containers: [{ name: 'app', image: 'app' }] } };
    for (const name of ['aft', 'bow', 'mast']) await t.quietly.post(templates, { metadata: { name }, template });
    const { body: first } = await t.quietly.get(`${templates}?limit=1`);
    const second = `${templates}?limit=1&continue=${first.metadata.continue}`;

    for (let round = 0; round < 30 && (await t.quietly.get(second)).status === 200; round++) {
      await t.quietly.post(`/api/v1/namespaces/${t.ns}/configmaps`, { metadata: { name: `noise-${round}` } });
      await sleep(2000);
    }
    await t.get(second, { pick: () => 'still served' });
  },
};
