// `pinnace envtest`: a folder for KUBEBUILDER_ASSETS. Its scripts call `pinnace envtest PROGRAM PARENT FLAGS… -- ARGUMENTS…`.
import { ConfigurationError } from '../../../base/errors.ts';
import { DEFAULT_RELEASE, RELEASES } from '../../../model/release/history.ts';
import { readOptions } from '../envtest/options.ts';
import { wantsHelp } from '../help.ts';

const HELP = `Usage: export KUBEBUILDER_ASSETS=$(pinnace envtest [flags])

Prints a folder with a kube-apiserver and an etcd for controller-runtime's envtest, and your kubectl if there is one.
The server is Pinnace, with its objects in memory. No real etcd runs.

  --release version    The release to be, from 1.${RELEASES[0]} to 1.${RELEASES.at(-1)} (default 1.${DEFAULT_RELEASE})
  --controllers names  The built-in controllers to run: * for all, NAME for one, -NAME for not that one
                       (default none, or * with --nodes). "pinnace help up" names them.
  --nodes int          Simulates this many nodes, on which workloads get pods that run nothing`;

export async function run(args: readonly string[]): Promise<void> {
  const [program, parent] = args;
  const end = args.indexOf('--');
  if (end >= 2 && (program === 'etcd' || program === 'kube-apiserver')) {
    const serve =
      program === 'etcd'
        ? (await import('../envtest/etcd.ts')).serveAsEtcd
        : (await import('../envtest/api-server.ts')).serveAsApiServer;
    return serve(Number(parent), readOptions(args.slice(2, end)), args.slice(end + 1));
  }
  if (wantsHelp(args)) return console.log(HELP);
  if (process.platform === 'win32')
    throw new ConfigurationError('"pinnace envtest" needs Linux or macOS: it writes shell scripts');
  // A mistake should show now, and not when a test starts.
  readOptions(args);
  console.log((await import('../envtest/assets.ts')).writeAssets(args.filter((argument) => argument !== '--')));
}
