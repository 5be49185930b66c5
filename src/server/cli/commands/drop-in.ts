// `pinnace --flags…`: kube-apiserver's own command line.

import manifest from '../../../../package.json' with { type: 'json' };
import { ConfigurationError } from '../../../base/errors.ts';
import { systemClock } from '../../../base/runtime/clock.ts';
import { checkRequired, resolveFlags, serverFlags } from '../../../config/flags.ts';
import { DEFAULT_RELEASE } from '../../../model/release/history.ts';
import { runServer } from '../../server.ts';
import { parseArguments } from '../arguments.ts';
import { wantsHelp } from '../help.ts';
import { runUntilSignalled } from '../lifetime.ts';
import { commandLogger } from '../source-names.ts';

export async function run(args: readonly string[]): Promise<void> {
  if (wantsHelp(args)) return (await import('./help.ts')).run([]);
  if (args[0] === 'version' || args.some((argument) => /^--version(=true|=raw)?$/.test(argument))) {
    return console.log(`Pinnace ${manifest.version}, serving Kubernetes v1.${DEFAULT_RELEASE}`);
  }
  const { given, operands } = parseArguments(serverFlags, args);
  const stray = operands.find(Boolean);
  if (stray)
    throw new ConfigurationError(
      `${JSON.stringify(stray)} is no flag: a command comes first, and a switch takes its value as --name=false`,
    );
  const { TEST_ASSET_KUBE_APISERVER: asset, KUBEBUILDER_ASSETS: assets } = process.env;
  if (asset && assets && (await (await import('../envtest/api-server.ts')).serveBesideKeeper(given))) return;
  const flags = resolveFlags(given);
  checkRequired(flags);
  const log = commandLogger(flags);
  await runUntilSignalled(log, () => runServer({ flags, log, clock: systemClock }));
}
