// A webhook that is down fails for every request. Its first failure is logged at once, and the rest are counted.
import type { Core } from '../../../rest/core.ts';

const SUMMARY_INTERVAL_MS = 10_000;

interface Streak {
  count: number;
  error: string;
  cancel(): void;
}

type FailureLog = (webhook: string, failsOpen: boolean, error: string) => void;

export function failureLog(core: Core): FailureLog {
  const streaks = new Map<string, Streak>();

  function summarize(line: string, { count, error }: Streak): void {
    if (count > 0) core.log.warn(line, { count, err: error });
  }

  function beginStreak(line: string): void {
    const cancel = core.clock.after(SUMMARY_INTERVAL_MS, () => {
      summarize(line, streak);
      if (streak.count > 0) beginStreak(line);
      else streaks.delete(line);
    });
    const streak: Streak = { count: 0, error: '', cancel };
    streaks.set(line, streak);
  }

  core.onStop(() => {
    for (const [line, streak] of streaks) {
      streak.cancel();
      summarize(line, streak);
    }
  });

  return (webhook, failsOpen, error) => {
    // A webhook's name is a DNS name, so it is safe in the line.
    const line = `Failed calling webhook, failing ${failsOpen ? 'open' : 'closed'} ${webhook}`;
    const streak = streaks.get(line);
    if (streak) {
      streak.count++;
      streak.error = error;
    } else {
      core.log.warn(line, { err: error });
      beginStreak(line);
    }
  };
}
