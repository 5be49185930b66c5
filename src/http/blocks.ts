// Buffers for replies, used again once they have been sent. Fresh memory costs more than the copy into it, and V8 marks
// its whole heap for every few tens of megabytes of it.

export const BLOCK_BYTES = 256 * 1024;
export const TLS_RECORD_BYTES = 16 * 1024;
/** For each size of block. */
const MAX_SPARE_BYTES = 8 * 1024 * 1024;

const spareBlocks: Buffer[] = [];
const spareRecords: Buffer[] = [];

export const takeBlock = (): Buffer => spareBlocks.pop() ?? Buffer.allocUnsafeSlow(BLOCK_BYTES);

/** A buffer of this length or more. */
export function takeRoomFor(length: number): Buffer {
  if (length < TLS_RECORD_BYTES / 16 || length > BLOCK_BYTES) return Buffer.allocUnsafe(length);
  return length > TLS_RECORD_BYTES ? takeBlock() : (spareRecords.pop() ?? Buffer.allocUnsafeSlow(TLS_RECORD_BYTES));
}

/** A buffer of another size is let go. */
export function recycleBlock(block: Buffer): void {
  const { length } = block;
  const spare = length === BLOCK_BYTES ? spareBlocks : length === TLS_RECORD_BYTES ? spareRecords : undefined;
  if (spare && spare.length * length < MAX_SPARE_BYTES) spare.push(block);
}

let slab = Buffer.alloc(0);
let slabUsed = 0;

/** Memory for bytes that are about to be sent. Node's own pool stops short of a Pod's size, and each buffer past it is costly. */
export function allocateBriefly(length: number): Buffer {
  if (length > BLOCK_BYTES / 8) return Buffer.allocUnsafeSlow(length);
  if (slabUsed + length > slab.length) {
    slab = Buffer.allocUnsafeSlow(BLOCK_BYTES / 2);
    slabUsed = 0;
  }
  slabUsed += length;
  return slab.subarray(slabUsed - length, slabUsed);
}
