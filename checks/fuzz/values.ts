// Values at the edges of each type, and of the rules that Kubernetes has for it.
import type { Json } from '../../src/base/json.ts';
import { spelled } from './step.ts';

const words = (text: string): string[] => text.split(' ');
const long = (length: number): string => 'a'.repeat(length);

export const PLAIN_TEXTS = words('a b web app a-1 example.com example.com/a');

export const TEXTS = [
  ...['', '', ' ', ' a', 'a b', 'a\nb', 'é', '日本', '<&>', long(16), long(63), long(64), long(253), long(254)],
  ...words('A 1 0 -1 1a a- -a a. .a a..b a_b a/b a/b/c /a a/ . .. ../a /a/../b a:b a%b * */* *.a.com a,b a=b true None 5% 101%'),
  ...words('kubernetes.io/a k8s.io/a system:a system-a v1 apps/v1 a/v1/b cpu memory storage hugepages-2Mi requests.cpu'),
  ...words('192.0.2.1 192.0.02.1 127.0.0.1 0.0.0.0 2001:db8::1 2001:DB8:0::1 ::ffff:192.0.2.1 192.0.2.0/24 192.0.2.1/24'),
  ...words('2001:db8::/64 https://a.invalid/b http://a.invalid https://a.invalid?b 1-3 1,3'),
];

export const KEYS = [
  ...PLAIN_TEXTS,
  ...words('A a_b .. a/b/c cpu memory storage pods hugepages-2Mi kubernetes.io/a'),
  '',
  'a b',
  long(64),
];

/** The annotations and labels to which some kind gives a meaning. */
export const SPECIAL_KEYS = words(
  'kubernetes.io/config.mirror controller.kubernetes.io/pod-deletion-cost seccomp.security.alpha.kubernetes.io/pod ' +
    'container.apparmor.security.beta.kubernetes.io/app scheduler.alpha.kubernetes.io/tolerations kubernetes.io/ingress.class ' +
    'volume.beta.kubernetes.io/storage-class service.beta.kubernetes.io/load-balancer-source-ranges beta.kubernetes.io/os ' +
    'service.kubernetes.io/topology-mode deprecated.daemonset.template.generation kubernetes.io/service-account.name ' +
    'kubectl.kubernetes.io/last-applied-configuration kubernetes.io/metadata.name batch.kubernetes.io/job-name',
);

export const INTEGERS: Json[] = [
  ...[0, 0, 0, 1, 1, 2, 3, 10, -1, -1, 100, 101, 511, 512, 600, 65535, 65536, 100_001, 2 ** 31 - 1, 2 ** 31, -(2 ** 31)],
  ...words('1.0 1e2 1.5').map(spelled),
];
export const NUMBERS: Json[] = [0, 1, -1, 2, 0.5, 2.5, 100, ...words('1.0 1e2 -0.0').map(spelled)];
export const QUANTITIES: Json[] = [
  0,
  1,
  0.5,
  '',
  ...words('0 1 -1 2 100m 1500m 0.0001 1Gi 1.5Gi 1024Mi 1e3 1E 8Ei 1k 1K +1 .5 lots'),
];
export const COUNTS: Json[] = [0, 1, -1, 80, 65536, '', ...words('0 80 0% 25% 100% 101% -5% http a--b')];
export const BYTES = ['', 'YQ==', 'YQ', 'e30=', 'not base64'];
export const TIMES = [
  ...words('2020-01-02T03:04:05Z 2021-01-02T03:04:05Z 2020-01-02T03:04:05.500000Z 2020-01-02T03:04:05+02:00'),
  ...words('0001-01-01T00:00:00Z 1970-01-01T00:00:00Z 2020-01-02'),
  '',
];

/** One of each type, for a place that expects another. */
export const MISFITS: Json[] = ['a', 1, true, [], {}, ['a'], [null], { a: 'b' }, [{}]];
