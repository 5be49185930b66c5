// Sends the same made-up requests to the real kube-apiserver and to Pinnace, and prints each difference as a small case.
import { appendFileSync, readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { connect } from '../harness/client.mjs';
import { start } from '../harness/servers.mjs';
import { flags } from '../parity/scenarios/kinds/_sweep.mjs';
import { Campaign } from './campaign.ts';
import { makeDefinition } from './definitions.ts';
import { readManifests } from './manifests.ts';
import { Random } from './random.ts';
import { describe } from './report.ts';
import { type Client, Server } from './server.ts';
import { builtinSubjects, customSubject, realDefinitions, type Subject } from './subjects.ts';

const USAGE = `npm run fuzz -- [options]
  --seed TEXT         the same seed gives the same cases (default: the time)
  --requests N        stop once so many requests have been compared (default 10000)
  --manifests FOLDER  also start from the JSON and YAML files in it, which may be gzipped
  --kinds PATTERN     only the kinds that match; the made-up custom kind is Gadget
  --keep FILE         add each new difference to FILE
  --replay FILE       run the cases that were kept in FILE, and no others`;

/** A round has its own custom kinds. */
const CASES_PER_ROUND = 250;
const DEFINITIONS_PER_ROUND = 8;

const { values: options } = parseArgs({
  options: {
    seed: { type: 'string', default: String(Date.now()) },
    requests: { type: 'string', default: '10000' },
    manifests: { type: 'string' },
    kinds: { type: 'string', default: '' },
    keep: { type: 'string' },
    replay: { type: 'string' },
    help: { type: 'boolean' },
  },
});

/** The admission plugins that read other objects are off, since the real server sees those a moment late. */
async function launch(target: 'reference' | 'product'): Promise<Server> {
  const server = await start(target, { flags });
  return new Server(connect(server) as Client, (server as unknown as { stop(): Promise<void> }).stop);
}

/** Kinds with more fields and more rules get more cases. */
function weightOf({ kind, definition, subresources }: Subject): number {
  if (definition) return 4;
  return kind === 'Pod' ? 14 : kind === 'Service' || kind === 'Job' ? 6 : subresources.length > 0 ? 2 : 1;
}

async function fuzz(campaign: Campaign, reference: Server): Promise<void> {
  const manifests = options.manifests ? readManifests(options.manifests) : [];
  const real = realDefinitions(manifests);
  const builtin = await builtinSubjects(reference, manifests, options.seed);
  const { schemas } = builtin[0] as Subject;
  const isWanted = ({ kind }: Subject): boolean => new RegExp(options.kinds).test(kind);

  for (let round = 0; campaign.requests < Number(options.requests); round++) {
    const random = new Random(`${options.seed} ${round}`);
    const made = Array.from({ length: DEFINITIONS_PER_ROUND }, (_, index) =>
      makeDefinition(random, `r${round}-${index}.example.com`),
    );
    const definitions = new Set([...made, ...(real.length > 0 ? random.times(2, 2, () => random.pick(real)) : [])]);
    const custom = [...definitions].map((definition) => customSubject(definition, schemas, manifests)).filter(isWanted);
    const served = await Promise.all(custom.map((subject) => campaign.install(subject)));
    const subjects = [...builtin.filter(isWanted), ...custom.filter((_, index) => served[index])];
    if (subjects.length === 0 && custom.length === 0) throw new Error(`no kind matches ${options.kinds}`);
    const choices = subjects.map((subject) => [weightOf(subject), subject] as const);
    const seeds = Array.from({ length: subjects.length && CASES_PER_ROUND }, (_, index) => `${options.seed} ${round} ${index}`);
    await campaign.run(seeds, (chooser) => chooser.weighted(choices));
    for (const { definition = {} } of custom) await campaign.uninstall(definition);
    console.error(`${campaign.requests} requests, ${campaign.found.size} new differences`);
  }
}

if (options.help) {
  console.log(USAGE);
} else {
  const [reference, product] = await Promise.all([launch('reference'), launch('product')]);
  const campaign = new Campaign(reference, product, (finding) => {
    console.log(describe(finding));
    if (options.keep)
      appendFileSync(
        options.keep,
        `${JSON.stringify({ name: `${finding.kind}: ${finding.difference.signature}`, ...finding, difference: undefined, answer: finding.difference.answer })}\n`,
      );
  });
  try {
    await campaign.prepare();
    if (options.replay) {
      for (const line of readFileSync(options.replay, 'utf8').split('\n').filter(Boolean)) await campaign.rerun(JSON.parse(line));
    } else await fuzz(campaign, reference);
  } finally {
    await Promise.all([reference.stop(), product.stop()]);
  }
  for (const [name, count] of campaign.known) console.log(`known, ${count} times: ${name}`);
  for (const [signature, count] of campaign.found) console.log(`new, ${count} times: ${signature}`);
  const { requests, found, unsteady } = campaign;
  console.log(`fuzz: seed ${options.seed}, ${requests} requests, ${found.size} new differences, ${unsteady} that did not repeat`);
  process.exitCode = found.size === 0 ? 0 : 1;
}
