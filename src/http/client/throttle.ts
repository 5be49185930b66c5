import { Duplex, Transform } from 'node:stream';

/** Passes on a tenth of a second's worth at a time. */
function pacer(bytesPerSecond: number): Transform {
  const stepBytes = Math.ceil(bytesPerSecond / 10);
  let dueAt = 0;
  return new Transform({
    transform(chunk: Buffer, _, done) {
      const pass = (rest: Buffer): void => {
        if (rest.length === 0 || this.destroyed) return void done();
        const now = performance.now();
        // Timers are coarse, so a little credit is allowed.
        if (dueAt > now + 10) return void setTimeout(pass, dueAt - now, rest);
        const step = rest.subarray(0, stepBytes);
        dueAt = Math.max(dueAt, now) + (step.length * 1000) / bytesPerSecond;
        this.push(step);
        pass(rest.subarray(stepBytes));
      };
      pass(chunk);
    },
  });
}

/** The same connection, at no more than this speed in each direction. What came before it closed is still delivered. */
export function throttled(socket: Duplex, bytesPerSecond: number): Duplex {
  const [readable, writable] = [pacer(bytesPerSecond), pacer(bytesPerSecond)];
  const paced = Duplex.from({ readable, writable }).on('error', () => {});
  writable.pipe(socket).pipe(readable);
  socket.on('close', () => readable.end());
  paced.on('end', () => paced.destroy()).on('close', () => socket.destroy());
  return paced;
}
