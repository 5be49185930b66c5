// Switches off each guard in turn, and checks that a test then fails. The edits are made in memory, never in the files.

import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { createVitest } from 'vitest/node';
import { AUTHENTICATION } from './authentication.ts';
import { AUTHORIZATION } from './authorization.ts';
import { DISTRIBUTIONS } from './distributions.ts';
import { type Guard, type Guarded, switchOff } from './guard.ts';
import { HTTP } from './http.ts';
import { HTTP2 } from './http2.ts';
import { LOAD } from './load.ts';
import { PLUGINS } from './plugins.ts';
import { SECRECY } from './secrecy.ts';

const USAGE = `npm run guards -- [--list] [TEXT…]

Switches off each guard whose file or name contains one of the texts, or else every guard.
  --list   only check that each edit still fits its file`;

/** Without its guard, a test may wait for something that never comes. */
const TEST_TIMEOUT_MS = 20_000;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { list: { type: 'boolean' }, help: { type: 'boolean' } },
});
if (values.help) {
  console.log(USAGE);
  process.exit(0);
}

const isChosen = (file: string, [name]: Guard): boolean =>
  positionals.length === 0 || positionals.some((text) => `${file} ${name}`.includes(text));
const chosen = [...AUTHENTICATION, ...AUTHORIZATION, ...PLUGINS, ...DISTRIBUTIONS, ...HTTP, ...HTTP2, ...SECRECY, ...LOAD]
  .map((group): Guarded => ({ ...group, guards: group.guards.filter((guard) => isChosen(group.file, guard)) }))
  .filter(({ guards }) => guards.length > 0);
const pathOf = ({ file }: Guarded): string => resolve('src', file);
const count = chosen.flatMap(({ guards }) => guards).length;

const stale = chosen.flatMap((group) =>
  group.guards.flatMap((guard) => {
    try {
      switchOff(readFileSync(pathOf(group), 'utf8'), guard);
      return [];
    } catch (error) {
      return `${group.file}: ${(error as Error).message}`;
    }
  }),
);
if (stale.length > 0 || values.list) {
  console.log([...stale, `${count - stale.length} of ${count} edits fit`].join('\n'));
  process.exit(stale.length > 0 ? 1 : 0);
}

let edit: { readonly path: string; readonly guard: Guard } | undefined;
const vitest = await createVitest(
  'test',
  { watch: false, bail: 1, maxWorkers: 1, reporters: [{}], silent: true, testTimeout: TEST_TIMEOUT_MS },
  {
    plugins: [
      {
        name: 'guards',
        enforce: 'pre',
        transform: (source, id) => (id === edit?.path ? switchOff(source, edit.guard) : undefined),
      },
    ],
  },
);

/** The first test that fails. Code that does not load at all proves nothing, so that throws. */
async function firstFailure(tests: readonly string[]): Promise<string | undefined> {
  for (const filter of tests) {
    const specifications = await vitest.globTestSpecifications([filter]);
    if (specifications.length === 0) throw new Error(`no test file matches ${filter}`);
    vitest.state.filesMap.clear();
    for (const module of (await vitest.runTestSpecifications(specifications)).testModules) {
      const [failed] = module.children.allTests('failed');
      if (failed) return failed.name;
      if (module.errors().length > 0) throw new Error(`${module.moduleId} did not run: ${module.errors()[0]?.message}`);
    }
  }
  return undefined;
}

const alreadyFailing = await firstFailure([...new Set(chosen.flatMap(({ tests }) => tests))]);
if (alreadyFailing) throw new Error(`a test fails with every guard on: ${alreadyFailing}`);

const unnoticed: string[] = [];
for (const group of chosen) {
  for (const guard of group.guards) {
    edit = { path: pathOf(group), guard };
    vitest.invalidateFile(edit.path);
    const failure = await firstFailure(group.tests);
    console.log(`${failure ? 'ok' : 'UNNOTICED'} ${group.file}: ${guard[0]}${failure ? `  (${failure.slice(0, 70)})` : ''}`);
    if (!failure) unnoticed.push(`${group.file}: ${guard[0]}`);
  }
  vitest.invalidateFile(pathOf(group));
}
await vitest.close();
console.log([...unnoticed, `guards: ${count - unnoticed.length}/${count} are noticed when switched off`].join('\n'));
process.exit(unnoticed.length > 0 ? 1 : 0);
