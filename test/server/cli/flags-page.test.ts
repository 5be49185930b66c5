import { expect, test } from 'vitest';
import { flagSections } from '../../../src/config/flags.ts';
import { defaultText, explanation } from '../../../src/server/cli/help.ts';

const INTRODUCTION = `# Flags

<!-- Made from src/config/flags/ by: npx vitest run test/server/cli/flags-page --update -->

With flags and no subcommand, \`pinnace\` takes the command line of kube-apiserver 1.28 to 1.34, and also \`--data-dir\`.
It needs \`--etcd-servers\` or \`--data-dir\`, \`--service-account-issuer\`, \`--service-account-key-file\` and
\`--service-account-signing-key-file\`, or an external signer in place of those two. \`pinnace up\` takes the same flags and needs none.
\`pinnace help flags\` prints this list.

Write \`--name=value\` or \`--name value\`, and turn a switch off with \`--name=false\`. Lists have commas and may be repeated.
Durations have units, as in \`1h30m\`.

A flag works unless its entry says otherwise. One that is **accepted without effect** logs a note at start. One that is
**refused** stops the server with the reason. Either may still be set to its default.

[Releases and gates](releases.md#switching-gates-and-api-versions) says what \`--feature-gates\` and \`--runtime-config\` can switch.
`;

function row([name, flag]) {
  const fallback = defaultText(flag) && `\`${defaultText(flag)}\``;
  const meaning = explanation(flag)
    .replaceAll('*', '\\*')
    .replace(/Refused:|Accepted without effect:/, '**$&**');
  return `| \`--${name}\` | ${fallback} | ${meaning} |\n`;
}

test('docs/flags.md is current', async () => {
  const sections = Object.entries(flagSections).map(
    ([title, table]) =>
      `\n## ${title}\n\n| Flag | Default | Meaning |\n|---|---|---|\n${Object.entries(table).map(row).join('')}`,
  );
  await expect(INTRODUCTION + sections.join('')).toMatchFileSnapshot('../../../docs/flags.md');
});
