// What a connection sends. All that is ready in one tick goes out in one write, and streams take turns frame by frame.
import type { Socket } from 'node:net';
import { BLOCK_BYTES, recycleBlock, TLS_RECORD_BYTES, takeRoomFor } from '../blocks.ts';
import { DEFAULT_WINDOW, FLAG, FRAME, FRAME_HEAD_BYTES, MAX_FRAME_BYTES } from './frames.ts';

/** Past this many unsent bytes of headers and acknowledgements, the client must read before it is heard again. */
const MAX_CONTROL_BYTES = 256 * 1024;
/**
 * Node's TLS keeps a buffer the size of a socket's largest write for as long as the socket lives. Thousands of kubelets
 * each list once, so a connection gets large writes only after it has filled this many small ones in a row. One block of
 * a long reply must be enough for that.
 */
const SMALL_WRITES_IN_A_ROW = 10;
/** Encrypted, it still fits in 16 KiB. For a whole record Node takes 32. */
const SMALL_WRITE_BYTES = TLS_RECORD_BYTES - 64;
const NOTHING = Buffer.alloc(0);

/** The reply body of one stream. */
export interface Outflow {
  readonly id: number;
  /** How many more bytes the client takes on this stream. */
  window: number;
  /** What is yet to be sent of the latest write. */
  unsent: Buffer;
  /** Whether `unsent` is the last of the body. */
  isLast: boolean;
  /** The outbox's own note that it has a place in the queue. */
  isReady: boolean;
  /** `unsent` has been copied, and its memory may be used again. */
  onSent(): void;
}

interface Piece {
  readonly id: number;
  readonly flags: number;
  readonly bytes: Buffer;
}

export class Outbox {
  /** How many more bytes the client takes on all streams together. */
  window = DEFAULT_WINDOW;
  readonly #socket: Socket;
  readonly #onError: (error: unknown) => void;
  #control = '';
  /** In the order of their turns. See `Bag` for why this is no `Set`. */
  readonly #ready: Outflow[] = [];
  /** A flush is due, or its write is under way. */
  #isBusy = false;
  #isEnding = false;
  #filledWrites = 0;
  /** What the write that is under way has taken. */
  #block: Buffer = NOTHING;
  #onRelief: (() => void) | undefined;

  constructor(socket: Socket, onError: (error: unknown) => void) {
    this.#socket = socket;
    this.#onError = onError;
  }

  /** Frames other than DATA. They go before any DATA that is waiting. */
  send(frames: string): void {
    this.#control += frames;
    this.wake();
  }

  /** The stream has something to send, or more room for it. */
  offer(outflow: Outflow): void {
    if (!outflow.isReady) this.#ready.push(outflow);
    outflow.isReady = true;
    this.wake();
  }

  withdraw(outflow: Outflow): void {
    if (outflow.isReady) this.#ready.splice(this.#ready.indexOf(outflow), 1);
    outflow.isReady = false;
  }

  /** Ends the connection after what is waiting. */
  end(): void {
    this.#isEnding = true;
    this.wake();
  }

  congestion(): Promise<void> | undefined {
    if (this.#control.length < MAX_CONTROL_BYTES) return undefined;
    return new Promise((resolve) => {
      this.#onRelief = resolve;
    });
  }

  wake(): void {
    if (this.#isBusy) return;
    this.#isBusy = true;
    process.nextTick(this.#flush);
  }

  readonly #flush = (): void => {
    const control = this.#control;
    this.#control = '';
    this.#onRelief?.();
    this.#onRelief = undefined;
    const pieces: Piece[] = [];
    const emptied: Outflow[] = [];
    const length = this.#gather(control.length, pieces, emptied);
    if (length === 0 || !this.#socket.writable) {
      this.#isBusy = false;
      if (this.#isEnding) this.#socket.end();
      return;
    }
    this.#write(length, control, pieces);
    try {
      for (const outflow of emptied) outflow.onSent();
    } catch (error) {
      this.#onError(error);
    }
  };

  /** Takes frames of DATA as far as the windows and the size of a write allow. Gives the length of the whole write. */
  #gather(controlLength: number, pieces: Piece[], emptied: Outflow[]): number {
    const isBulk = this.#filledWrites >= SMALL_WRITES_IN_A_ROW;
    const limit = isBulk ? BLOCK_BYTES : SMALL_WRITE_BYTES;
    let length = controlLength;
    const queue = this.#ready;
    let stuck = 0;
    let turn = 0;
    for (; turn < queue.length && length + FRAME_HEAD_BYTES < limit; turn++) {
      const outflow = queue[turn] as Outflow;
      const { id, unsent } = outflow;
      const room = limit - length - FRAME_HEAD_BYTES;
      const size = Math.max(0, Math.min(unsent.length, outflow.window, this.window, MAX_FRAME_BYTES, room));
      const isAll = size === unsent.length;
      if (!isAll && size === 0) {
        // It keeps its place while the connection has no room, and is offered again when its own window opens.
        if (this.window <= 0) queue[stuck++] = outflow;
        else outflow.isReady = false;
        continue;
      }
      pieces.push({ id, flags: isAll && outflow.isLast ? FLAG.endStream : 0, bytes: isAll ? unsent : unsent.subarray(0, size) });
      length += FRAME_HEAD_BYTES + size;
      this.window -= size;
      outflow.window -= size;
      outflow.unsent = isAll ? NOTHING : unsent.subarray(size);
      outflow.isReady = !isAll;
      (isAll ? emptied : queue).push(outflow);
    }
    const isFilled = turn < queue.length;
    if (isFilled) queue.splice(stuck, turn - stuck);
    else while (queue.length > stuck) queue.pop();
    if (isFilled) this.#filledWrites++;
    else if (!isBulk) this.#filledWrites = 0;
    return length;
  }

  #write(length: number, control: string, pieces: readonly Piece[]): void {
    const block = takeRoomFor(length);
    let at = control === '' ? 0 : block.write(control, 'latin1');
    for (const { id, flags, bytes } of pieces) {
      block.writeInt32BE((bytes.length << 8) | FRAME.data, at);
      block[at + 4] = flags;
      block.writeInt32BE(id, at + 5);
      block.set(bytes, at + FRAME_HEAD_BYTES);
      at += FRAME_HEAD_BYTES + bytes.length;
    }
    this.#block = block;
    this.#socket.write(block.length === length ? block : block.subarray(0, length), this.#onWritten);
  }

  readonly #onWritten = (): void => {
    recycleBlock(this.#block);
    this.#block = NOTHING;
    this.#isBusy = this.#control !== '' || this.#ready.length > 0 || this.#isEnding;
    if (this.#isBusy) this.#flush();
    else if (this.#filledWrites < SMALL_WRITES_IN_A_ROW) this.#filledWrites = 0;
  };
}
