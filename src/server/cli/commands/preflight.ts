import { ConfigurationError } from '../../../base/errors.ts';
import { getMember } from '../../../base/json.ts';
import { checkValue, type Flags, resolveFlags, serverFlags } from '../../../config/flags.ts';
import { Findings, inspect } from '../../preflight/inspect.ts';
import { type CommandLine, isServerProgram, readManifest } from '../../preflight/manifest.ts';
import { parseArguments } from '../arguments.ts';

const USAGE = `Says whether Pinnace can take a kube-apiserver's place. It only reads, and is safe beside a live cluster.

  pinnace preflight /etc/kubernetes/manifests/kube-apiserver.yaml
  pinnace preflight -- kube-apiserver --etcd-servers=… …

It names each flag and file that Pinnace would refuse or treat differently, the cluster's release, and each stored resource
that it cannot read. Run it where the server runs, with the right to read its files. It exits with 0 for yes, and 1 for no.`;

function commandLineOf([first, ...rest]: readonly string[]): CommandLine {
  if (first === '--') return { args: rest.slice(rest.findIndex(isServerProgram) === 0 ? 1 : 0), locate: (path) => path };
  if (first && !first.startsWith('-') && rest.length === 0) return readManifest(first);
  throw new ConfigurationError('use "pinnace preflight MANIFEST" or "pinnace preflight -- FLAGS…" (see --help)');
}

/** Leaves out each flag that is refused, so that the others can still be judged. */
async function readFlags({ args, locate }: CommandLine, findings: Findings): Promise<Flags | undefined> {
  const occurrences: string[][] = [];
  for (const arg of args) {
    if (/^-\D/.test(arg) || occurrences.length === 0) occurrences.push([arg]);
    else occurrences.at(-1)?.push(arg);
  }
  const accepted: string[] = [];
  for (const occurrence of occurrences) {
    await findings.attempt(() => {
      const { given, operands } = parseArguments(serverFlags, occurrence);
      if (operands.some(Boolean))
        throw new Error(`${JSON.stringify(operands.join(' '))} is no flag; a switch is written --name=false`);
      for (const [name, value] of Object.entries(given)) checkValue(name, value);
      accepted.push(...occurrence);
    });
  }
  const given: Record<string, unknown> = { ...parseArguments(serverFlags, accepted).given };
  for (const [name, value] of Object.entries(given)) {
    if (getMember(serverFlags, name)?.type === 'path') given[name] = locate(String(value));
    if (name === 'service-account-key-file') given[name] = (value as string[]).map(locate);
  }
  const flags = await findings.attempt(() => resolveFlags(given));
  return flags ?? findings.attempt(() => resolveFlags({ ...given, 'feature-gates': undefined }));
}

export async function run(args: readonly string[]): Promise<void> {
  if (args[0] === '--help' || args[0] === '-h') return console.log(USAGE);
  const findings = new Findings();
  const flags = await readFlags(commandLineOf(args), findings);
  if (flags) await inspect(flags, findings);
  const { release, differences, refusals } = findings;
  console.log(`Release: ${release ? `1.${release}` : 'not known'}`);
  for (const line of differences) console.log(`Differs: ${line}`);
  for (const line of refusals) console.log(`Refused: ${line}`);
  console.log(refusals.size === 0 ? "Pinnace can take this server's place" : "Pinnace cannot take this server's place as it is");
  process.exitCode = refusals.size === 0 ? 0 : 1;
}
