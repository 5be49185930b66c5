// Node's own sockets call `process.nextTick` as they find it. Where a test has faked that outside a sandbox, no byte moves
// until the fake's queue is run. So a server runs it.
import { clearTimeout, setTimeout } from './real-time.ts';

/** Sinon's, which Vitest uses too. */
interface FakeClock {
  runMicrotasks(): void;
}

const LOOK_MS = 100;
const RUN_MS = 1;

/** Goes on until the returned function is called. */
export function runFakedTicks(): () => void {
  let timer: NodeJS.Timeout;
  function look(before?: FakeClock): void {
    // Spelled as usual, the build would put the real one here.
    const { clock } = Reflect.get(process, 'nextTick') as { clock?: FakeClock };
    timer = setTimeout(() => look(clock), clock ? RUN_MS : LOOK_MS);
    if (!clock) timer.unref();
    // A fake that has been taken away may still hold some.
    before?.runMicrotasks();
  }
  look();
  return () => clearTimeout(timer);
}
