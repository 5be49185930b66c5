// One ConfigMap of 1 MB is rewritten again and again. Clients that are only seconds behind must not get a 410, which
// would have them all list again: a watch must resume after 40 rewrites, and a paged list must go on after 140.
// On the product, a watch must also resume across a restart of the server, and be sent the change that it missed.
// The reference: holds, and gives 410 after its restart.
import { halt, resume } from '../../bench/lifecycle.mjs';
import { attempt, CONFIG_MAPS, MERGE_PATCH, revision } from '../drill.mjs';
import { BUSY, insist, rewriteBig } from '../strain.mjs';
import { openWatch } from '../watcher.mjs';

const REWRITES_FOR_WATCH = 40;
const REWRITES_FOR_PAGE = 140;

const changeSmall = (drill, text) => drill.call('PATCH', `${CONFIG_MAPS}/small`, { data: { text } }, MERGE_PATCH);

/** Watches "small" from the revision of `seen`. Resolves to 'resumed' when the first event is `missed`, else to what came. */
function resumeWatch(drill, seen, missed) {
  const client = drill.client();
  const watchOnce = () =>
    new Promise((resolve) => {
      const watch = openWatch(
        client,
        CONFIG_MAPS,
        `fieldSelector=metadata.name%3Dsmall&resourceVersion=${revision(seen)}`,
        ({ type, object }) => {
          if (type === 'ERROR') resolve(object.code);
          else resolve(type === 'MODIFIED' && revision(object) === revision(missed) ? 'resumed' : 'the wrong event');
          watch.drop();
        },
      );
      watch.started.then((status) => status !== 200 && resolve(status));
      setTimeout(resolve, 10_000, 'no event').unref();
    });
  return insist(drill, watchOnce, (outcome) => !BUSY.includes(outcome));
}

export default async function shortHistory(drill) {
  const { server } = drill;
  for (const name of ['big', 'other', 'small']) await drill.call('POST', CONFIG_MAPS, { metadata: { name } });
  const firstPage = await drill.call('GET', `${CONFIG_MAPS}?limit=1`);
  const missed = await changeSmall(drill, 'before the rewrites');

  await rewriteBig(drill, REWRITES_FOR_WATCH);
  const afterRewrites = await resumeWatch(drill, firstPage, missed);
  drill.expect(afterRewrites === 'resumed', `after ${REWRITES_FOR_WATCH} rewrites, a watch got ${afterRewrites}`);

  await rewriteBig(drill, REWRITES_FOR_PAGE - REWRITES_FOR_WATCH);
  const page = await attempt(
    drill.client(),
    'GET',
    `${CONFIG_MAPS}?continue=${encodeURIComponent(firstPage.metadata.continue)}&limit=10`,
  );
  if (drill.expect(page.status === 200, `after ${REWRITES_FOR_PAGE} rewrites, the next page gave ${page.status}`)) {
    const small = page.body.items.find(({ metadata }) => metadata.name === 'small');
    drill.expect(small && !small.data, 'the next page does not show things as they were at the first');
  }

  const seen = await changeSmall(drill, 'seen');
  const unseen = await changeSmall(drill, 'before the restart');
  drill.disconnect();
  await halt(server);
  await resume(server);
  const afterRestart = await resumeWatch(drill, seen, unseen);
  if (server.target === 'product') drill.expect(afterRestart === 'resumed', `after a restart, a watch got ${afterRestart}`);
  return `watch after rewrites: ${afterRewrites}; next page: ${page.status}; watch after a restart: ${afterRestart}`;
}
