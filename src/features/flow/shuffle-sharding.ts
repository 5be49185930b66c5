import { createHash } from 'node:crypto';

/**
 * The queues that a flow may use: `handSize` different ones out of `queues`, always the same for the same flow.
 * Two flows rarely hold the same hand, so one that fills all of its queues leaves nearly every other flow an empty one.
 */
export function dealHand(flow: string, queues: number, handSize: number): number[] {
  let entropy = createHash('sha256').update(flow).digest().readBigUInt64BE();
  const hand: number[] = [];
  for (let left = BigInt(queues); hand.length < handSize; left--) {
    // Picks among the queues that are left, and then counts past those already dealt.
    let card = Number(entropy % left);
    entropy /= left;
    for (const dealt of hand.toSorted((a, b) => a - b)) if (card >= dealt) card++;
    hand.push(card);
  }
  return hand;
}
