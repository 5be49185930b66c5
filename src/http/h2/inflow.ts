// The request body of one stream. The client may send only a window's worth beyond what has been taken.
import { Readable } from 'node:stream';
import type { BodyReceiver } from '../exchange.ts';
import { Gathering } from '../gathering.ts';
import { CODE } from './frames.ts';

export const STREAM_WINDOW = 256 * 1024;

export class Inflow {
  isEnded = false;
  readonly #grant: (bytes: number) => void;
  /** What its content-length still promises. */
  #promised: number | undefined;
  #window = STREAM_WINDOW;
  /** What came before anyone asked for it. */
  #early: Gathering | undefined;
  #receiver: BodyReceiver | undefined;
  #readable: Readable | undefined;
  #isHeld = true;

  /** `grant` tells the client that it may send that much more. */
  constructor(contentLength: string | undefined, grant: (bytes: number) => void) {
    this.#promised = contentLength === undefined ? undefined : Number(contentLength);
    this.#grant = grant;
  }

  /** Takes a frame of `cost` bytes with its padding. Gives the code to reset the stream with, if the frame is wrong. */
  add(bytes: Buffer, cost: number, isLast: boolean): number | undefined {
    if (this.isEnded) return CODE.streamClosed;
    this.#window -= cost;
    if (this.#window < 0) return CODE.flowControl;
    if (this.#promised !== undefined) {
      this.#promised -= bytes.length;
      if (this.#promised < 0 || (isLast && this.#promised > 0)) return CODE.protocol;
    }
    this.isEnded = isLast;
    if (!this.#isHeld) this.#deliver(bytes.length > 0 ? bytes : undefined);
    else if (bytes.length > 0) {
      this.#early ??= new Gathering();
      this.#early.add(bytes);
    }
    return undefined;
  }

  receive(receiver: BodyReceiver): void {
    this.#receiver = receiver;
    this.#resume();
  }

  /** The body as a stream, in place of `receive`. */
  get readable(): Readable {
    if (this.#readable) return this.#readable;
    // It takes one chunk at a time, because each keeps alive all that was received with it. The others are gathered.
    const readable = new Readable({ highWaterMark: 1, read: () => this.#resume() });
    this.#readable = readable;
    this.#receiver = {
      onData: (chunk) => {
        this.#isHeld = !readable.push(chunk);
        return undefined;
      },
      onEnd: () => readable.push(null),
    };
    return readable;
  }

  close(): void {
    if (!this.isEnded) this.#readable?.destroy();
  }

  #resume(): void {
    if (!this.#isHeld) return;
    const early = this.#early?.joined();
    this.#early = undefined;
    this.#isHeld = false;
    this.#deliver(early);
  }

  #deliver(bytes: Buffer | undefined): void {
    const pause = bytes && this.#receiver?.onData(bytes);
    if (pause?.then(() => this.#resume())) this.#isHeld = true;
    if (this.isEnded) {
      this.#receiver?.onEnd();
      this.#receiver = undefined;
    } else this.#refill();
  }

  #refill(): void {
    if (this.#isHeld || this.isEnded || this.#window > STREAM_WINDOW / 2) return;
    this.#grant(STREAM_WINDOW - this.#window);
    this.#window = STREAM_WINDOW;
  }
}
