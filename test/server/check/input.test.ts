import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Files } from '../../../src/server/check/input/files.ts';
import { checkFiles, findingsOf, folderWith, object, placesOf } from './support.ts';

const BAD_LABEL = 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  labels:\n    tier: no way\n';
const utf16 = (text: string): Buffer => Buffer.from(`\ufeff${text}`, 'utf16le');

test.each([
  ['as it is', BAD_LABEL],
  ['with CRLF', BAD_LABEL.replaceAll('\n', '\r\n')],
  ['with CR', BAD_LABEL.replaceAll('\n', '\r')],
  ['with a byte-order mark', `\ufeff${BAD_LABEL}`],
  ['in UTF-16', utf16(BAD_LABEL.replaceAll('\n', '\r\n'))],
  ['in big-endian UTF-16', utf16(BAD_LABEL).swap16()],
  ['without its last line break', BAD_LABEL.trimEnd()],
  ['with an end marker and empty documents', `${BAD_LABEL}...\n---\n# nothing\n---\n`],
])('a file %s has its problem in the same place', async (_, content) => {
  expect(await placesOf(content)).toEqual(['6:5 metadata.labels']);
});

test('a file that is not UTF-8 is refused at its first bad byte', async () => {
  const [finding] = await findingsOf(Buffer.from(`${BAD_LABEL}# café\n`, 'latin1'));
  expect(finding).toMatchObject({ severity: 'error', line: 7, column: 6, message: expect.stringContaining('not UTF-8') });
});

test('a syntax error hides neither the other documents nor the other files', async () => {
  const files = {
    'a.yaml': `${BAD_LABEL}---\na:\n\tb: c\n---\nx: [1,\n---\nx: "y\n---\n${BAD_LABEL.replace(': a', ': b')}`,
    'b.json': '{"a": 1 "b": 2}',
  };
  const { findings } = await checkFiles(files, { paths: ['.'] });
  expect(findings.map(({ file, line, column, message }) => `${file}:${line}:${column} ${message.split(':')[0]}`)).toEqual([
    'a.yaml:6:5 Invalid value',
    'a.yaml:9:1 syntax error',
    'a.yaml:11:1 syntax error',
    'a.yaml:13:4 syntax error',
    'a.yaml:20:5 Invalid value',
    'b.json:1:12 syntax error',
  ]);
});

test('JSON has places too, in a List, in an array, and in values that follow each other', async () => {
  const bad = (name: string) => object('ConfigMap', name, { data: { 'a/\u{1f600}': '\\' } });
  const list = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [object('ConfigMap', 'good'), bad('a')] }, null, '\t');
  const text = `${list.replace('a/\u{1f600}', 'a\\/\\ud83d\\ude00')}\n${JSON.stringify([bad('b')])} ${JSON.stringify(bad('c'))}`;
  expect((await placesOf(text)).map((place) => place.split(' ')[0])).toEqual(['19:5', '24:72', '24:157']);
});

test("the items of a typed list take the list's type", async () => {
  const findings = await findingsOf('apiVersion: v1\nkind: ConfigMapList\nitems:\n- metadata: {name: A}\n');
  expect(findings).toMatchObject([{ line: 4, column: 14, object: { kind: 'ConfigMap' }, field: 'metadata.name' }]);
});

test.each([
  ['name: {{ .Values.name }}\n', 'render it first'],
  ['// mine\n{\n  "kind": "Pod"\n}', 'remove its // or /* comments'],
  ['```yaml\nkind: Pod\n```', 'Markdown'],
])('the syntax error in %j says where it comes from', async (text, hint) => {
  expect(await findingsOf(text)).toMatchObject([{ message: expect.stringContaining(hint) }]);
});

test('a document that is no object is an error', async () => {
  expect(await placesOf('just text\n---\nkind: Pod\n---\napiVersion: v1\nkind: List\nitems: 3\n')).toEqual([
    '1:1',
    '3:1 apiVersion',
    '7:1 items',
  ]);
});

test('a repeated key is an error at its second place, in YAML and in JSON', async () => {
  const yaml = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  x: one\n  x: two\n';
  const json = '{"apiVersion": "v1", "kind": "ConfigMap",\n"metadata": {"name": "b"},\n"metadata": {"name": "c"}}';
  expect(await findingsOf(`${yaml}---\n${json}`)).toMatchObject([
    { severity: 'error', line: 6, column: 3, field: 'data.x', message: 'duplicate key: line 5 has it too' },
    { severity: 'error', line: 10, column: 1, field: 'metadata', object: { name: 'c' } },
  ]);
});

test('what an alias or a merge brings in is reported where it is written, and may be overridden', async () => {
  const text = `apiVersion: v1
kind: Pod
metadata: {name: a}
spec:
  containers:
    - &base
      name: one
      image: app
      ports: &ports
        - containerPort: 0x11111
    - <<: *base
      name: two
    - {name: three, image: app, ports: *ports}
`;
  expect(await placesOf(text)).toEqual([0, 1, 2].map((at) => `10:11 spec.containers[${at}].ports[0].containerPort`));
});

test('a folder is read with the folders in it, without what is hidden or no manifest', async () => {
  const broken = '{{ end }}: [';
  const { findings, objects } = await checkFiles(
    {
      'deep/er/a.YML': BAD_LABEL,
      'kustomization.yaml': 'resources: []',
      'values.yaml': 'image: a',
      'chart/Chart.yaml': 'apiVersion: v2',
      'chart/templates/sub/a.yaml': broken,
      '.git/a.yaml': broken,
      'node_modules/a.json': broken,
      'notes.txt': broken,
    },
    { paths: ['.', 'deep/er/a.YML'] },
  );
  expect(objects).toBe(1);
  expect(findings.map(({ severity, file }) => `${severity} ${file}`)).toEqual([
    'skipped chart/Chart.yaml',
    'error deep/er/a.YML',
    'skipped kustomization.yaml',
    'skipped values.yaml',
  ]);
});

test('in a folder, a stray document among manifests and a misspelt manifest are not passed over', async () => {
  const files = { 'a.yaml': [object('ConfigMap', 'a'), { data: {} }], 'b.yaml': 'apiversion: v1\nKind: Pod', 'Chart.yaml': '' };
  const { findings } = await checkFiles(files, { paths: ['.'] });
  expect(findings.map(({ severity, file, field }) => `${severity} ${file} ${field}`)).toEqual([
    'skipped Chart.yaml undefined',
    ...['a.yaml apiVersion', 'a.yaml kind', 'b.yaml apiVersion', 'b.yaml kind'].map((place) => `error ${place}`),
  ]);
});

test('a link back to a folder is followed once', async () => {
  const folder = folderWith({ 'a.yaml': BAD_LABEL });
  symlinkSync(folder, join(folder, 'loop'));
  expect(await new Files().read([folder], false)).toHaveLength(1);
});

test('a named file must hold manifests, unless other files are to be skipped', async () => {
  expect(await placesOf('on: push\n')).toEqual(['1:1 apiVersion', '1:1 kind']);
  expect(await findingsOf('on: push\n', { skipsOtherFiles: true })).toMatchObject([{ severity: 'skipped' }]);
});

test("a finding names the template that Helm's comment does", async () => {
  const findings = await findingsOf(`---\n# Source: shop/templates/map.yaml\n${BAD_LABEL}`);
  expect(findings).toMatchObject([{ line: 8, source: 'shop/templates/map.yaml' }]);
});
