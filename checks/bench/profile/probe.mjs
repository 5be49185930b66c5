// Loaded into the server. Each SIGUSR2 starts or stops V8's profiler, and is answered with a file.
import { renameSync, writeFileSync } from 'node:fs';
import { Session } from 'node:inspector/promises';

const file = process.env.PROFILE_FILE;
const session = new Session();
let isOn = false;

session.connect();
await session.post('Profiler.enable');
process.on('SIGUSR2', async () => {
  isOn = !isOn;
  writeFileSync(`${file}.part`, JSON.stringify(await session.post(isOn ? 'Profiler.start' : 'Profiler.stop')));
  renameSync(`${file}.part`, file);
});
