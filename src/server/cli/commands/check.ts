import { ConfigurationError } from '../../../base/errors.ts';
import { getMember } from '../../../base/json.ts';
import { list, repeated, text, toggle } from '../../../config/flag.ts';
import { type Flags, serverFlags } from '../../../config/flags.ts';
import { DEFAULT_RELEASE, NEWEST_RELEASE, OLDEST_RELEASE, RELEASES } from '../../../model/release/history.ts';
import { isDnsLabel } from '../../../model/validation/names.ts';
import { check } from '../../check/index.ts';
import { FORMATS, printable } from '../../check/output.ts';
import { parseArguments } from '../arguments.ts';
import { wantsHelp } from '../help.ts';

const USAGE = `Says whether a cluster would take these manifests, with no cluster. It calls nothing, and prints no Secret's values.

  pinnace check deploy/ app.yaml
  helm template shop ./chart | pinnace check --release 1.32,1.${DEFAULT_RELEASE}

  --release LIST         Releases from 1.${OLDEST_RELEASE} to 1.${NEWEST_RELEASE}, such as 1.33,1.35 or 1.33-1.35 or all (default 1.${DEFAULT_RELEASE})
  --crds PATH            A file or folder with CRDs that the cluster has. May be repeated
  --with PATH            The same for any objects: policies, labelled namespaces, quotas, classes
  -n, --namespace NAME   For the objects that name none (default "default")
  -o, --output FORMAT    text, json or github (default text)
  --warnings-as-errors   Fail for warnings too
  --skip-unknown-kinds   Pass over custom resources whose CRD was not given
  --skip-other-files     Pass over named files that are no manifests, as is done in folders

As for the server: --feature-gates, --runtime-config, --service-cluster-ip-range and --service-node-port-range.
With no file, or with -, it reads standard input. It exits with 0 for yes, 1 for problems, and 2 for a wrong call.`;

const CLUSTER_FLAGS = ['feature-gates', 'runtime-config', 'service-cluster-ip-range', 'service-node-port-range'];

const FLAGS = {
  ...Object.fromEntries(Object.entries(serverFlags).filter(([name]) => CLUSTER_FLAGS.includes(name))),
  release: list([], 'The releases.'),
  crds: repeated('CRDs that the cluster has.'),
  with: repeated('Objects that the cluster has.'),
  namespace: text('default', 'For the objects that name none.'),
  output: text('text', 'The format.'),
  'warnings-as-errors': toggle(false, 'Fail for warnings too.'),
  'skip-unknown-kinds': toggle(false, 'Pass over custom resources without a CRD.'),
  'skip-other-files': toggle(false, 'Pass over named files that are no manifests.'),
};

function releasesNamed(word: string): number[] {
  if (word === 'all') return RELEASES;
  const ends = word.split('-').map((end) => Number(/^v?1\.(\d+)(?:\.\d+)?$/.exec(end.trim())?.[1]));
  const [first = 0, last = first] = ends;
  if (ends.length <= 2 && first <= last && ends.every((end) => RELEASES.includes(end)))
    return RELEASES.filter((release) => release >= first && release <= last);
  throw new ConfigurationError(
    `--release takes releases from 1.${OLDEST_RELEASE} to 1.${NEWEST_RELEASE}, a range of them, or "all", not ${JSON.stringify(word)}`,
  );
}

/** Gives whether the manifests passed. */
async function checkAndPrint(args: readonly string[]): Promise<boolean> {
  const { given, operands } = parseArguments(FLAGS, args, { n: 'namespace', o: 'output' });
  const { release = [`1.${DEFAULT_RELEASE}`], namespace = 'default', output = 'text' } = given;
  const format = getMember(FORMATS, output);
  if (!format) throw new ConfigurationError(`--output takes ${Object.keys(FORMATS).join(', ')}, not ${JSON.stringify(output)}`);
  if (!isDnsLabel(namespace)) throw new ConfigurationError(`--namespace: ${JSON.stringify(namespace)} is no name of a namespace`);
  if (operands.length === 0 && process.stdin.isTTY)
    throw new ConfigurationError('name files or folders, or pipe manifests in (see --help)');
  const named = new Set((release.length > 0 ? release : ['']).flatMap(releasesNamed));

  const report = await check({
    paths: operands.length > 0 ? operands : ['-'],
    crds: given.crds ?? [],
    with: given.with ?? [],
    releases: RELEASES.filter((each) => named.has(each)),
    namespace,
    skipsOtherFiles: given['skip-other-files'] ?? false,
    skipsUnknownKinds: given['skip-unknown-kinds'] ?? false,
    flags: Object.fromEntries(Object.entries(given).filter(([name]) => CLUSTER_FLAGS.includes(name))) as Partial<Flags>,
  });
  // Unlike a write to the stream, this does not fail when a reader such as `head` has had enough.
  console.log(format(report).join('\n'));
  return !report.findings.some(({ severity }) => severity === 'error' || (severity === 'warning' && given['warnings-as-errors']));
}

export async function run(args: readonly string[]): Promise<void> {
  if (wantsHelp(args)) return console.log(USAGE);
  try {
    process.exitCode = (await checkAndPrint(args)) ? 0 : 1;
  } catch (cause) {
    if (!(cause instanceof ConfigurationError)) throw cause;
    console.error(`Error: ${printable(cause.message)}`);
    process.exitCode = 2;
  }
}
