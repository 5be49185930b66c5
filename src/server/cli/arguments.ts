// Reads a command line as Go's pflag does: `--name=value`, `--name value`, `--switch`, `--switch=false`, `-v2`, `-v=2`, `--`.
import { ConfigurationError } from '../../base/errors.ts';
import { getMember } from '../../base/json.ts';
import { suggestion } from '../../base/suggest.ts';
import { type FlagTable, parseFlagValue } from '../../config/flags.ts';

export type Values<Table extends FlagTable> = { [Name in keyof Table]?: Table[Name]['default'] };

/** `sort` says what the word should have been, such as a command. */
export const unknownWord = (sort: string, typed: string, known: Iterable<string>): ConfigurationError =>
  new ConfigurationError(`unknown ${sort} ${JSON.stringify(typed)}${suggestion(typed, known) ?? ' (see --help)'}`);

/** Leaves out the value, which may be a secret. */
function unknownFlag(argument: string, table: FlagTable): ConfigurationError {
  const [typed = ''] = argument.split('=');
  const names = [...Object.keys(table), 'help'];
  const advice = suggestion(typed.replace(/^-+/, ''), names, (name) => `--${name}`);
  return new ConfigurationError(`unknown flag: ${typed}${advice ?? ' (see --help)'}`);
}

function splitFlag(argument: string): { name: string; text: string | undefined } {
  if (!argument.startsWith('--')) return { name: argument.charAt(1), text: argument.slice(2).replace(/^=/, '') || undefined };
  const [name = '', ...text] = argument.slice(2).split('=');
  return { name: name.replaceAll('_', '-'), text: text.length > 0 ? text.join('=') : undefined };
}

/** The flags that were given, without defaults, and the other arguments. `longNames` has the flag for each letter. */
export function parseArguments<Table extends FlagTable>(
  table: Table,
  args: readonly string[],
  longNames: Readonly<Record<string, string>> = {},
): { given: Values<Table>; operands: string[] } {
  const given: Record<string, unknown> = {};
  const operands: string[] = [];
  const rest = [...args];
  for (let argument = rest.shift(); argument !== undefined && argument !== '--'; argument = rest.shift()) {
    if (!/^-./.test(argument)) {
      operands.push(argument);
      continue;
    }
    const { name: written, text } = splitFlag(argument);
    const name = getMember(longNames, written) ?? written;
    const flag = Object.hasOwn(table, name) ? table[name] : undefined;
    if (!flag) throw unknownFlag(argument, table);
    const value = text ?? (typeof flag.default === 'boolean' ? 'true' : rest.shift());
    if (value === undefined) throw new ConfigurationError(`flag needs an argument: --${name}`);
    given[name] = parseFlagValue(name, flag, value, given[name]);
  }
  return { given: given as Values<Table>, operands: [...operands, ...rest] };
}
