import { ConfigurationError } from '../../../base/errors.ts';
import { choice } from '../../../config/flag.ts';
import { etcdTarget, stoppedEtcdSource } from '../../../storage/transfer/etcd.ts';
import { folderTarget, stoppedFolderSource } from '../../../storage/transfer/folder.ts';
import { parseArguments } from '../arguments.ts';
import { describeFlags, wantsHelp } from '../help.ts';
import { context, copyStore, etcdOf, storeFlags } from './copying.ts';

const USAGE = `Copies every object between the embedded store and etcd. Stop the servers first. The source keeps its data, and gets
a mark that keeps Pinnace from starting on it again.

  pinnace migrate --to etcd --data-dir FOLDER --etcd-servers URLS
  pinnace migrate --to embedded --data-dir FOLDER --etcd-servers URLS

Flags:
`;

const flags = { to: choice('', ['etcd', 'embedded'], 'The store to fill, which must be empty.'), ...storeFlags };

export async function run(args: readonly string[]): Promise<void> {
  if (wantsHelp(args)) return console.log(USAGE + describeFlags(flags));
  const { given, operands } = parseArguments(flags, args);
  const { to, 'data-dir': folder, ...etcdFlags } = given;
  if ((to !== 'etcd' && to !== 'embedded') || !folder || !etcdFlags['etcd-servers']?.length || operands.length > 0) {
    throw new ConfigurationError('use "pinnace migrate --to etcd|embedded --data-dir FOLDER --etcd-servers URLS" (see --help)');
  }
  const etcd = etcdOf(etcdFlags);
  if (to === 'etcd') {
    if (etcd.overrides.size > 0)
      throw new ConfigurationError('a move to etcd fills one etcd: leave out --etcd-servers-overrides');
    return copyStore(
      'Migrated to etcd',
      () => stoppedFolderSource(folder, context),
      (revision) => etcdTarget(etcd.main, revision),
    );
  }
  return copyStore(
    `Migrated to ${folder}`,
    () => stoppedEtcdSource(etcd),
    (revision) => folderTarget(folder, revision, context),
  );
}
