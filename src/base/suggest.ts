// Guesses which word was meant by one that is not known.

/** How many letters must be added, dropped, changed, or swapped with the next, to make one word of the other. */
function editsBetween(from: string, to: string): number {
  const width = to.length + 1;
  const table = new Uint16Array((from.length + 1) * width);
  const at = (row: number, column: number): number => table[row * width + column] as number;
  function fewest(row: number, column: number): number {
    if (row === 0 || column === 0) return row + column;
    const changed = at(row - 1, column - 1) + (from[row - 1] === to[column - 1] ? 0 : 1);
    const isSwap = row > 1 && column > 1 && from[row - 1] === to[column - 2] && from[row - 2] === to[column - 1];
    return Math.min(at(row - 1, column) + 1, at(row, column - 1) + 1, isSwap ? at(row - 2, column - 2) + 1 : changed, changed);
  }
  for (let cell = 0; cell < table.length; cell++) table[cell] = fewest(Math.floor(cell / width), cell % width);
  return at(from.length, to.length);
}

const MOST_EDITS = 3;
const SHORTEST_BEGINNING = 3;

/** The known word that is a slip of the hand away, or else the only one that begins so. */
export function closestWord(typed: string, known: Iterable<string>): string | undefined {
  const word = typed.toLowerCase();
  const allowed = Math.min(Math.floor((word.length + 1) / 3), MOST_EDITS);
  const all = [...known];
  const [near] = all
    .filter((one) => Math.abs(one.length - word.length) <= allowed)
    .map((one) => ({ one, edits: editsBetween(word, one.toLowerCase()) }))
    .filter(({ edits }) => edits <= allowed)
    .sort((left, right) => left.edits - right.edits);
  const begun = all.filter((one) => word.length >= SHORTEST_BEGINNING && one.toLowerCase().startsWith(word));
  return near?.one ?? (begun.length === 1 ? begun[0] : undefined);
}

/** The end of a message about an unknown word, such as `; did you mean "save"?`. Undefined if none is close. */
export function suggestion(typed: string, known: Iterable<string>, spell = (word: string) => `"${word}"`): string | undefined {
  const meant = closestWord(typed, known);
  return meant && `; did you mean ${spell(meant)}?`;
}
