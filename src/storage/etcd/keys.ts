import { posix } from 'node:path';

const ROOT = '/registry/';

/** The rest of the server always says `/registry/`, and etcd holds that under --etcd-prefix. */
export class KeyPrefix {
  /** With a slash at each end. */
  readonly root: string;

  constructor(etcdPrefix: string) {
    this.root = posix.join('/', etcdPrefix, '/');
  }

  toEtcd(key: string): string {
    if (!key.startsWith(ROOT)) throw new Error(`A key must begin with ${ROOT}`);
    return this.root === ROOT ? key : this.root + key.slice(ROOT.length);
  }

  fromEtcd(key: string): string {
    return this.root === ROOT ? key : ROOT + key.slice(this.root.length);
  }
}
