// `pinnace --flags…`: kube-apiserver's own command line.

import manifest from '../../../../package.json' with { type: 'json' };
import { ConfigurationError } from '../../../base/errors.ts';
import { systemClock } from '../../../base/runtime/clock.ts';
import { checkRequired, flagSections, resolveFlags, serverFlags } from '../../../config/flags.ts';
import { DEFAULT_RELEASE } from '../../../model/release/history.ts';
import { runServer } from '../../server.ts';
import { parseArguments } from '../arguments.ts';
import { describeFlags, wantsHelp } from '../help.ts';
import { runUntilSignalled } from '../lifetime.ts';
import { commandLogger } from '../source-names.ts';

const USAGE = `Pinnace is a Kubernetes API server.

Usage:
  pinnace up [flags]    Run a server on this machine, with its own certificates and a kubeconfig
  pinnace exec -- CMD   Run a command against a throwaway server, with KUBECONFIG set
  pinnace why ...       Ask a running server why a request was refused, or who changed an object
  pinnace snapshot ...  Back a store up to a file, or restore one
  pinnace verify ...    Check a data folder or a snapshot, and name what is damaged
  pinnace salvage ...   Copy what is sound in a damaged one into a new folder
  pinnace migrate ...   Move the data between the embedded store and etcd
  pinnace preflight ... Say whether Pinnace can take a kube-apiserver's place
  pinnace [flags]       Run in place of kube-apiserver, with the same flags
  pinnace --version

Each subcommand has its own --help.
`;

export async function run(args: readonly string[]): Promise<void> {
  if (wantsHelp(args) || args[0] === 'help') {
    return console.log(
      USAGE +
        Object.entries(flagSections)
          .map(([title, table]) => `\n${title} flags:\n${describeFlags(table)}`)
          .join(''),
    );
  }
  if (args[0] === 'version' || args.some((argument) => /^--version(=true|=raw)?$/.test(argument))) {
    return console.log(`Pinnace ${manifest.version}, serving Kubernetes v1.${DEFAULT_RELEASE}`);
  }
  const { given, operands } = parseArguments(serverFlags, args);
  const stray = operands.find(Boolean);
  if (stray)
    throw new ConfigurationError(
      `unknown command ${JSON.stringify(stray)} (see --help); a switch takes its value as --name=false`,
    );
  const flags = resolveFlags(given);
  checkRequired(flags);
  const log = commandLogger(flags);
  await runUntilSignalled(log, () => runServer({ flags, log, clock: systemClock }));
}
