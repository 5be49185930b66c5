// The settings of single plugins, from --admission-control-config-file.
import { dirname, resolve } from 'node:path';
import { fileError } from '../../config/files.ts';
import { anything, listOf, needed, record, type Shape, text, word } from '../../config/shape.ts';
import type { Core } from '../../rest/core.ts';

const FLAG = 'admission-control-config-file';

const admissionConfiguration = record({
  apiVersion: needed(word('apiserver.config.k8s.io/v1', 'apiserver.k8s.io/v1alpha1')),
  kind: needed(word('AdmissionConfiguration')),
  plugins: listOf(record({ name: needed(text), path: text, configuration: anything })),
});

async function readFile<T>(path: string, shape: Shape<T | undefined>): Promise<T> {
  return (await import('../../config/yaml-file.ts')).readYamlFile(FLAG, path, shape);
}

/** A misspelt name would leave its plugin, such as PodSecurity, on its lenient defaults without a word. */
export async function warnOfUnusedSettings({ flags, log }: Core, running: readonly string[]): Promise<void> {
  const entries = flags[FLAG] ? (await readFile(flags[FLAG], admissionConfiguration)).plugins : undefined;
  for (const { name } of entries ?? []) {
    if (!running.includes(name)) log.warn(`--${FLAG} has settings for a plugin that does not run`, { plugin: name });
  }
}

/** What the file gives for a plugin, in place or in a file of its own. Throws a ConfigurationError. */
export async function pluginSettings<T>({ flags }: Core, name: string, shape: Shape<T | undefined>): Promise<T | undefined> {
  const file = flags[FLAG];
  const entry = file ? (await readFile(file, admissionConfiguration)).plugins?.find((plugin) => plugin.name === name) : undefined;
  if (entry?.path && !entry.configuration) return readFile(resolve(dirname(file), entry.path), shape);
  try {
    return shape(entry?.configuration, name);
  } catch (error) {
    throw fileError(FLAG, file, error);
  }
}
