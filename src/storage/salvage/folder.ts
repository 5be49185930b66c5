// Works out which keys of a damaged store are sound. An older value is never passed off as a key's newest where that can be known.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import {
  addToDigest,
  Damage,
  decodeRecord,
  decodeSeal,
  ECHO_DISTANCE,
  echoOf,
  FRAME_BYTES,
  HEADER_POSITION,
  isIntact,
  type Seal,
  STORE_FILE,
  saltOf,
  valueStartOf,
} from '../embedded/format.ts';
import { type Marker, readMarker } from '../embedded/marker.ts';
import { PageFile } from '../embedded/pages.ts';
import { compactedOfFormat1 } from '../embedded/reader.ts';
import { type JournalRecord, storedValueOf } from '../local/journal.ts';
import { scavenge } from './scavenge.ts';
import { guessRecord, NO_VALUE, type Survey } from './survey.ts';

interface Outline {
  /** The newest that is left, which may not be the last that was written. */
  readonly seal: Seal | undefined;
  /** Undefined for format 1. */
  readonly storeId: string | undefined;
  readonly compacted: number | undefined;
  /** How far the store is known to have come. */
  readonly revision: number;
}

interface Findings {
  readonly sound: Map<number, JournalRecord>;
  /** Records that fail their checksum, as well as they can be read. */
  readonly damaged: JournalRecord[];
  /** The positions that some later record is known to have replaced. */
  readonly replaced: Set<number>;
  hasStrays: boolean;
}

function markerIfSound(directory: string): Marker | undefined {
  try {
    return readMarker(directory);
  } catch (error) {
    if (error instanceof Damage) return undefined;
    throw error;
  }
}

function outlineOf(file: PageFile, marker: Marker | undefined): Outline {
  let seal: Seal | undefined;
  let compacted: number | undefined;
  for (const { position, bytes } of scavenge(file)) {
    const found = decodeSeal(position, bytes);
    if (found && found.revision > (seal?.revision ?? 0)) seal = found;
    if (position === HEADER_POSITION && !seal) compacted = compactedOfFormat1(bytes);
  }
  const storeId = seal?.storeId ?? (compacted === undefined ? marker?.storeId : undefined);
  const revision = Math.max(seal?.revision ?? 0, marker && marker.storeId === storeId ? marker.revision : 0);
  return { seal, storeId, compacted: seal?.compacted ?? compacted, revision };
}

function gather(file: PageFile, { storeId, compacted = 0 }: Outline, keepsValues: boolean): Findings {
  const findings: Findings = { sound: new Map(), damaged: [], replaced: new Set(), hasStrays: false };
  const [start, salt] = [storeId ? FRAME_BYTES : 0, saltOf(storeId ?? '')];
  for (const { position, bytes, origin } of scavenge(file)) {
    const isHistory = position > compacted;
    if (position === HEADER_POSITION || decodeSeal(position, bytes) || (origin === 'freed' && !isHistory)) continue;
    const passes = (candidate: Buffer): boolean =>
      valueStartOf(candidate, start) !== undefined && (!storeId || isIntact(candidate, position, salt));
    if (!passes(bytes)) {
      const guessed = origin === 'freed' ? undefined : guessRecord(bytes, start, passes);
      if (guessed) findings.damaged.push({ ...guessed, position, value: guessed.value && NO_VALUE });
      continue;
    }
    const record = decodeRecord(position, bytes, start);
    findings.sound.set(position, { ...record, value: record.value && (keepsValues ? Buffer.from(record.value) : NO_VALUE) });
    findings.replaced.add(record.previous);
    if (storeId) findings.replaced.add(echoOf(bytes));
    findings.hasStrays ||= origin === 'stray' && !(isHistory && compacted > 0);
  }
  return findings;
}

/** How many writes of the history are lost with nothing to tell which key they replaced. */
function countUntraced({ sound, damaged }: Findings, { storeId, compacted, revision }: Outline): number {
  const traced = new Set([...sound.keys(), ...damaged.map(({ position }) => position)]);
  const first = [...traced].reduce((least, position) => Math.min(least, position), revision + 1);
  const last = [...traced].reduce((most, position) => Math.max(most, position), revision);
  if (storeId) for (const position of sound.keys()) traced.add(position - ECHO_DISTANCE);
  const after = compacted ?? first - 1;
  return Math.max(0, last - after - [...traced].filter((position) => position > after).length);
}

function judge(findings: Findings, outline: Outline): Survey {
  const { sound, damaged, replaced } = findings;
  const newest = new Map<string, JournalRecord>();
  // Where a damaged record's link to the one before it holds, that one knows the key better.
  const renamed = damaged.map((record) => ({ ...record, key: sound.get(record.previous)?.key ?? record.key }));
  for (const record of [...sound.values(), ...renamed]) {
    if (record.position > (newest.get(record.key)?.position ?? 0)) newest.set(record.key, record);
  }
  const heads = [...newest.values()];
  const isLost = ({ position }: JournalRecord): boolean => !sound.has(position) || replaced.has(position);
  const kept = heads.filter((record) => record.value && !isLost(record));
  const lostKeys = heads.filter(isLost).map(({ key }) => key);
  const live = heads.filter(({ position, value }) => value && !replaced.has(position));

  const notes = renamed
    .filter((record) => newest.get(record.key) !== record)
    .map(({ key }) => `An earlier version of ${JSON.stringify(key)} is damaged, which only its history needs`);
  const { seal, storeId } = outline;
  const revision = heads.reduce((most, { position }) => Math.max(most, position), outline.revision);
  const isSealCurrent = seal?.revision === revision;
  const isAccountedFor = isSealCurrent && seal.digest === live.reduce((digest, { position }) => addToDigest(digest, position), 0);
  if (!isAccountedFor) {
    const unnamed = isSealCurrent ? seal.keys - kept.length - lostKeys.length : 0;
    notes.push(
      unnamed > 0
        ? `At least ${unnamed} more keys are lost whose names cannot be read`
        : 'More keys may be lost whose names cannot be read',
    );
    const untraced = countUntraced(findings, outline);
    const stale = 'may appear as it was before it was last changed or deleted';
    if (untraced > 0) notes.push(`${untraced} writes are lost without a trace, so an object ${stale}`);
    else if (findings.hasStrays) notes.push(`Some records come from pages that may be out of date, so an object ${stale}`);
  }
  if (!storeId && sound.size > 0) notes.push('Format 1 has no checksums, so a value that can be read may yet be wrong');
  return { revision, sound: kept.map(storedValueOf), lostKeys: lostKeys.sort(), notes };
}

export function surveyFolder(directory: string, keepsValues: boolean): Survey {
  const path = join(directory, STORE_FILE);
  if (!existsSync(path)) return { revision: 0, sound: [], lostKeys: [], notes: [] };
  const file = new PageFile(path);
  try {
    const outline = outlineOf(file, markerIfSound(directory));
    return judge(gather(file, outline, keepsValues), outline);
  } finally {
    file.close();
  }
}
