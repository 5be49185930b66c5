// Writes src/model/schema/data and src/model/schema/types. Up to the newest real kube-apiserver in the tools' folder, the facts
// come from its OpenAPI documents and from the types in the binaries. Each later release is given as a folder that holds its
// repositories `api`, `apimachinery` and `apiextensions-apiserver`, as `staging/src/k8s.io` of Kubernetes does:
//
//   npm run generate -- 1.35=FOLDER 1.36=FOLDER 1.37=FOLDER
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { connect } from '../../checks/harness/client.mjs';
import { startReference, tool } from '../../checks/harness/servers.mjs';
import { NEWEST_RELEASE } from '../../src/model/release/history.ts';
import { readDeclarations } from './declarations.ts';
import { collectFacts, openApiName, rootsOf } from './facts.mjs';
import { readGoStructs } from './go-types.mjs';
import { NEWEST_BINARY, readHistory } from './history.mjs';
import { addRelease } from './later.ts';
import { byName, printData, printIndex, printTypes } from './print.mjs';

/** The betas that are not shaped like a v1. */
const BETAS = {
  'feature-gates': 'ClusterTrustBundle=true,CoordinatedLeaderElection=true',
  'runtime-config': ['certificates', 'coordination', 'resource'].map((group) => `${group}.k8s.io/v1beta1=true`).join(),
};

async function fetchDefinitions() {
  const server = await startReference({ release: `1.${NEWEST_BINARY}`, flags: BETAS });
  const client = connect(server);
  const get = async (path) => JSON.parse((await client.request('GET', `/openapi/v3${path}`)).bytes);
  const definitions = {};
  for (const path of Object.keys((await get('')).paths)) Object.assign(definitions, (await get(`/${path}`)).components?.schemas);
  client.close();
  await server.stop();
  return definitions;
}

const folders = new Map(process.argv.slice(2).map((argument) => argument.split('=')));
const laterReleases = Array.from({ length: NEWEST_RELEASE - NEWEST_BINARY }, (_, index) => NEWEST_BINARY + 1 + index);
if (!laterReleases.every((minor) => folders.has(`1.${minor}`))) {
  console.error(`usage: npm run generate -- ${laterReleases.map((minor) => `1.${minor}=FOLDER`).join(' ')}`);
  process.exit(2);
}

const structs = readGoStructs(tool('kube-apiserver', `1.${NEWEST_BINARY}`));
const definitions = await fetchDefinitions();
const roots = rootsOf(structs, definitions);
let release = { fieldsOf: (goName) => structs.get(goName)?.(), definitionOf: (goName) => definitions[openApiName(goName)] };
const all = collectFacts(release, roots, readHistory());
for (const minor of laterReleases) {
  release = readDeclarations(folders.get(`1.${minor}`), release);
  addRelease(all, collectFacts(release, roots), minor);
}

const packages = byName(all);
for (const [id, facts] of packages) {
  writeFileSync(`src/model/schema/data/${id}.json`, printData(facts));
  writeFileSync(`src/model/schema/types/${id}.ts`, printTypes(facts));
}
writeFileSync('src/model/schema/data/index.ts', printIndex(packages.map(([id]) => id)));
execFileSync('node_modules/.bin/biome', ['check', '--write', 'src/model/schema/types'], { stdio: 'inherit' });
