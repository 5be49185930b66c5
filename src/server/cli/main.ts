// The `pinnace` command. With a subcommand it runs that; with flags alone it is kube-apiserver.
import { inspect } from 'node:util';
import { ConfigurationError } from '../../base/errors.ts';
import { getMember } from '../../base/json.ts';
import { unknownWord } from './arguments.ts';
import { withSourceNames } from './source-names.ts';
import { SUBCOMMANDS } from './subcommands.ts';

async function main(args: readonly string[]): Promise<void> {
  const [word = '', ...rest] = args;
  const subcommand = getMember(SUBCOMMANDS, word);
  if (subcommand) return (await subcommand.load()).run(rest);
  if (word === 'help') return (await import('./commands/help.ts')).run(rest);
  // Before the flags are read, which would be those of the command that was meant.
  if (/^[^-]/.test(word) && word !== 'version')
    throw unknownWord('command', word, [...Object.keys(SUBCOMMANDS), 'help', 'version']);
  return (await import('./commands/drop-in.ts')).run(args);
}

main(process.argv.slice(2)).catch((error: unknown) => {
  console.error(error instanceof ConfigurationError ? `Error: ${error.message}` : withSourceNames(inspect(error)));
  process.exit(1);
});
