// What the single executable runs first, in the place of `launch.ts`.
import { embeddedFile, requireEmbedded } from '../../base/runtime/embedded.ts';

const { pathToFileURL } = process.getBuiltinModule('node:url');
const { Script } = process.getBuiltinModule('node:vm');

// Log rotation sends these to many daemons. Node would open a debugger that asks for no credentials, or exit.
for (const signal of ['SIGUSR1', 'SIGUSR2']) process.on(signal, () => {});

// Node's own code cache has only the top level of a script. This one has all that ran while a server started.
const cachedData = embeddedFile('command.cache');
const script = new Script(embeddedFile('command.js').toString(), { filename: '/pinnace/command.js', cachedData });
if (script.cachedDataRejected) process.getBuiltinModule('node:util').debuglog('pinnace')('the saved bytecode was refused');
script.runInThisContext()(requireEmbedded, pathToFileURL(process.execPath).href);
