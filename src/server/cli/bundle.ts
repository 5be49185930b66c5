// Loads the built command with the bytecode that the build saved for it. Compiling would be a third of the time to start.
import type { Script } from 'node:vm';

// An `import` of these would load the lazy parts of each too.
const { existsSync, readFileSync } = process.getBuiltinModule('node:fs');
const vm = process.getBuiltinModule('node:vm');

/** Bytecode fits only the Node that made it. Any other compiles the source. */
export const bytecodePath = (folder: string): string => `${folder}/command-${process.version}-${process.arch}.cache`;

/** The script's value is a function that runs the command, given `require` and the URL of a file in the folder. */
export function loadBundle(folder: string): Script {
  const filename = `${folder}/command.js`;
  const cachedData = existsSync(bytecodePath(folder)) ? readFileSync(bytecodePath(folder)) : undefined;
  return new vm.Script(readFileSync(filename, 'utf8'), { filename, cachedData });
}
