import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, onTestFinished } from 'vitest';

/** A folder for one test file, removed when that ends. `write` takes text, or an object to save as JSON, and returns the path. */
export function useFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'pinnace-test-'));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  const path = (name: string) => join(folder, name);
  function write(name: string, contents: string | object) {
    writeFileSync(path(name), typeof contents === 'string' || Buffer.isBuffer(contents) ? contents : JSON.stringify(contents));
    return path(name);
  }
  return { folder, path, write };
}

/** A folder for one test. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'pinnace-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
