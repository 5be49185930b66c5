import { homedir } from 'node:os';
import { join } from 'node:path';

/** Where `pinnace up` keeps its data and kubeconfig, unless --data-dir says otherwise. */
export const defaultFolder = (): string => join(process.env.XDG_DATA_HOME || join(homedir(), '.local', 'share'), 'pinnace');
