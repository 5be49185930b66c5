// Writes src/model/schema/data and src/model/schema/types from a real kube-apiserver: its OpenAPI documents and the types in its binary.
//
//   kubectl proxy --port 8001 &
//   node scripts/generate-schema/main.mjs http://127.0.0.1:8001 1.34/kube-apiserver 1.33/kube-apiserver … 1.29/kube-apiserver
//
// The server and the first binary are of the newest release. Each further binary is one release older.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { collectFacts } from './facts.mjs';
import { readGoStructs } from './go-types.mjs';
import { EARLIER_BINARIES, readHistory } from './history.mjs';
import { byName, printData, printIndex, printTypes } from './print.mjs';

async function fetchDefinitions(url) {
  const get = async (path) => (await fetch(`${url}/openapi/v3${path}`)).json();
  const definitions = {};
  for (const path of Object.keys((await get('')).paths)) Object.assign(definitions, (await get(`/${path}`)).components?.schemas);
  return definitions;
}

const [url, binary, ...earlier] = process.argv.slice(2);
if (earlier.length !== EARLIER_BINARIES) {
  console.error('usage: node scripts/generate-schema/main.mjs SERVER_URL BINARY_1.34 BINARY_1.33 … BINARY_1.29');
  process.exit(2);
}

const packages = byName(collectFacts(readGoStructs(binary), await fetchDefinitions(url), readHistory(earlier)));
for (const [id, facts] of packages) {
  writeFileSync(`src/model/schema/data/${id}.json`, printData(facts));
  writeFileSync(`src/model/schema/types/${id}.ts`, printTypes(facts));
}
writeFileSync('src/model/schema/data/index.ts', printIndex(packages.map(([id]) => id)));
execFileSync('node_modules/.bin/biome', ['check', '--write', 'src/model/schema/types'], { stdio: 'inherit' });
