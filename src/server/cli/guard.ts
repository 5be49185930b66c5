// A process in a session of its own that cleans up after `pinnace exec`. Its input ends when this process does, however that
// comes about. It then kills the process or group whose number it read last, unless that is 0, and removes the folder.
import { type ChildProcessByStdio, spawn } from 'node:child_process';
import type { Writable } from 'node:stream';

/** `command -p` needs no PATH. A command that is being killed may still add a file, hence the second try. */
const IN_SHELL = `
target=0
while read -r line; do target=$line; done
[ "$target" = 0 ] || kill -s KILL -- "$target"
command -p rm -rf -- "$1" || { command -p sleep 1; command -p rm -rf -- "$1"; }`;

/** For Windows, which has no such shell, and where `process.execPath` is always a plain Node. */
const IN_NODE = `
let target = '';
process.stdin.on('data', (text) => { target = String(text).trim().split('\\n').at(-1); }).on('close', () => {
  try { if (Number(target)) process.kill(Number(target), 'SIGKILL'); } catch {}
  require('node:fs').rmSync(process.argv[1], { recursive: true, force: true, maxRetries: 3 });
});`;

export function startGuard(folder: string): ChildProcessByStdio<Writable, null, null> {
  const [program, args] =
    process.platform === 'win32'
      ? [process.execPath, ['--input-type=commonjs', '-e', IN_NODE, folder]]
      : ['/bin/sh', ['-c', IN_SHELL, 'pinnace-guard', folder]];
  return spawn(program, args, { detached: true, stdio: ['pipe', 'ignore', 'ignore'], env: { ...process.env, NODE_OPTIONS: '' } });
}
