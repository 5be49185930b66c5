// What `pinnace verify` and `pinnace salvage` share: judging a folder or a snapshot without changing it.
import { statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { ConfigurationError } from '../../../base/errors.ts';
import { describeFileError } from '../../../config/files.ts';
import { STORE_FILE } from '../../../storage/embedded/format.ts';
import { surveyFolder } from '../../../storage/salvage/folder.ts';
import { surveySnapshot } from '../../../storage/salvage/snapshot.ts';
import type { Survey } from '../../../storage/salvage/survey.ts';
import { DamagedFolder, folderSource, untilNotOvertaken } from '../../../storage/transfer/folder.ts';
import { DamagedSnapshot, snapshotSource } from '../../../storage/transfer/snapshot-file.ts';
import { nowhere, type Progress, type Source, transfer } from '../../../storage/transfer/transfer.ts';

export type Verdict =
  | { readonly fault: undefined; readonly contents: Progress; readonly hasChecksums: boolean; open(): Source }
  | { readonly fault: string; readonly survey: Survey };

const readThrough = (source: Source): Promise<Progress> => transfer(source, nowhere, { signal: new AbortController().signal });

async function examineFolder(directory: string, keepsValues: boolean): Promise<Verdict> {
  let fault: string;
  try {
    const [source, contents] = await untilNotOvertaken(async () => {
      const source = folderSource(directory);
      return [source, await readThrough(source)] as const;
    });
    const { hasChecksums } = source;
    if (!source.flaw()) return { fault: undefined, contents, hasChecksums, open: () => folderSource(directory) };
    fault = `${STORE_FILE} is damaged, though every record is sound: ${source.flaw()}. A server mends that as it starts`;
  } catch (error) {
    if (!(error instanceof DamagedFolder)) throw error;
    ({ fault } = error);
  }
  return { fault, survey: surveyFolder(directory, keepsValues) };
}

async function examineSnapshot(path: string): Promise<Verdict> {
  const open = (): Source => snapshotSource(path, Date.now());
  try {
    return { fault: undefined, contents: await readThrough(open()), hasChecksums: true, open };
  } catch (error) {
    if (!(error instanceof DamagedSnapshot)) throw error;
    return { fault: 'it is damaged, cut short, or not a snapshot', survey: surveySnapshot(path) };
  }
}

/** `path` is a data folder, the store in one, or a snapshot. */
export async function examine(path: string, keepsValues: boolean): Promise<Verdict> {
  try {
    if (statSync(path).isDirectory()) return await examineFolder(path, keepsValues);
    return await (basename(path) === STORE_FILE ? examineFolder(dirname(path), keepsValues) : examineSnapshot(path));
  } catch (error) {
    throw error instanceof ConfigurationError ? error : new ConfigurationError(`${path}: ${describeFileError(error)}`);
  }
}

/** A damaged key may hold any bytes. */
const printable = (key: string): string => JSON.stringify(key).slice(1, -1);

export function printDamage(path: string, fault: string, { lostKeys, notes }: Survey): void {
  const lines = [...lostKeys.map((key) => `Damaged: ${printable(key)}`), ...notes];
  console.log([`${path}: ${fault}`, ...lines].join('\n'));
}
