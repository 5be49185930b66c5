// Runs operations from concurrent clients, each starting its next one when its last has finished.

export const range = (length) => Array.from({ length }, (_, index) => index);

export function percentile(values, share) {
  const sorted = Float64Array.from(values).sort();
  return sorted[Math.max(0, Math.ceil(share * sorted.length) - 1)];
}

export function expectStatus(reply, ...statuses) {
  if (statuses.includes(reply.status)) return reply;
  throw new Error(
    `${reply.title ?? 'a request'} gave ${reply.status}, not ${statuses.join(' or ')}: ${reply.bytes?.toString().slice(0, 300) ?? ''}`,
  );
}

/**
 * Calls `operate(index, client)` with indexes from `first`, `count` times or until `seconds` have passed,
 * and at least once for each client when only `seconds` is given. The first error ends the run.
 */
export async function drive({ clients, first = 0, count = 5_000_000, seconds = Infinity }, operate) {
  const latencies = [];
  const began = performance.now();
  let deadline = began + seconds * 1000;
  let next = first;
  async function work(client) {
    for (let now = began; next < first + count && now < deadline; ) {
      const sent = performance.now();
      await operate(next++, client);
      now = performance.now();
      latencies.push(now - sent);
    }
  }
  try {
    await Promise.all(range(clients).map(work));
  } finally {
    deadline = 0;
  }
  return { latencies, ms: performance.now() - began };
}
