import { formatDuration } from '../../base/go-duration.ts';
import type { Flag } from '../../config/flag.ts';
import type { FlagTable } from '../../config/flags.ts';

/** The default as it would be typed; empty when it is zero, false or nothing. */
export function defaultText({ type, default: value }: Flag<unknown>): string {
  if (!value || type === 'key=value') return '';
  return type === 'duration' ? formatDuration(Number(value)) : String(value);
}

/** The help, followed by why the flag has no effect or is refused. */
export function explanation({ help, note, refusal }: Flag<unknown>): string {
  if (refusal) return `${help} Refused: ${refusal}.`;
  return note ? `${help} Accepted without effect: ${note}.` : help;
}

export function describeFlags(table: FlagTable): string {
  const entries = Object.entries(table).map(([name, flag]) => {
    const heading = [
      name.length === 1 ? `-${name}, --${name}` : `--${name}`,
      flag.type,
      defaultText(flag) && `(default ${defaultText(flag)})`,
    ];
    return `  ${heading.filter(Boolean).join(' ')}\n${explanation(flag).replace(/(.{1,100})(?: |$)/g, '      $1\n')}`;
  });
  return entries.join('');
}

export const wantsHelp = (args: readonly string[]): boolean => args.includes('--help') || args.includes('-h');
