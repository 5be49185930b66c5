// envtest starts its programs in process groups of their own, so nothing ends them when the test is killed or times out.
import { rmSync } from 'node:fs';
import { basename } from 'node:path';

const POLL_MS = 200;
/** envtest makes and removes folders of this name. Any other is the user's. */
const ENVTESTS_OWN = /^k8s_test_framework_\d+$/;

/** Ends this process when `parent` has gone, and removes the folder that envtest made for it. */
export function endWithParent(parent: number, folder: string): void {
  const check = (): void => {
    if (process.ppid === parent) return;
    if (ENVTESTS_OWN.test(basename(folder))) rmSync(folder, { recursive: true, force: true });
    process.exit(1);
  };
  check();
  setInterval(check, POLL_MS).unref();
}
