/** No vowels and nothing that looks like one, so that a suffix never spells a word. */
const ALPHABET = 'bcdfghjklmnpqrstvwxz2456789';
const SUFFIX_LENGTH = 5;
const MAX_NAME_LENGTH = 63;

/** The prefix, cut to fit, with random characters after it. */
export function generateName(prefix: string): string {
  const parts = [prefix.slice(0, MAX_NAME_LENGTH - SUFFIX_LENGTH)];
  for (let count = 0; count < SUFFIX_LENGTH; count++) parts.push(ALPHABET.charAt(Math.floor(Math.random() * ALPHABET.length)));
  // Unlike `+`, this gives a flat string, which JSON.stringify takes on its fast path.
  return parts.join('');
}
