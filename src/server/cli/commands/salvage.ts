import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ConfigurationError } from '../../../base/errors.ts';
import { path as pathFlag, repeated } from '../../../config/flag.ts';
import { STORE_FILE } from '../../../storage/embedded/format.ts';
import type { StoredValue } from '../../../storage/store.ts';
import { folderTarget } from '../../../storage/transfer/folder.ts';
import { revisionAboveAllSeen, type Source } from '../../../storage/transfer/transfer.ts';
import { parseArguments } from '../arguments.ts';
import { describeFlags, wantsHelp } from '../help.ts';
import { context, copyStore } from './copying.ts';
import { examine, printDamage } from './examining.ts';

const USAGE = `Copies what is sound in a data folder or a snapshot into a new folder, and names what is lost. It changes nothing in its input.

  pinnace salvage FOLDER --data-dir NEW-FOLDER
  pinnace salvage FILE --data-dir NEW-FOLDER

Flags:
`;

const flags = {
  'data-dir': pathFlag('The folder to fill, which must hold no store.'),
  without: repeated('Leaves out a key, such as one whose encryption key is lost. With a slash at its end, all keys below it.'),
};

export async function run(args: readonly string[]): Promise<void> {
  if (wantsHelp(args)) return console.log(USAGE + describeFlags(flags));
  const { given, operands } = parseArguments(flags, args);
  const { 'data-dir': folder, without = [] } = given;
  const [path, ...extra] = operands;
  if (!path || !folder || extra.length > 0) {
    throw new ConfigurationError('use "pinnace salvage FOLDER-OR-FILE --data-dir NEW-FOLDER" (see --help)');
  }
  // Taking the folder's lock would write to it, and it may be the input.
  if (existsSync(join(folder, STORE_FILE))) throw new ConfigurationError(`${folder} already holds a store: choose a new folder`);
  const verdict = await examine(path, true);
  if (verdict.fault !== undefined) {
    printDamage(path, verdict.fault, verdict.survey);
    if (verdict.survey.sound.length === 0) throw new ConfigurationError(`${path} holds nothing sound: restore a snapshot`);
  }
  function openSource(): Source {
    const source: Source =
      verdict.fault === undefined
        ? verdict.open()
        : { revision: verdict.survey.revision, values: () => verdict.survey.sound, async close() {} };
    return {
      ...source,
      revision: revisionAboveAllSeen(source.revision, context.clock.now()),
      values: () => leavingOut(without, source),
    };
  }
  return copyStore(`Salvaged into ${folder}`, openSource, (revision) => folderTarget(folder, revision, context));
}

async function* leavingOut(unwanted: readonly string[], source: Source): AsyncGenerator<StoredValue> {
  const unused = new Set(unwanted);
  for await (const stored of source.values()) {
    const matches = unwanted.filter((name) => (name.endsWith('/') ? stored.key.startsWith(name) : stored.key === name));
    for (const name of matches) unused.delete(name);
    if (matches.length === 0) yield stored;
  }
  if (unused.size > 0) throw new ConfigurationError(`--without: there is no key ${[...unused].join(' or ')}`);
}
