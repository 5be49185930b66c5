// The kubeconfig that --admission-control-config-file may name, whose users are named after the webhooks' hosts.
import { isAbsolute } from 'node:path';
import { ConfigurationError } from '../../../base/errors.ts';
import { needed, record, text, word } from '../../../config/shape.ts';
import type { Core } from '../../../rest/core.ts';
import type { CredentialsFor } from '../../webhooks/client.ts';
import { lenientPluginSettings } from '../settings.ts';
import { followManifests } from '../static-manifests.ts';

const FLAG = 'admission-control-config-file';

const settings = record({
  apiVersion: needed(word('apiserver.config.k8s.io/v1', 'apiserver.config.k8s.io/v1alpha1')),
  kind: needed(word('WebhookAdmissionConfiguration', 'WebhookAdmission')),
  kubeConfigFile: text,
  staticManifestsDir: text,
});

/** `a.b.svc:443`, `*.b.svc:443` and `*.svc:443`. */
function patternsFor(target: string): string[] {
  const labels = target.split('.');
  return labels.map((_, skipped) => (skipped === 0 ? target : `*.${labels.slice(skipped).join('.')}`));
}

/** Also puts the plugin's static manifests in force, which are of the resource `id`. */
export async function readCredentials(core: Core, plugin: string, id: string): Promise<CredentialsFor | undefined> {
  const given = await lenientPluginSettings(core, plugin, settings);
  if (given?.apiVersion.endsWith('v1alpha1') && core.features.has('alphaWebhookSettingsRemoved'))
    throw new ConfigurationError(
      `--${FLAG}: from 1.36, ${plugin} needs a WebhookAdmissionConfiguration of apiserver.config.k8s.io/v1`,
    );
  await followManifests(core, plugin, given?.staticManifestsDir, [id]);
  if (!given || (given.staticManifestsDir && !given.kubeConfigFile)) return undefined;
  const path = given.kubeConfigFile ?? '';
  if (!isAbsolute(path)) throw new ConfigurationError(`--${FLAG}: the kubeConfigFile of ${plugin} must be an absolute path`);
  const userNamed = (await import('../../../config/kubeconfig.ts')).readKubeconfigUsers(FLAG, path);
  return (target) => {
    const names = [...patternsFor(target), ...patternsFor(target.replace(/:443$/, '')), '*'];
    return names.map((name) => userNamed(name)).find(Boolean) ?? userNamed();
  };
}
