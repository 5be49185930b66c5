// Reads a folder of static admission manifests, and reads it again when it changes. Loaded only when one is configured.
import { readdirSync, statSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import type { Caller } from '../../base/caller.ts';
import { invalid, messageOf } from '../../base/errors.ts';
import { isEqual, isObject, type Json } from '../../base/json.ts';
import type { Problem } from '../../base/problems.ts';
import { FileChanges } from '../../config/file-changes.ts';
import { fileError, readTextFile } from '../../config/files.ts';
import { parseYamlDocuments } from '../../model/codec/yaml.ts';
import type { ApiObject } from '../../model/object.ts';
import type { MutatingWebhook, ParamKind, ParamRef } from '../../model/schema/types/admissionregistration-v1.ts';
import { Field } from '../../model/validation/field.ts';
import { dnsSubdomain } from '../../model/validation/names.ts';
import type { Core } from '../../rest/core.ts';
import type { Resource } from '../../rest/resource.ts';
import { bodyTypeOf, decodeValue } from '../../rest/write/job.ts';
import { API_VERSION } from './kinds/matching.ts';
import { STATIC_SUFFIX } from './kinds/names.ts';

const FLAG = 'admission-control-config-file';

type Manifest = ApiObject & {
  spec?: { paramKind?: ParamKind; paramRef?: ParamRef; policyName?: string };
  webhooks?: MutatingWebhook[];
};
type Files = readonly (readonly [path: string, text: string])[];

function readFiles(folder: string): Files {
  let paths: string[];
  try {
    if (!isAbsolute(folder)) throw new Error('staticManifestsDir must be an absolute path');
    const names = readdirSync(folder).filter((name) => /\.(ya?ml|json)$/i.test(name));
    paths = names.map((name) => join(folder, name)).filter((path) => !statSync(path).isDirectory());
  } catch (error) {
    throw fileError(FLAG, folder, error);
  }
  return paths.sort().map((path) => [path, readTextFile(FLAG, path)]);
}

function itemsOf(document: Json): Json[] {
  const isList = isObject(document) && String(document.kind).endsWith('List') && Array.isArray(document.items);
  if (!isList) return [document];
  const type = { apiVersion: document.apiVersion, kind: String(document.kind).slice(0, -'List'.length) };
  return (document.items as Json[]).map((item) => (isObject(item) ? { ...type, ...item } : item));
}

/** It must work before the store is read, so it may not depend on any object there. */
async function checkManifest(core: Core, resource: Resource, manifest: Manifest): Promise<void> {
  const problems: Problem[] = [];
  const field = new Field(manifest, { object: manifest, old: undefined, features: core.features, problems });
  const name = field.at('metadata').at('name');
  if (name.value?.endsWith(STATIC_SUFFIX)) name.check(dnsSubdomain);
  else name.invalid(`must end in ${STATIC_SUFFIX}`);
  const references = [
    field.at('spec').at('paramKind'),
    field.at('spec').at('paramRef'),
    ...field
      .at('webhooks')
      .items()
      .map((webhook) => webhook.at('clientConfig').at('service')),
  ];
  for (const reference of references)
    if (reference.value) reference.forbidden('a static manifest cannot refer to a stored object');
  // Only the check of parameters asks who the caller is, and those were just refused.
  const write = { core, caller: {} as Caller, namespace: '', name: '', isDryRun: true, old: undefined };
  if (problems.length === 0) await resource.kind.validate?.(field, write);
  if (problems.length > 0) throw invalid({ group: resource.group, kind: resource.kind.kind }, name.value ?? '', problems);
}

/** One list for each of `ids`. Where there are two, they are policies and their bindings. */
async function parseFiles(core: Core, files: Files, ids: readonly string[]): Promise<Manifest[][]> {
  const resources = ids.map((id) => core.catalog.byId(id));
  const lists = ids.map((): Manifest[] => []);
  const pathOf = new Map<Manifest, string>();
  const named = (list: Manifest[] = [], name?: string): boolean => list.some(({ metadata }) => metadata.name === name);

  async function add(item: Json, path: string): Promise<void> {
    const { apiVersion, kind } = isObject(item) ? item : { apiVersion: '', kind: '' };
    const position = resources.findIndex((resource) => apiVersion === API_VERSION && resource?.kind.kind === kind);
    const resource = resources[position];
    if (!resource) throw new Error(`this folder may hold only ${ids.join(' and ')}, in ${API_VERSION}`);
    const manifest: Manifest = decodeValue(bodyTypeOf(resource), item, (problem) => {
      throw new Error(problem);
    });
    await checkManifest(core, resource, manifest);
    if (named(lists[position], manifest.metadata.name)) throw new Error(`another ${kind} is named ${manifest.metadata.name}`);
    lists[position]?.push(manifest);
    pathOf.set(manifest, path);
  }

  for (const [path, text] of files) {
    try {
      for (const item of parseYamlDocuments(text).flatMap(itemsOf)) await add(item, path);
    } catch (error) {
      throw fileError(FLAG, path, error);
    }
  }
  const stray = lists[1]?.find(({ spec }) => !named(lists[0], spec?.policyName));
  if (stray) throw fileError(FLAG, pathOf.get(stray) ?? '', new Error(`this folder has no policy ${stray.spec?.policyName}`));
  return lists;
}

/** Throws a ConfigurationError for what it finds at first. A later fault is logged, and changes nothing. */
export async function followFolder(
  core: Core,
  folder: string,
  ids: readonly string[],
  manifests: Map<string, readonly ApiObject[]>,
): Promise<void> {
  let seen: Files | undefined;
  let lastFault = '';

  async function load(): Promise<void> {
    const files = readFiles(folder);
    if (isEqual(files, seen)) return;
    seen = files;
    const lists = await parseFiles(core, files, ids);
    if (seen !== files) return;
    for (const [position, id] of ids.entries()) manifests.set(id, lists[position] ?? []);
    lastFault = '';
    core.log.info('Loaded static admission manifests', { folder, count: lists.flat().length });
  }

  function report(error: unknown): void {
    const err = messageOf(error);
    if (err !== lastFault) core.log.error('Changed files cannot be used; the old contents stay in force', { err });
    lastFault = err;
  }

  await load();
  const changes = new FileChanges([folder], core.clock, () => load().catch(report));
  core.onStop(() => changes.stop());
}
