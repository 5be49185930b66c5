// Large buffers for replies. Fresh memory costs more than the copy into it, so they are used again once they have been sent.

export const BLOCK_BYTES = 256 * 1024;
const MAX_SPARE_BLOCKS = 32;

const spare: Buffer[] = [];

export const takeBlock = (): Buffer => spare.pop() ?? Buffer.allocUnsafeSlow(BLOCK_BYTES);

/** A buffer of another size is let go. */
export function recycleBlock(block: Buffer): void {
  if (block.length === BLOCK_BYTES && spare.length < MAX_SPARE_BLOCKS) spare.push(block);
}
