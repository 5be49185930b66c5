// Large buffers for replies. Fresh memory costs more than the copy into it, so they are used again once they have been sent.

export const BLOCK_BYTES = 256 * 1024;
const MAX_SPARE_BLOCKS = 32;

const spare: Buffer[] = [];

export const takeBlock = (): Buffer => spare.pop() ?? Buffer.allocUnsafeSlow(BLOCK_BYTES);

/** A buffer of another size is let go. */
export function recycleBlock(block: Buffer): void {
  if (block.length === BLOCK_BYTES && spare.length < MAX_SPARE_BLOCKS) spare.push(block);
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
