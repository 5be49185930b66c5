// Gathers the licence of everything inside the executable.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { NodeBinary } from './node.ts';

const LMDB = 'node_modules/lmdb/dependencies/lmdb/libraries/liblmdb';

const read = (path: string): string => readFileSync(path, 'utf8');
const section = (title: string, ...texts: string[]): string => `${'='.repeat(80)}\n${title}\n\n${texts.join('\n')}\n`;

function ofPackage(folder: string): string {
  const { name, version } = JSON.parse(read(join(folder, 'package.json')));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file));
  if (files.length === 0) throw new Error(`${name} has no licence file`);
  return section(`${name} ${version}`, ...files.map((file) => read(join(folder, file))));
}

/** `packages` are folders. Throws if one has no licence. */
export function licences(node: Omit<NodeBinary, 'path'>, packages: readonly string[]): string {
  return [
    section('Pinnace', read('NOTICE'), read('LICENSE')),
    section("The descriptions of Kubernetes' types, from @kubernetes/client-node", read('dist/descriptions.LICENSE')),
    ...packages.map(ofPackage),
    // These three are compiled into lmdb's addon.
    section('LMDB', read(join(LMDB, 'COPYRIGHT')), read(join(LMDB, 'LICENSE'))),
    section('LZ4', read('node_modules/lmdb/dependencies/lz4/lib/LICENSE')),
    ofPackage('node_modules/node-addon-api'),
    section(`Node.js ${node.version}`, node.licence),
  ].join('\n');
}
