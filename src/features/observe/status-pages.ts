// /flagz and /statusz: how the server was started, and for how long it has run.
import { formatDuration } from '../../base/go-duration.ts';
import { serverFlags } from '../../config/flags.ts';
import { covers, JSON_TYPE, parseAccept } from '../../http/accept.ts';
import type { Exchange } from '../../http/exchange.ts';
import { formatTime } from '../../model/codec/time.ts';
import { gitVersion } from '../../model/release/version.ts';
import type { Core } from '../../rest/core.ts';

const TEXT = 'text/plain; charset=utf-8';
const GROUP = 'config.k8s.io';
const VERSIONS = ['v1beta1', 'v1alpha1'];
const COMPONENT = 'kube-apiserver';

interface Page {
  readonly kind: string;
  readonly members: object;
  readonly lines: readonly (readonly [label: string, value: string])[];
}

function send({ features }: Core, exchange: Exchange, { kind, members, lines }: Page): void {
  exchange.setHeader('x-content-type-options', 'nosniff');
  for (const offer of parseAccept(exchange.header('accept') || '*/*')) {
    const { g: group, v: version = '', as } = offer.parameters;
    if (!as && covers(offer, 'text/plain')) {
      const text = lines.map(([label, value]) => `${label}: ${value.replace(/\p{Cc}/gu, ' ')}\n`).join('');
      return void exchange.send(
        200,
        TEXT,
        `${COMPONENT} ${kind.toLowerCase()}\nThis text is for people, and its form may change.\n\n${text}`,
      );
    }
    const isStructured = as === kind && group === GROUP && VERSIONS.includes(version) && covers(offer, JSON_TYPE);
    if (isStructured && features.has('structuredStatusPages')) {
      const page = { kind, apiVersion: `${GROUP}/${version}`, metadata: { name: COMPONENT }, ...members };
      return void exchange.send(200, JSON_TYPE, JSON.stringify(page));
    }
  }
  exchange.send(406, TEXT, 'media type not acceptable, must be: text/plain\n');
}

function flagText(type: string | undefined, value: unknown): string {
  if (type === 'duration') return formatDuration(value as number);
  if (Array.isArray(value)) return `[${value.join()}]`;
  return typeof value === 'object' && value
    ? Object.entries(value)
        .map((pair) => pair.join('='))
        .join()
    : String(value);
}

export function sendFlags(core: Core, exchange: Exchange): void {
  const lines = Object.entries(core.flags)
    .map(([name, value]) => [name, flagText(serverFlags[name]?.type, value).replace(/(?<=:\/\/)[^/@\s,]*@/g, '')] as const)
    .sort();
  send(core, exchange, { kind: 'Flagz', members: { flags: Object.fromEntries(lines) }, lines });
}

export function sendStatus(core: Core, exchange: Exchange, startedAt: number): void {
  const members = {
    startTime: formatTime(startedAt),
    uptimeSeconds: Math.floor((core.clock.now() - startedAt) / 1000),
    goVersion: `node${process.versions.node}`,
    binaryVersion: gitVersion(core.features.release).slice(1),
    emulationVersion: `1.${core.features.release}`,
    paths: core.routes.paths().filter((path) => /^\/(?:[a-z]+z|metrics|version)$/.test(path)),
  };
  const lines = [
    ['Started', members.startTime],
    ['Up', formatDuration(members.uptimeSeconds * 1000)],
    ['Runtime version', members.goVersion],
    ['Binary version', members.binaryVersion],
    ['Emulation version', members.emulationVersion],
    ['Paths', members.paths.join(' ')],
  ] as const;
  send(core, exchange, { kind: 'Statusz', members, lines });
}
