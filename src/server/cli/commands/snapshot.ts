import { ConfigurationError } from '../../../base/errors.ts';
import { etcdSource } from '../../../storage/transfer/etcd.ts';
import { folderSource, folderTarget } from '../../../storage/transfer/folder.ts';
import { snapshotSource, snapshotTarget } from '../../../storage/transfer/snapshot-file.ts';
import { parseArguments, unknownWord } from '../arguments.ts';
import { describeFlags, wantsHelp } from '../help.ts';
import { context, copyStore, etcdOf, storeFlags } from './copying.ts';

const USAGE = `Backs a store up to one file, and restores it.

  pinnace snapshot save FILE --data-dir FOLDER      while the server runs, or not
  pinnace snapshot save FILE --etcd-servers URLS
  pinnace snapshot restore FILE --data-dir FOLDER   into a folder that holds no store

Flags:
`;

const ACTIONS = ['save', 'restore'];

export async function run(args: readonly string[]): Promise<void> {
  if (wantsHelp(args)) return console.log(USAGE + describeFlags(storeFlags));
  const { given, operands } = parseArguments(storeFlags, args);
  const [action, file, ...extra] = operands;
  if (action !== undefined && !ACTIONS.includes(action)) throw unknownWord('action', action, ACTIONS);
  if (!file || extra.length > 0) {
    throw new ConfigurationError('use "pinnace snapshot save FILE" or "pinnace snapshot restore FILE" (see --help)');
  }
  const folder = given['data-dir'];
  const hasEtcd = Boolean(given['etcd-servers']?.length);
  if (action === 'save') {
    if (hasEtcd === Boolean(folder))
      throw new ConfigurationError('give either --data-dir or --etcd-servers, to say what to save');
    return copyStore(
      `Saved ${file}`,
      () => (folder ? folderSource(folder, context.log) : etcdSource(etcdOf(given))),
      (revision) => snapshotTarget(file, revision, context.clock.now()),
    );
  }
  if (!folder || hasEtcd) {
    throw new ConfigurationError(
      'a snapshot is restored into a --data-dir; "pinnace migrate --to etcd" then moves that into etcd',
    );
  }
  return copyStore(
    `Restored into ${folder}`,
    () => snapshotSource(file, context.clock.now()),
    (revision) => folderTarget(folder, revision, context),
  );
}
