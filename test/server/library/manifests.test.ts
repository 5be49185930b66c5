import { mkdirSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { startServer } from '../../../src/server/index.ts';
import { useFolder } from '../../support/files.ts';
import { CONFIG_MAPS, configMap, serve, WIDGETS, widget, widgets } from './support.ts';

const files = useFolder();
const YAML = `# Two objects
apiVersion: v1
kind: ConfigMap
metadata:
  name: first
data:
  text: |
    één
    two
---
apiVersion: v1
kind: ConfigMap
metadata: {name: second}
`;
const AS_JSON = [configMap('first', { data: { text: 'één\ntwo\n' } }), configMap('second')];

function folder(name, contents) {
  mkdirSync(files.path(name));
  for (const [file, text] of Object.entries(contents)) files.write(`${name}/${file}`, text);
  return files.path(name);
}

test.each([
  ['as it is', YAML],
  ['with CRLF', YAML.replaceAll('\n', '\r\n')],
  ['with CR', YAML.replaceAll('\n', '\r')],
  ['with a byte-order mark', `\ufeff${YAML}`],
  ['with a byte-order mark in each document', `\ufeff${YAML.replace('---\n', '---\n\ufeff')}`],
  ['in UTF-16', Buffer.from(`\ufeff${YAML.replaceAll('\n', '\r\n')}`, 'utf16le')],
  ['with blank documents', `---\n\n---\n# nothing\n---\n${YAML.replace('---', '---\n---')}---\n\n`],
  [
    'as a JSON List',
    `\ufeff${JSON.stringify({ apiVersion: 'v1', kind: 'List', items: AS_JSON }, null, '\t').replaceAll('\n', '\r\n')}`,
  ],
  ['as a JSON array', JSON.stringify(AS_JSON)],
  ['as JSON objects one after another', AS_JSON.map((object) => JSON.stringify(object)).join('\n')],
])('a file %s gives the same objects', async (_, text) => {
  const { api } = await serve({ manifests: files.write('objects.yaml', text), controllers: false });
  const { items } = (await api.get(CONFIG_MAPS)).body;
  expect(items.map(({ metadata, data }) => [metadata.name, data])).toEqual([
    ['first', { text: 'één\ntwo\n' }],
    ['second', undefined],
  ]);
});

test.each([YAML, JSON.stringify(AS_JSON)])('a file in Windows-1252 is refused by name', async (text) => {
  const manifests = files.write('accents.yaml', Buffer.from(text, 'latin1'));
  await expect(startServer({ manifests })).rejects.toThrow(/accents\.yaml: .*Windows-1252/);
});

test('a folder is loaded in an order that works, whatever its files are called', async () => {
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'p', namespace: 'team' } };
  const hook = { name: 'down.example.com', sideEffects: 'None', admissionReviewVersions: ['v1'] };
  const rules = [{ apiGroups: ['*'], apiVersions: ['*'], operations: ['CREATE'], resources: ['*'] }];
  const path = folder('mixed', {
    '0.yaml': {
      ...{ apiVersion: 'admissionregistration.k8s.io/v1', kind: 'ValidatingWebhookConfiguration', metadata: { name: 'down' } },
      webhooks: [{ ...hook, rules, clientConfig: { service: { namespace: 'team', name: 'absent' } } }],
    },
    'a.json': { ...pod, spec: { serviceAccountName: 'robot', containers: [{ name: 'c', image: 'nginx' }] } },
    'b.yml': widget('w'),
    'c.YAML': { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'robot', namespace: 'team' } },
    'y.yaml': widgets(),
    'z.yaml': { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'team', namespace: 'stray', resourceVersion: '7' } },
    'empty.yaml': '',
    'kustomization.yaml': 'resources: [a.json]',
    '._b.yml': '\0',
    'README.md': 'Not read.',
  });
  const { api } = await serve({ manifests: pathToFileURL(path) });
  for (const made of ['/api/v1/namespaces/team/pods/p', `${WIDGETS}/w`]) expect((await api.get(made)).status).toBe(200);
});

test('crds takes only the definitions', async () => {
  const { api } = await serve({ crds: files.write('bundle.json', [widget('sample'), widgets()]) });
  expect((await api.get(WIDGETS)).body.items).toEqual([]);
});

test('an object that exists is changed, and one in another version than the stored one is taken', async () => {
  const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'default', labels: { team: 'a' } } };
  const spec = {
    scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' },
    maxReplicas: 3,
    targetCPUUtilizationPercentage: 60,
  };
  const scaler = { apiVersion: 'autoscaling/v1', kind: 'HorizontalPodAutoscaler', metadata: { name: 'web' }, spec };
  const { api } = await serve({ manifests: [namespace, scaler] });
  expect((await api.get('/api/v1/namespaces/default')).body.metadata.labels.team).toBe('a');
  const { body } = await api.get('/apis/autoscaling/v2/namespaces/default/horizontalpodautoscalers/web');
  expect(body.spec.metrics[0].resource.target.averageUtilization).toBe(60);
});

test.each([
  [configMap('Bad_Name'), /bad.yaml: ConfigMap "Bad_Name": .*metadata.name: Invalid value/],
  [configMap('typo', { datas: {} }), /bad.yaml: ConfigMap "typo": .*unknown field "datas"/],
  [configMap('typed', { data: { a: 1 } }), /bad.yaml: ConfigMap "typed": .*data/],
  [
    configMap('', { metadata: { name: 'a', namespace: 'absent' } }),
    /bad.yaml: ConfigMap "absent\/a": namespaces "absent" not found/,
  ],
  [widget('w'), /bad.yaml: Widget "w": no matches for kind "Widget" in version "example.com\/v1"; .* load its CRD too/],
  [{ ...configMap('old'), apiVersion: 'v2' }, /it is served in v1$/],
  [[widgets(), widgets('others')], /bad.yaml: CustomResourceDefinition "others.example.com": its names are not accepted/],
  ['# nothing\n', /bad.yaml: it holds no object/],
  ['kind: ConfigMap', /bad.yaml: a manifest needs an apiVersion and a kind/],
  ['a: 1\nb: [\n', /bad.yaml: .*line \d/],
])('a bad manifest rejects with the file, the object and the cause: %#', async (contents, message) => {
  await expect(startServer({ manifests: files.write('bad.yaml', contents) })).rejects.toThrow(message);
});

test('a source with nothing in it rejects', async () => {
  await expect(startServer({ manifests: 'absent.yaml' })).rejects.toThrow('absent.yaml: no such file or directory');
  await expect(startServer({ crds: folder('empty', {}) })).rejects.toThrow(/empty: the folder has no .yaml/);
  await expect(startServer({ crds: configMap('a') })).rejects.toThrow('options.crds[0]: it holds no CustomResourceDefinition');
});
