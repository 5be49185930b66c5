// Runs a comparison with the real server, and fails on any difference that known-differences.json does not name.
// It also fails on a name that no longer differs, so that the list only ever shrinks.
//
//   tsx checks/no-slack.ts checks/harness/isolated node checks/parity/main.mjs [scenario file or folder ...]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { judge, type KnownDifferences } from './verdict.ts';

const [command, ...words] = process.argv.slice(2);
if (!command)
  throw new Error('give the command that compares the two servers, such as: checks/harness/isolated node checks/parity/main.mjs');
const known: KnownDifferences = JSON.parse(readFileSync(new URL('known-differences.json', import.meta.url), 'utf8'));

const runner = spawn(command, [...words, '--min', '0', '--show', '1000000'], { stdio: ['ignore', 'pipe', 'inherit'] });
const exited = once(runner, 'exit');
const lines: string[] = [];
for await (const line of createInterface({ input: runner.stdout })) {
  lines.push(line);
  if (!line.startsWith(' ')) console.log(line);
}
const [code] = await exited;
const complaints = [...judge(lines, known), ...(code === 0 ? [] : [`the comparison exited with ${code}`])];
console.log(complaints.length === 0 ? 'no slack: every difference is a known one' : complaints.join('\n'));
process.exitCode = complaints.length === 0 ? 0 : 1;
