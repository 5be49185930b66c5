import { ConfigurationError } from '../../../base/errors.ts';
import { parseArguments } from '../arguments.ts';
import { wantsHelp } from '../help.ts';
import { describeContents, storeFlags } from './copying.ts';
import { examine, printDamage } from './examining.ts';

const USAGE = `Checks every record of a data folder or a snapshot, and changes nothing. A server may be running on the folder.

  pinnace verify FOLDER
  pinnace verify FILE

It exits with 0 when all is sound. Otherwise it names the damaged keys, and exits with 1.`;

export async function run(args: readonly string[]): Promise<void> {
  if (wantsHelp(args)) return console.log(USAGE);
  const { given, operands } = parseArguments({ 'data-dir': storeFlags['data-dir'] }, args);
  const [path, ...extra] = [given['data-dir'] ?? [], operands].flat();
  if (!path || extra.length > 0)
    throw new ConfigurationError('use "pinnace verify FOLDER" or "pinnace verify FILE" (see --help)');
  const verdict = await examine(path, false);
  if (verdict.fault === undefined) {
    console.log(`${path} is sound: ${describeContents(verdict.contents)}`);
    if (!verdict.hasChecksums) console.log('It has format 1, without checksums, so only its structure could be checked');
    return;
  }
  printDamage(path, verdict.fault, verdict.survey);
  const count = verdict.survey.sound.length;
  const wayOut = count > 0 ? `, or keep its ${count} sound keys with "pinnace salvage ${path} --data-dir NEW-FOLDER"` : '';
  throw new ConfigurationError(`${path} is damaged. Restore a sound snapshot${wayOut}`);
}
