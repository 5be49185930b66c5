import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type { Report } from '../../../src/server/check/finding.ts';
import { check, type Request } from '../../../src/server/check/index.ts';
import { scratchFolder } from '../../support/files.ts';

type Content = string | Buffer | object[];

/** Objects become documents of one line each, so that the one at index `n` is on line `2n + 1`. */
const textOf = (content: Content): string | Buffer =>
  Array.isArray(content) ? content.map((object) => JSON.stringify(object)).join('\n---\n') : content;

export function folderWith(files: Record<string, Content>): string {
  const folder = scratchFolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), textOf(content));
  }
  return folder;
}

/** Paths, in the request and in the report, are relative to a folder that holds the files. */
export async function checkFiles(files: Record<string, Content>, given: Partial<Request> = {}): Promise<Report> {
  const folder = folderWith(files);
  const within = (paths: readonly string[] = []): string[] => paths.map((path) => join(folder, path));
  const usual = { releases: [34], namespace: 'default', skipsOtherFiles: false, skipsUnknownKinds: false, flags: {} };
  const paths = within(given.paths ?? Object.keys(files).slice(0, 1));
  const report = await check({ ...usual, ...given, paths, crds: within(given.crds), with: within(given.with) });
  const findings = report.findings.map((finding) => ({
    ...finding,
    file: relative(folder, finding.file),
    message: finding.message.replaceAll(`${folder}/`, ''),
  }));
  return { ...report, findings };
}

export const findingsOf = async (content: Content, given?: Partial<Request>): Promise<Report['findings']> =>
  (await checkFiles({ 'a.yaml': content }, given)).findings;

/** Each finding as `line:column field`. */
export const placesOf = async (content: Content): Promise<string[]> =>
  (await findingsOf(content)).map(({ line, column, field }) => `${line}:${column} ${field ?? ''}`.trim());

/** Each finding as `severity name field: message`. */
export const sentencesIn = (findings: Report['findings']): string[] =>
  findings.map(({ severity, object, field, message }) => `${severity} ${object?.name} ${field ?? '-'}: ${message}`);

export const object = (kind: string, name: string, rest: object = {}, metadata: object = {}) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name, ...metadata },
  ...rest,
});

export const pod = (name: string, spec: object = {}, metadata: object = {}) =>
  object('Pod', name, { spec: { containers: [{ name: 'app', image: 'app' }], ...spec } }, metadata);

const ADMISSION = 'admissionregistration.k8s.io/v1';
export const rulesFor = (...resources: string[]) => [{ apiGroups: ['*'], apiVersions: ['*'], operations: ['CREATE'], resources }];

export const policy = (name: string, resources: string[], spec: object, binding: object = {}) => [
  object('ValidatingAdmissionPolicy', name, {
    apiVersion: ADMISSION,
    spec: { matchConstraints: { resourceRules: rulesFor(...resources) }, ...spec },
  }),
  object('ValidatingAdmissionPolicyBinding', name, {
    apiVersion: ADMISSION,
    spec: { policyName: name, validationActions: ['Deny'], ...binding },
  }),
];

const WIDGET_SPEC = {
  type: 'object',
  required: ['size'],
  properties: { size: { type: 'integer', maximum: 10 }, least: { type: 'integer', default: 1 }, colour: { type: 'string' } },
  'x-kubernetes-validations': [{ rule: 'self.size >= self.least', message: 'too small', fieldPath: '.size' }],
};

export const version = (name: string, more: object = {}) => ({
  name,
  served: true,
  storage: name === 'v1',
  schema: { openAPIV3Schema: { type: 'object', properties: { spec: WIDGET_SPEC } } },
  ...more,
});

export const widgets = (spec: object = {}) =>
  object('CustomResourceDefinition', 'widgets.example.com', {
    apiVersion: 'apiextensions.k8s.io/v1',
    spec: {
      group: 'example.com',
      scope: 'Namespaced',
      names: { plural: 'widgets', kind: 'Widget' },
      versions: [version('v1')],
      ...spec,
    },
  });

export const widget = (name: string, spec: object, apiVersion = 'example.com/v1') => object('Widget', name, { apiVersion, spec });
