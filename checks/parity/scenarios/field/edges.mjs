// Differences found by sending inputs like those of Kubernetes' unit and integration tests to both servers.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';

const DEFINITIONS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const MUTATING = '/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations';
const maps = (t) => `/api/v1/namespaces/${t.ns}/configmaps`;
const configMap = (name, metadata) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, ...metadata },
  data: { depth: '3' },
});
const accepted = { pick: () => 'accepted' };

function definition(group, spec) {
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
  const versions = [{ name: 'v1', served: true, storage: true, schema }];
  return {
    metadata: { name: `buoys.${group}` },
    spec: { group, scope: 'Cluster', names: { plural: 'buoys', kind: 'Buoy' }, versions },
  };
}

/** Has every ConfigMap of the case's namespace patched with `operations`. The result counts the calls. */
async function mutateWith(t, operations) {
  const seen = { calls: 0 };
  const { serving, ca } = t.server.pki;
  const hook = createServer({ cert: readFileSync(serving.cert), key: readFileSync(serving.key) }, async (request, reply) => {
    const {
      apiVersion,
      kind,
      request: { uid, name },
    } = await json(request);
    const patch = Buffer.from(JSON.stringify(operations)).toString('base64');
    const verdict = name === 'probe' ? { allowed: false } : { allowed: true, patchType: 'JSONPatch', patch };
    if (name !== 'probe') seen.calls++;
    reply.setHeader('content-type', 'application/json').end(JSON.stringify({ apiVersion, kind, response: { uid, ...verdict } }));
  });
  await once(hook.listen(0, '127.0.0.1'), 'listening');
  t.defer(() => hook.close().closeAllConnections());
  t.defer(() => t.quietly.delete(`${MUTATING}/${t.ns}`));
  const webhook = {
    name: 'edit.example.com',
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': t.ns } },
    rules: [{ operations: ['CREATE'], apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'] }],
    clientConfig: { url: `https://127.0.0.1:${hook.address().port}/`, caBundle: readFileSync(ca.cert).toString('base64') },
  };
  await t.quietly.post(MUTATING, { metadata: { name: t.ns }, webhooks: [webhook] });
  await t.eventually(
    'the webhook is called',
    async () => (await t.quietly.post(`${maps(t)}?dryRun=All`, configMap('probe'))).status === 400,
    60_000,
  );
  return seen;
}

export default {
  async 'an apply whose webhook picks a name that is taken is answered after one review'(t) {
    await t.quietly.post(maps(t), configMap('taken'));
    const seen = await mutateWith(t, [{ op: 'replace', path: '/metadata/name', value: 'taken' }]);
    const { status } = await t.quietly.patch(`${maps(t)}/wanted?fieldManager=crew&timeout=10s`, 'apply', configMap('wanted'));
    t.record('outcome', { timedOut: status === 504, reviewedOnce: seen.calls === 1 });
  },

  async 'the metadata of one object as v1beta1 protobuf'(t) {
    await t.quietly.post(maps(t), configMap('tide'));
    const accept = 'application/vnd.kubernetes.protobuf;as=PartialObjectMetadata;g=meta.k8s.io;v=v1beta1';
    await t.get(`${maps(t)}/tide`, { send: { accept }, ...accepted });
  },

  async 'a streamed list as a Table has its columns in the first event'(t) {
    for (const name of ['ebb', 'flood']) await t.quietly.post(maps(t), configMap(name));
    const query = 'watch=1&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true';
    const watch = await t.watch(`${maps(t)}?${query}`, { send: { accept: 'application/json;as=Table;g=meta.k8s.io;v=v1' } });
    for (const place of ['first', 'second', 'third']) {
      const { type, object } = await watch.next(20_000);
      t.record(`${place} event`, { type, hasColumns: object.columnDefinitions !== null });
    }
  },

  async 'an entry of managedFields with an overlong manager or subresource is refused'(t) {
    for (const [member, length] of [
      ['manager', 129],
      ['subresource', 257],
    ]) {
      await t.quietly.post(maps(t), configMap(member));
      const patch = [{ op: 'add', path: `/metadata/managedFields/0/${member}`, value: 'm'.repeat(length) }];
      await t.patch(`${maps(t)}/${member}`, 'json', patch, accepted);
    }
  },

  async 'the first instant of year 1 is the zero timestamp'(t) {
    const rule = "!optional.ofNonZeroValue(timestamp('0001-01-01T00:00:00Z')).hasValue()";
    const spec = { type: 'integer', default: 1, 'x-kubernetes-validations': [{ rule }] };
    await t.post(`${DEFINITIONS}?dryRun=All`, definition('zero.example.com', spec), accepted);
  },

  async 'a fieldPath may escape a control character'(t) {
    const rules = [{ rule: 'true', fieldPath: "['up\\tdown']" }];
    const spec = { type: 'object', properties: { 'up\tdown': { type: 'string' } }, 'x-kubernetes-validations': rules };
    await t.post(`${DEFINITIONS}?dryRun=All`, definition('escape.example.com', spec), accepted);
  },
};
