// The real server's verdict on an object: a create as a dry run, with strict field validation.
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '../harness/client.mjs';
import { startReference } from '../harness/servers.mjs';
import { isDefinition } from '../harness/workloads.mjs';

const rootOf = (apiVersion) => (apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`);
const textOr = (value, otherwise) => (typeof value === 'string' && value ? value : otherwise);

/** The server gets the CRDs and classes among `objects`, and the namespaces and accounts that are asked for. */
export async function startDryRuns(release, objects) {
  const server = await startReference({ release });
  const client = connect(server);
  const [discovered, made] = [new Map(), new Map()];
  const once = (known, key, make) => known.get(key) ?? known.set(key, make()).get(key);

  async function resourceOf({ apiVersion, kind }) {
    const { body } = await once(discovered, apiVersion, () => client.request('GET', rootOf(apiVersion)));
    return body.resources?.find((resource) => resource.kind === kind && !resource.name.includes('/'));
  }

  async function create(object, query = '') {
    const resource = await resourceOf(object);
    if (!resource) return { status: 404, body: { message: 'there is no such kind' } };
    const namespace = resource.namespaced && textOr(object.metadata?.namespace, 'default');
    if (namespace) await assume('Namespace', namespace);
    if (object.kind === 'Pod') await assume('ServiceAccount', textOr(object.spec?.serviceAccountName, 'default'), namespace);
    const scope = namespace ? `/namespaces/${encodeURIComponent(namespace)}` : '';
    return client.request('POST', `${rootOf(object.apiVersion)}${scope}/${resource.name}${query}`, { body: object });
  }

  const assume = (kind, name, namespace) =>
    once(made, `${kind}/${namespace}/${name}`, () => create({ apiVersion: 'v1', kind, metadata: { name, namespace } }));

  return {
    readyMs: server.readyMs,
    async install() {
      const wanted = objects.filter((object) => isDefinition(object) || /^(PriorityClass|RuntimeClass)$/.test(object.kind));
      const replies = await Promise.all(wanted.map((object) => create(object)));
      for (const { spec } of wanted.filter((object, at) => isDefinition(object) && replies[at].status === 201)) {
        for (const { name } of spec.versions.filter(({ served }) => served)) {
          const type = { apiVersion: `${spec.group}/${name}`, kind: spec.names.kind };
          for (let tries = 0; !(await resourceOf(type)); tries++) {
            if (tries === 600) throw new Error(`the real server does not serve ${type.kind}`);
            discovered.delete(type.apiVersion);
            await sleep(50);
          }
        }
      }
    },
    async judge(object) {
      const { status, body } = await create(object, '?dryRun=All&fieldValidation=Strict');
      // A name is found to be taken only after all else has passed.
      const isAccepted = status === 201 || body.reason === 'AlreadyExists';
      // After a wrong type in a CRD's schema, the real server adds an internal error for each rule that it then cannot compile.
      const causes = status === 422 ? body.details.causes.filter(({ reason }) => reason !== 'InternalError') : [];
      const fields = causes.map(({ field }) => field);
      return { isAccepted, fields, message: isAccepted ? '' : (body.message ?? String(body)) };
    },
    async stop() {
      client.close();
      await server.stop();
    },
  };
}
