const MAX_MESSAGE_BYTES = 5 * 1024;

/** What a `messageExpression` gave, if that is one line of reasonable length. */
export function usableMessage(outcome: unknown): string | undefined {
  const text = typeof outcome === 'string' ? outcome.trim() : '';
  return text !== '' && !text.includes('\n') && Buffer.byteLength(text) <= MAX_MESSAGE_BYTES ? text : undefined;
}
