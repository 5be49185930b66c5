// Compares our OpenAPI v2 with the one that Kubernetes publishes for a release: for all that we serve, with the betas on, the
// same paths, operations and parameters, and the same fields, types, enums and list semantics.
//
//   npx tsx checks/published-openapi.ts path/to/swagger-1.35.json.gz path/to/swagger-1.36.json.gz …
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { isEqual, isObject, type Json, type JsonObject } from '../src/base/json.ts';
import { connect } from './harness/client.mjs';
import { start } from './harness/servers.mjs';

interface Document {
  readonly paths: Record<string, Record<string, JsonObject>>;
  readonly definitions: Record<string, JsonObject>;
  readonly parameters?: Record<string, JsonObject>;
}

/** With these, every beta kind is served. */
const GATES = 'ClusterTrustBundle=true,PodCertificateRequest=true,StorageVersionMigrator=true';
const SHARED_KINDS = /\.(DeleteOptions|WatchEvent)$/;
/** Alpha versions are published too, and so is the handler of /logs, which is off by default. */
const NOT_SERVED = /alpha|^\/apis\/internal\.apiserver|^\/logs\//;
/** This beta is described as its v1 is, which lists the values of two more fields. */
const STRICTER_BETAS =
  /^io\.k8s\.api\.admissionregistration\.v1beta1\.\w+ properties (match|failure)Policy enum: published undefined/;

/** Without its prose or the alpha format CBOR, and with its lists of names in one order. */
function facts(value: Json | undefined, key = ''): Json | undefined {
  if (Array.isArray(value) && ['required', 'consumes', 'produces'].includes(key))
    return value.filter((name) => !String(name).includes('cbor')).sort();
  if (!isObject(value)) return value;
  const members = Object.entries(value).filter(([name, member]) => name !== 'description' || typeof member !== 'string');
  return Object.fromEntries(members.map(([name, member]) => [name, facts(member, name)]));
}

function* differences(path: string, published: Json | undefined, ours: Json | undefined): Generator<string> {
  if (isObject(published) && isObject(ours)) {
    for (const name of new Set([...Object.keys(published), ...Object.keys(ours)]))
      yield* differences(`${path} ${name}`, published[name], ours[name]);
  } else if (!isEqual(published, ours))
    yield `${path}: published ${JSON.stringify(published)?.slice(0, 200)}, ours ${JSON.stringify(ours)?.slice(0, 200)}`;
}

function operationsOf({ paths, parameters = {} }: Document): JsonObject {
  function byName(list: Json | undefined): JsonObject {
    const given = (list ?? []) as JsonObject[];
    const resolved = given.map((item) => parameters[String(item.$ref).split('/').at(-1) ?? ''] ?? item);
    return Object.fromEntries(resolved.map((item) => [`${item.in} ${item.name}`, item]));
  }
  const served = Object.entries(paths).filter(([path]) => !NOT_SERVED.test(path));
  const operations = served.flatMap(([path, { parameters: shared, ...methods }]) =>
    Object.entries(methods).map(([method, operation]) => [
      `${method} ${path}`,
      { ...operation, parameters: { ...byName(shared), ...byName(operation.parameters) } },
    ]),
  );
  return Object.fromEntries(operations);
}

async function ourDocument(release: string): Promise<Document> {
  const gates = release === '1.35' ? GATES : `${GATES},DRADeviceTaintRules=true`;
  const options = { release, flags: { 'feature-gates': gates, 'runtime-config': 'api/beta=true' } };
  const server = (await start('product', options)) as unknown as { stop(): Promise<void> };
  const client = connect(server);
  try {
    return JSON.parse((await client.request('GET', '/openapi/v2')).bytes);
  } finally {
    client.close();
    await server.stop();
  }
}

/** The release is in the file's name. */
async function compare(file: string): Promise<boolean> {
  const release = /1\.\d+/.exec(basename(file))?.[0] ?? '';
  const published: Document = JSON.parse(gunzipSync(readFileSync(file)).toString());
  const ours = await ourDocument(release);
  const found = [...differences('', facts(operationsOf(published)), facts(operationsOf(ours)))];
  for (const [name, definition] of Object.entries(ours.definitions)) {
    // These name every group version that is served, and so differ by the alpha ones.
    const kinds = SHARED_KINDS.test(name) && { 'x-kubernetes-group-version-kind': [] };
    found.push(...differences(name, facts({ ...published.definitions[name], ...kinds }), facts({ ...definition, ...kinds })));
  }
  const unexpected = found.filter((line) => !STRICTER_BETAS.test(line));
  for (const line of unexpected.slice(0, 200)) console.error(line);
  const counts = `${Object.keys(ours.paths).length} paths and ${Object.keys(ours.definitions).length} definitions`;
  console.log(`${release}: ${counts}, ${unexpected.length} differences`);
  return unexpected.length === 0;
}

const files = process.argv.slice(2);
if (files.length === 0) {
  console.error('usage: tsx checks/published-openapi.ts SWAGGER…');
  process.exit(2);
}
for (const file of files) if (!(await compare(file))) process.exitCode = 1;
