import type { Flags } from '../config/flags.ts';

/** Whether a header, named in lower case, can tell a server who is calling. A proxy must not pass it on. */
export function isIdentityHeader(flags: Flags, name: string): boolean {
  const lowered = (names: readonly string[]): string[] => names.map((given) => given.trim().toLowerCase());
  const exact = [
    ...flags['requestheader-username-headers'],
    ...flags['requestheader-uid-headers'],
    ...flags['requestheader-group-headers'],
  ];
  const prefixes = ['impersonate-', 'x-remote-extra-', ...flags['requestheader-extra-headers-prefix']];
  return (
    lowered(['authorization', 'x-remote-user', 'x-remote-uid', 'x-remote-group', ...exact]).includes(name) ||
    lowered(prefixes).some((prefix) => name.startsWith(prefix))
  );
}
