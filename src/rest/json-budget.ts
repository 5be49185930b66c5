import { ownCopy } from '../model/codec/own-copy.ts';

const MAX_BYTES = 128 * 1024 * 1024;

export interface JsonHolder {
  json: Buffer | undefined;
  isJsonInUse: boolean;
}

/**
 * Bounds the JSON that is kept beside stored bytes. When it is full it keeps what it has:
 * evicting would make every list of more than the budget convert every item.
 */
export class JsonBudget {
  readonly #holders = new Set<JsonHolder>();
  #bytes = 0;

  offer(holder: JsonHolder, json: Buffer): void {
    if (this.#bytes + json.length > MAX_BYTES) return;
    this.#bytes += json.length;
    holder.json = ownCopy(json);
    this.#holders.add(holder);
  }

  release(holder: JsonHolder): void {
    if (!holder.json || !this.#holders.delete(holder)) return;
    this.#bytes -= holder.json.length;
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
