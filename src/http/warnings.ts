// Warnings as `Warning` headers, within the real server's limits.
const MAX_TOTAL_CHARACTERS = 4096;
const MAX_CUT_CHARACTERS = 256;

function header(text: string): string {
  const quoted = text.replace(/\p{Cc}/gu, ' ').replace(/["\\]/g, '\\$&');
  // Node writes each character of a header as one byte, and clients read UTF-8.
  return Buffer.from(`299 - "${quoted}"`).toString('latin1');
}

/** When they are too long in all, each is cut short, and those that still do not fit are dropped. */
export function warningHeaders(warnings: ReadonlySet<string>): string[] {
  const texts = [...warnings].filter(Boolean);
  if (texts.reduce((sum, text) => sum + text.length, 0) <= MAX_TOTAL_CHARACTERS) return texts.map(header);
  const headers: string[] = [];
  let written = 0;
  for (const text of texts) {
    if (written >= MAX_TOTAL_CHARACTERS) break;
    const cut = text.slice(0, MAX_CUT_CHARACTERS);
    headers.push(header(cut));
    written += cut.length;
  }
  return headers;
}
