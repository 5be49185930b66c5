// Configuration files, and second servers, for the cases in this folder.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from '../../../harness/client.mjs';
import { start } from '../../../harness/servers.mjs';
import { given, pod, within } from '../kinds/_objects.mjs';

export function file(dir, name, content) {
  writeFileSync(join(dir, name), typeof content === 'string' ? content : JSON.stringify(content));
  return join(dir, name);
}

/** The flags that turn on `plugins`, given as `{name: its entry in the admission configuration, or null}`. */
export function admission(dir, plugins) {
  const entries = Object.entries(plugins).flatMap(([name, entry]) => (entry ? { name, ...entry } : []));
  return {
    'enable-admission-plugins': ['NodeRestriction', ...Object.keys(plugins)].join(),
    'admission-control-config-file':
      entries.length > 0
        ? file(dir, 'admission.json', {
            apiVersion: 'apiserver.config.k8s.io/v1',
            kind: 'AdmissionConfiguration',
            plugins: entries,
          })
        : undefined,
  };
}

/** For `prepare`: runs `cleanup` when the scenario's server has stopped. */
export function atStop(t, cleanup) {
  const stopOwn = t.server.stop;
  t.server.stop = () => stopOwn().then(() => cleanup());
}

/** For `prepare`: starts a second server on the same etcd, and returns a client of it. */
export async function beside(t, target, flags) {
  const server = await start(target, {
    store: 'etcd',
    flags: (scratch) => ({ ...flags(scratch), 'etcd-servers': t.server.etcd.url }),
  });
  const client = connect(server);
  atStop(t, () => {
    client.close();
    return server.stop();
  });
  return client;
}

/** The bytes that etcd holds under `key`. */
export async function stored(t, key) {
  const reply = await fetch(`${t.server.etcd.url}/v3/kv/range`, { method: 'POST', body: JSON.stringify({ key: btoa(key) }) });
  return Buffer.from((await reply.json()).kvs[0].value, 'base64');
}

/** Creates a namespace with annotations, and gives a tester for it. The plugins never see it without them. */
export async function annotated(t, annotations, name = `${t.ns}-annotated`) {
  await given(t, '/api/v1/namespaces', { metadata: { name, annotations } });
  await given(t, `/api/v1/namespaces/${name}/serviceaccounts`, { metadata: { name: 'default' } });
  return { ...t, ns: name };
}

/** A dry-run create of a pod, which records one field of its spec. */
export const offerPod = (t, field, spec, metadata) =>
  t.post(`${within(t, 'pods')}?dryRun=All`, pod('one', spec, metadata), { pick: (body) => ({ [field]: body.spec[field] }) });

export const NODE_SELECTOR = 'scheduler.alpha.kubernetes.io/node-selector';
export const DEFAULT_TOLERATIONS = 'scheduler.alpha.kubernetes.io/defaultTolerations';
export const ALLOWED_TOLERATIONS = 'scheduler.alpha.kubernetes.io/tolerationsWhitelist';
export const tolerationRules = (rules) => ({
  configuration: { apiVersion: 'podtolerationrestriction.admission.k8s.io/v1alpha1', kind: 'Configuration', ...rules },
});
