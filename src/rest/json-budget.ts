import { memoryLimit } from '../base/runtime/memory.ts';
import { ownCopy } from '../model/codec/own-copy.ts';

/** Up to here any JSON is kept. */
const FREE_BYTES = 16 * 1024 * 1024;
const DENSE_BYTES_PER_QUOTE = 32;
const QUOTE = 0x22;

export interface JsonHolder {
  json: Buffer | undefined;
  isJsonInUse: boolean;
}

/** Printing costs by the field, so the JSON of a few long strings, as in a Secret, is made again nearly as fast as it is copied. */
function isDense(json: Buffer): boolean {
  let at = -1;
  for (let wanted = json.length / DENSE_BYTES_PER_QUOTE; wanted > 0; wanted--) {
    at = json.indexOf(QUOTE, at + 1);
    if (at < 0) return false;
  }
  return true;
}

/**
 * Bounds the JSON that is kept beside stored bytes, to a quarter of `memoryLimit`. When it is full it keeps what it has:
 * evicting would make every list of more than the budget convert every item.
 */
export class JsonBudget {
  bytes = 0;
  readonly #holders = new Set<JsonHolder>();
  #maxBytes: number | undefined;

  offer(holder: JsonHolder, json: Buffer): void {
    const bytes = this.bytes + json.length;
    if (bytes > FREE_BYTES) {
      this.#maxBytes ??= memoryLimit() / 4;
      if (bytes > this.#maxBytes || !isDense(json)) return;
    }
    this.bytes = bytes;
    holder.json = ownCopy(json);
    this.#holders.add(holder);
  }

  release(holder: JsonHolder): void {
    if (!holder.json || !this.#holders.delete(holder)) return;
    this.bytes -= holder.json.length;
    holder.json = undefined;
  }

  /** Releases what has not been read since the last sweep. */
  sweep(): void {
    for (const holder of this.#holders) {
      if (!holder.isJsonInUse) this.release(holder);
      holder.isJsonInUse = false;
    }
  }
}
