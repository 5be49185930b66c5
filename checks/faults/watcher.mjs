// A JSON watch, parsed event by event.
import { constants } from 'node:http2';

/**
 * `query` must not hold "watch". Returns `{started, ended, drop}`: `started` resolves to the HTTP status (0 when there
 * was no reply), and `ended` to 'clean' when the server finished the stream, else to 'broken' or 'dropped'.
 */
export function openWatch(client, path, query, onEvent) {
  const stream = client.open('GET', `${path}?watch=true&${query}`).setEncoding('utf8');
  let partial = '';
  let outcome;
  function onText(text) {
    const lines = (partial + text).split('\n');
    partial = lines.pop();
    for (const line of lines) if (outcome !== 'dropped') onEvent(parseEvent(line));
  }
  const started = new Promise((resolve) => {
    // Reading starts only here, because a flowing stream can emit 'data' before 'response'.
    stream.on('response', ({ ':status': status }) => {
      stream.on('data', status === 200 ? onText : () => {});
      resolve(status);
    });
    stream.on('close', () => resolve(0));
  });
  stream.on('error', () => (outcome ??= 'broken'));
  const ended = new Promise((resolve) =>
    stream.on('close', () => resolve(outcome ?? (stream.rstCode === 0 && !partial ? 'clean' : 'broken'))),
  );
  function drop() {
    outcome ??= 'dropped';
    stream.resume().close(constants.NGHTTP2_CANCEL);
  }
  return { started, ended, drop };
}

function parseEvent(line) {
  try {
    return JSON.parse(line);
  } catch {
    return { type: 'ERROR', object: { message: `an event is not JSON: ${line.slice(0, 100)}` } };
  }
}
