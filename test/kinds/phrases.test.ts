// The fragments that programs match on, spelled out here so that a change to one of them fails.
import { expect, test } from 'vitest';
import { useServer } from '../support/server.ts';

const api = useServer();
const container = { name: 'c', image: 'x' };
const template = { metadata: { labels: { a: 'b' } }, spec: { containers: [container] } };
const workload = { selector: { matchLabels: { a: 'b' } }, template };
const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '2Gi' } } };
const role = (name) => ({ roleRef: { kind: 'Role', name } });
const cron = (more) => ({
  spec: {
    schedule: '@daily',
    jobTemplate: { spec: { template: { spec: { ...template.spec, restartPolicy: 'Never' } } } },
    ...more,
  },
});
const pod = (more) => ({ spec: { containers: [{ ...container, ...more }] } });

async function collectionOf(resource) {
  const [plural, group] = resource.split(' ');
  const root = group ? `/apis/${group}/v1` : '/api/v1';
  return plural === 'storageclasses' ? `${root}/${plural}` : `${root}/namespaces/${await api.namespace()}/${plural}`;
}

const said = ({ body }) => body.details?.causes?.map(({ message }) => message).join('\n') ?? body.message;

test.each([
  [
    'configmaps',
    { metadata: { name: 'A' } },
    'a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters',
  ],
  ['configmaps', { metadata: { name: 'a'.repeat(254) } }, /: must be no more than 253 characters$/],
  ['configmaps', { metadata: { name: 'a/b' } }, "may not contain '/'"],
  ['configmaps', { metadata: { name: 'a', labels: { '': 'a' } } }, 'name part must be non-empty'],
  ['configmaps', { metadata: { name: 'a', labels: { 'A/b': 'a' } } }, 'prefix part a lowercase RFC 1123 subdomain'],
  ['configmaps', { metadata: { name: 'a', labels: { a: '-' } } }, 'a valid label must be an empty string or consist of'],
  ['configmaps', { data: { 'a b': '' } }, 'a valid config key must consist of alphanumeric characters'],
  ['configmaps', { data: { a: true } }, 'json: cannot unmarshal bool into Go struct field'],
  ['services', { metadata: { name: '1' }, spec: { ports: [{ port: 1 }] } }, 'a DNS-1035 label must consist of'],
  ['services', { spec: { ports: [{ port: 1, targetPort: '1' }] } }, 'must contain at least one letter'],
  [
    'services',
    { spec: { type: 'NodePort', ports: [{ port: 1, nodePort: 1 }] } },
    /port is not in the valid range.*ports is 30000-32767$/,
  ],
  ['services', { spec: { clusterIP: '192.0.2.1', ports: [{ port: 1 }] } }, 'network does not match'],
  ['services', { spec: { externalIPs: ['a'], ports: [{ port: 1 }] } }, 'must be a valid IP address'],
  ['pods', pod({ name: 'a.b' }), 'must not contain dots'],
  ['pods', pod({ name: 'A' }), 'a lowercase RFC 1123 label must consist of'],
  ['pods', pod({ resources: { limits: { cpu: 'a' } } }), 'quantities must match the regular expression'],
  ['pods', pod({ resources: { limits: { cpu: 1 }, requests: { cpu: 2 } } }), 'must be less than or equal to cpu limit'],
  ['persistentvolumeclaims', { spec: { ...claim, accessModes: [] } }, 'at least 1 access mode is required'],
  ['resourcequotas', { spec: { scopes: ['BestEffort', 'NotBestEffort'] } }, 'conflicting scopes'],
  ['deployments apps', { spec: { template, selector: {} } }, 'empty selector is invalid for deployment'],
  ['cronjobs batch', cron({ schedule: '70 * * * *' }), 'end of range (70) above maximum (59): 70'],
  ['cronjobs batch', cron({ schedule: 'TZ=UTC @daily' }), 'cannot use TZ or CRON_TZ in schedule'],
  ['cronjobs batch', cron({ timeZone: 'Mars' }), 'unknown time zone Mars'],
])('a new one of %s is refused with its phrase (%#)', async (resource, object, phrase) => {
  expect(said(await api.post(await collectionOf(resource), { metadata: { name: 'a' }, ...object }))).toMatch(phrase);
});

test.each([
  ['secrets', {}, { type: 'a' }, /: field is immutable$/],
  ['secrets', {}, { metadata: { resourceVersion: '1' } }, 'the object has been modified; please apply your changes'],
  ['rolebindings rbac.authorization.k8s.io', role('a'), role('b'), /: cannot change roleRef$/],
  ['storageclasses storage.k8s.io', { provisioner: 'a' }, { provisioner: 'b' }, /: updates to provisioner are forbidden\.$/],
  [
    'statefulsets apps',
    { spec: workload },
    { spec: { serviceName: 'b' } },
    /^Forbidden: updates to statefulset spec for fields other than/,
  ],
  ['pods', pod(), { spec: { hostname: 'b' } }, 'pod updates may not change fields other than'],
  [
    'persistentvolumeclaims',
    { spec: claim },
    { spec: { accessModes: ['ReadOnlyMany'] } },
    'Forbidden: spec is immutable after creation',
  ],
])('a change to one of %s is refused with its phrase (%#)', async (resource, object, change, phrase) => {
  const collection = await collectionOf(resource);
  expect((await api.post(collection, { metadata: { name: 'a' }, ...object })).status).toBe(201);
  expect(said(await api.patch(`${collection}/a`, 'merge', change))).toMatch(phrase);
});

test('the verbs give their phrases', async () => {
  const collection = await collectionOf('configmaps');
  await api.post(collection, { metadata: { name: 'a' } });
  expect(said(await api.put(`${collection}/a`, { metadata: { name: 'a', uid: 'b' } }))).toMatch(
    'StorageError: invalid object, Code: 4',
  );
  const failedTest = await api.patch(`${collection}/a`, 'json', [{ op: 'test', path: '/kind', value: 'a' }]);
  expect(said(failedTest)).toMatch('the server rejected our request due to an error in our request');
  expect(said(await api.get(`${collection}?continue=a`))).toMatch('continue key is not valid');
  expect(said(await api.get(`${collection}?resourceVersionMatch=Exact`))).toMatch(
    'is forbidden unless resourceVersion is provided',
  );
});

test('a dry run with a wrong cluster IP ends by naming the range, which is how installers learn it', async () => {
  const service = { metadata: { name: 'a' }, spec: { clusterIP: '192.0.2.1', ports: [{ port: 1 }] } };
  const { body } = await api.post(`${await collectionOf('services')}?dryRun=All`, service);
  expect(body.message.split('The range of valid IPs is ')[1]).toBe('10.96.0.0/12');
});
