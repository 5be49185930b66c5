// One service account sends many custom resources at once. Each is of a legal size, but is all empty objects, and so
// takes far more memory than its bytes. With a heap of 512 MiB the server must live. Each create must succeed or be
// told to come again (429 or 504), and afterwards one that comes alone must succeed.
// The reference: fails, by passing 4 GiB.
import { range } from '../../bench/load.mjs';
import { allAtOnce, BUSY, customObject, freeFormCrd, strain } from '../strain.mjs';

export const heapMiB = 512;

const WRITES = 40;
const ROWS = 400_000; // 1.2 MB

export default async function denseBodies(drill) {
  const tables = await drill.install(freeFormCrd('Table'));
  const body = Buffer.from(
    JSON.stringify(customObject('Table', { generateName: 'table-' }, { rows: range(ROWS).map(() => ({})) })),
  );
  const create = () => ['POST', tables, { body }];
  return strain(drill, async () => {
    const together = await allAtOnce(drill, WRITES, create, { allowed: [201, ...BUSY], retried: [] });
    return `${together}, then ${await allAtOnce(drill, 1, create, { allowed: [201] })}`;
  });
}
