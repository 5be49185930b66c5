// The settings of single plugins, from --admission-control-config-file.

import { dirname, resolve } from 'node:path';
import { ConfigurationError } from '../../base/errors.ts';
import { isObject, type Json } from '../../base/json.ts';
import { silentLogger } from '../../base/log/logger.ts';
import { fileError } from '../../config/files.ts';
import { anything, listOf, needed, type OnUnknown, record, type Shape, text, warnOfUnknown, word } from '../../config/shape.ts';
import type { Core } from '../../rest/core.ts';

const FLAG = 'admission-control-config-file';

const admissionConfiguration = record({
  apiVersion: needed(word('apiserver.config.k8s.io/v1', 'apiserver.k8s.io/v1alpha1')),
  kind: needed(word('AdmissionConfiguration')),
  plugins: listOf(record({ name: needed(text), path: text, configuration: anything })),
});

/** Before there was an AdmissionConfiguration, the file held these plugins' settings itself. */
const BARE_SETTINGS = { imagePolicy: 'ImagePolicyWebhook', podNodeSelectorPluginConfig: 'PodNodeSelector' };

interface Entry {
  readonly name: string;
  readonly path?: string;
  readonly configuration?: Json;
}

const entries: Shape<Entry[] | undefined> = (file, path, onUnknown) => {
  const bare = Object.entries(BARE_SETTINGS).flatMap(([key, name]) =>
    isObject(file) && !file.kind && file[key] ? { name, configuration: { [key]: file[key] } } : [],
  );
  if (bare.length > 0) return bare;
  const versioned = admissionConfiguration(file, path, onUnknown);
  return versioned && (versioned.plugins ?? []);
};

async function readFile<T>(path: string, shape: Shape<T | undefined>, onUnknown?: OnUnknown): Promise<T> {
  return (await import('../../config/yaml-file.ts')).readYamlFile(FLAG, path, shape, onUnknown);
}

/** What becomes of an unknown field in the files that the real server has read strictly only since some release. */
export const leniencyOf = ({ features, log }: Pick<Core, 'features' | 'log'>): OnUnknown | undefined =>
  features.has('strictAdmissionFiles') ? undefined : warnOfUnknown(log, FLAG);

/** A misspelt name would leave its plugin, such as PodSecurity, on its lenient defaults without a word. */
export async function warnOfUnusedSettings({ flags, log, features }: Core, running: readonly string[]): Promise<void> {
  for (const { name } of flags[FLAG] ? await readFile(flags[FLAG], entries, leniencyOf({ features, log })) : []) {
    if (!running.includes(name)) log.warn(`--${FLAG} has settings for a plugin that does not run`, { plugin: name });
  }
}

/** What the file gives for a plugin, in place or in a file of its own. Throws a ConfigurationError. */
export async function pluginSettings<T>(
  { flags, features }: Core,
  name: string,
  shape: Shape<T | undefined>,
  onUnknown?: OnUnknown,
): Promise<T | undefined> {
  const file = flags[FLAG];
  const entry = file
    ? (await readFile(file, entries, leniencyOf({ features, log: silentLogger }))).find((plugin) => plugin.name === name)
    : undefined;
  if (entry?.path && !entry.configuration) return readFile(resolve(dirname(file), entry.path), shape, onUnknown);
  try {
    return shape(entry?.configuration, name, onUnknown);
  } catch (error) {
    throw fileError(FLAG, file, error);
  }
}

/** The same, for a plugin in whose settings the real server lets unknown fields pass. */
export const lenientPluginSettings = <T>(core: Core, name: string, shape: Shape<T | undefined>): Promise<T | undefined> =>
  pluginSettings(core, name, shape, warnOfUnknown(core.log, FLAG));

export const missingSettings = (name: string, what: string): ConfigurationError =>
  new ConfigurationError(`--${FLAG} must give the plugin ${name} its settings, with ${what}`);
