// Webhooks and policies that come from files, by a plugin's `staticManifestsDir`. They are in force from the first request,
// cannot be changed through the API, and so may guard the admission resources themselves.
import { ConfigurationError } from '../../base/errors.ts';
import { needed, record, text, word } from '../../config/shape.ts';
import type { ApiObject } from '../../model/object.ts';
import type { Core } from '../../rest/core.ts';
import { pluginSettings } from './settings.ts';

/** By resource id. A list is replaced whole when its files change, and is never edited. */
export const staticManifests = (): Map<string, readonly ApiObject[]> => new Map();

/** `ids` are the resources that the plugin takes from its folder. Throws a ConfigurationError. */
export async function followManifests(core: Core, plugin: string, folder: string | undefined, ids: string[]): Promise<void> {
  if (!folder) return;
  if (!core.features.has('ManifestBasedAdmissionControlConfig')) {
    const why = 'needs the feature gate ManifestBasedAdmissionControlConfig, which is on from 1.37';
    throw new ConfigurationError(`--admission-control-config-file: the staticManifestsDir of ${plugin} ${why}`);
  }
  await (await import('./static-files.ts')).followFolder(core, folder, ids, core.use(staticManifests));
}

export async function followPolicyManifests(core: Core, plugin: string, ids: string[]): Promise<void> {
  const settings = record({
    apiVersion: needed(word('apiserver.config.k8s.io/v1')),
    kind: needed(word(`${plugin}Configuration`)),
    staticManifestsDir: text,
  });
  await followManifests(core, plugin, (await pluginSettings(core, plugin, settings))?.staticManifestsDir, ids);
}
