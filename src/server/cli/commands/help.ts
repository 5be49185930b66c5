// `pinnace help [COMMAND]`, and `pinnace help flags` for the server's flags.
import { getMember } from '../../../base/json.ts';
import { flagSections } from '../../../config/flags.ts';
import { unknownWord } from '../arguments.ts';
import { describeFlags } from '../help.ts';
import { SUBCOMMANDS } from '../subcommands.ts';

const overview = (): string => `Pinnace is a Kubernetes API server.

Usage:
  pinnace COMMAND ...
  pinnace [flags]      Run in place of kube-apiserver, with the same flags
  pinnace --version

Commands:
${Object.entries(SUBCOMMANDS)
  .map(([name, { summary }]) => `  ${name.padEnd(11)}${summary}\n`)
  .join('')}
"pinnace help COMMAND" explains a command, and "pinnace help flags" lists the server's flags.`;

const allFlags = (): string =>
  Object.entries(flagSections)
    .map(([title, table]) => `${title} flags:\n${describeFlags(table)}`)
    .join('\n');

export async function run([topic]: readonly string[]): Promise<void> {
  if (topic === undefined || topic === 'help' || topic.startsWith('-')) return console.log(overview());
  if (topic === 'flags') return console.log(allFlags());
  const subcommand = getMember(SUBCOMMANDS, topic);
  if (!subcommand) throw unknownWord('topic', topic, ['flags', ...Object.keys(SUBCOMMANDS)]);
  return (await subcommand.load()).run(['--help']);
}
