import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { parseYaml } from '../../../src/model/codec/yaml.ts';
import { folderWith, object, pod } from './support.ts';

const COMMAND = resolve('dist/pinnace.js');
const BAD = 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndta: {}\n';
const FILES = { 'good.yaml': [pod('a')], 'bad.yaml': BAD, 'old.yaml': [object('Endpoints', 'a')], 'ci.yaml': 'on: push' };

function run(args: string[], input = '', files: Parameters<typeof folderWith>[0] = FILES) {
  const options = { cwd: folderWith(files), input, encoding: 'utf8' } as const;
  const { status, stdout, stderr } = spawnSync(process.execPath, [COMMAND, 'check', ...args], options);
  return { status, stdout, stderr };
}

test('it exits with 0 for sound manifests, and 1 with a line for each problem', () => {
  expect(run(['good.yaml'])).toEqual({ status: 0, stdout: 'Kubernetes 1.36: 0 errors, 0 warnings in 1 object\n', stderr: '' });
  expect(run(['good.yaml', 'bad.yaml'])).toMatchObject({
    status: 1,
    stdout:
      'bad.yaml:5:1: error: ConfigMap a: dta: unknown field; did you mean "data"?\nKubernetes 1.36: 1 error, 0 warnings in 2 objects\n',
  });
});

test('it reads standard input when no file is named, and for -', () => {
  expect(run([], BAD)).toMatchObject({ status: 1, stdout: expect.stringMatching(/^<stdin>:5:1: error/) });
  expect(run(['good.yaml', '-'], BAD).stdout).toContain('1 error, 0 warnings in 2 objects');
});

test('a finding of some releases names them, and a warning fails only on request', () => {
  const { status, stdout } = run(['old.yaml', '--release', 'v1.34.2,1.32-1.33']);
  expect(status).toBe(0);
  expect(stdout.split('\n')).toEqual([
    expect.stringMatching(/^old.yaml:1:2: warning: Endpoints a: apiVersion: .* deprecated .* \[1.33, 1.34\]$/),
    'Kubernetes 1.32: 0 errors, 0 warnings in 1 object',
    'Kubernetes 1.33: 0 errors, 1 warning in 1 object',
    'Kubernetes 1.34: 0 errors, 1 warning in 1 object',
    '',
  ]);
  expect(run(['old.yaml', '--warnings-as-errors']).status).toBe(1);
});

test.each([
  [['missing.yaml'], 'missing.yaml: no such file or directory'],
  [[], 'found no objects'],
  [['good.yaml', '--relase=1.30'], 'unknown flag'],
  [['good.yaml', '--release=1.12'], 'from 1.28 to 1.37'],
  [['good.yaml', '-o', 'xml'], 'text, json, github'],
  [['good.yaml', '-n', 'A B'], '--namespace'],
  [['good.yaml', '--feature-gates=Nope=true'], 'unrecognized feature gate'],
  [['good.yaml', '--service-cluster-ip-range=x'], 'service-cluster-ip-range'],
])('%j is a wrong call', (args, message) => {
  expect(run(args)).toEqual({ status: 2, stdout: '', stderr: expect.stringContaining(message) });
});

test('JSON has the counts and each finding', () => {
  const { status, stdout } = run(['bad.yaml', '-o', 'json', '--release=all']);
  const releases = Array.from({ length: 10 }, (_, at) => `1.${28 + at}`);
  const place = {
    file: 'bad.yaml',
    line: 5,
    column: 1,
    object: { apiVersion: 'v1', kind: 'ConfigMap', name: 'a' },
    field: 'dta',
  };
  const finding = { severity: 'error', ...place, message: 'unknown field; did you mean "data"?', releases };
  expect(status).toBe(1);
  expect(JSON.parse(stdout)).toEqual({ releases, files: 1, objects: 1, errors: 1, warnings: 0, skipped: 0, findings: [finding] });
});

test("a file's text can neither command a terminal nor forge a line or an annotation", () => {
  const key = '5%\n::error::\u001b[2J\u009b\u202e##[error]';
  const files = { '::a,b.yaml': [object('ConfigMap', 'a', { [key]: 1 })] };
  const output = (format: string): string => run(['::a,b.yaml', '-o', format], '', files).stdout;
  const shown = '::error::\\u001b[2J\\u009b\\u202e##\\u005berror]: unknown field';
  expect(output('text').split('\n')[0]).toBe(`\\u003a:a,b.yaml:1:63: error: ConfigMap a: 5%\\n${shown}`);
  expect(output('github').split('\n')[0]).toBe(
    `::error file=%3A%3Aa%2Cb.yaml,line=1,col=63,title=pinnace check::ConfigMap a: 5%25%0A${shown}`,
  );
  expect(output('json')).toMatch(/^[\n -~]*$/);
  expect(JSON.parse(output('json')).findings[0].field).toBe(key);
});

test('an annotation of piped text names no file', () => {
  expect(run(['-o', 'github'], BAD).stdout).toMatch(/^::error title=pinnace check::<stdin>:5:1: ConfigMap a: dta/);
});

test("the pre-commit hook's command passes over other YAML, and fails for a bad manifest", () => {
  const hooks = parseYaml(readFileSync('.pre-commit-hooks.yaml')) as { entry: string }[];
  const args = hooks[0]?.entry.split(' ').slice(2) ?? [];
  expect(hooks.map(({ entry }) => entry)).toEqual(hooks.map(() => ['pinnace', 'check', ...args].join(' ')));
  expect(run([...args, 'ci.yaml']).status).toBe(0);
  expect(run([...args, 'ci.yaml', 'bad.yaml']).status).toBe(1);
});

test('its help is short', () => {
  const { status, stdout } = run(['--help']);
  expect([status, stdout.split('\n').length < 25, stdout.includes('--release')]).toEqual([0, true, true]);
});
