// The settings of single plugins, from --admission-control-config-file.
import { dirname, resolve } from 'node:path';
import { fileError } from '../config/files.ts';
import { anything, listOf, needed, readYamlFile, record, type Shape, text, word } from '../config/shape.ts';
import type { Core } from '../server/core.ts';

const FLAG = 'admission-control-config-file';

const admissionConfiguration = record({
  apiVersion: needed(word('apiserver.config.k8s.io/v1', 'apiserver.k8s.io/v1alpha1')),
  kind: needed(word('AdmissionConfiguration')),
  plugins: listOf(record({ name: needed(text), path: text, configuration: anything })),
});

/** A misspelt name would leave its plugin, such as PodSecurity, on its lenient defaults without a word. */
export function warnOfUnusedSettings({ flags, log }: Core, running: readonly string[]): void {
  const entries = flags[FLAG] ? readYamlFile(FLAG, flags[FLAG], admissionConfiguration).plugins : undefined;
  for (const { name } of entries ?? []) {
    if (!running.includes(name)) log.warn(`--${FLAG} has settings for a plugin that does not run`, { plugin: name });
  }
}

/** What the file gives for a plugin, in place or in a file of its own. Throws a ConfigurationError. */
export function pluginSettings<T>({ flags }: Core, name: string, shape: Shape<T | undefined>): T | undefined {
  const file = flags[FLAG];
  const entry = file
    ? readYamlFile(FLAG, file, admissionConfiguration).plugins?.find((plugin) => plugin.name === name)
    : undefined;
  if (entry?.path && !entry.configuration) return readYamlFile(FLAG, resolve(dirname(file), entry.path), shape);
  try {
    return shape(entry?.configuration, name);
  } catch (error) {
    throw fileError(FLAG, file, error);
  }
}
