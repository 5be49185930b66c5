// Cuts what a client sends into frames, a bounded number in each turn of the event loop.
import type { Socket } from 'node:net';
import { CODE, ConnectionError, FRAME_HEAD_BYTES, MAX_FRAME_BYTES } from './frames.ts';

const PREFACE = Buffer.from('PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n');
const FRAMES_PER_TURN = 128;
const NOTHING = Buffer.alloc(0);

export interface FrameHandler {
  /** `payload` is a view of what was received. */
  onFrame(type: number, flags: number, streamId: number, payload: Buffer): void;
  /** All that has come, or all that one turn allows, has been handed over. */
  onFramesRead(): void;
  /** Nothing is read after this. */
  onError(error: unknown): void;
  /** Resolves when the client has taken enough of what it is owed to be given more. Undefined when it has. */
  congestion(): Promise<void> | undefined;
}

export class FrameReader {
  /** Whether a frame is being handed over. */
  isReading = false;
  readonly #socket: Socket;
  readonly #handler: FrameHandler;
  #unread: Buffer = NOTHING;
  #hasPreface = false;
  #framesLeft = FRAMES_PER_TURN;

  constructor(socket: Socket, handler: FrameHandler) {
    this.#socket = socket;
    this.#handler = handler;
    socket.on('data', (chunk: Buffer) => {
      this.#unread = this.#unread.length === 0 ? chunk : Buffer.concat([this.#unread, chunk]);
      this.#read();
    });
  }

  /** The frame at hand was as much work as this many more. */
  charge(frames: number): void {
    this.#framesLeft -= frames;
  }

  #read(): void {
    try {
      this.isReading = true;
      if (this.#hasPreface || this.#takePreface()) this.#takeFrames();
      this.isReading = false;
      this.#handler.onFramesRead();
    } catch (error) {
      this.isReading = false;
      this.#socket.removeAllListeners('data');
      this.#unread = NOTHING;
      this.#handler.onError(error);
    }
  }

  #takePreface(): boolean {
    if (this.#unread.length < PREFACE.length) return false;
    if (!PREFACE.equals(this.#unread.subarray(0, PREFACE.length))) throw new ConnectionError(CODE.protocol, 'this is not HTTP/2');
    this.#unread = this.#unread.subarray(PREFACE.length);
    this.#hasPreface = true;
    return true;
  }

  #takeFrames(): void {
    const bytes = this.#unread;
    let at = 0;
    while (this.#framesLeft > 0 && bytes.length - at >= FRAME_HEAD_BYTES) {
      const lengthAndType = bytes.readInt32BE(at);
      const length = lengthAndType >>> 8;
      if (length > MAX_FRAME_BYTES) throw new ConnectionError(CODE.frameSize, 'a frame is too large');
      const end = at + FRAME_HEAD_BYTES + length;
      if (end > bytes.length) break;
      const streamId = bytes.readInt32BE(at + 5) & 0x7fffffff;
      this.#handler.onFrame(lengthAndType & 255, bytes[at + 4] as number, streamId, bytes.subarray(end - length, end));
      at = end;
      if (--this.#framesLeft <= 0) this.#pause();
    }
    this.#unread = at === bytes.length ? NOTHING : bytes.subarray(at);
  }

  #pause(): void {
    this.#socket.pause();
    setImmediate(async () => {
      await this.#handler.congestion();
      if (this.#socket.destroyed) return;
      this.#framesLeft = FRAMES_PER_TURN;
      this.#read();
      if (this.#framesLeft > 0) this.#socket.resume();
    });
  }
}
