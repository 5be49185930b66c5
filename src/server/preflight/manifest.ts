// Finds kube-apiserver's command line in the manifest of its pod.
import { posix } from 'node:path';
import { fileError } from '../../config/files.ts';
import { listOf, needed, record, text, word } from '../../config/shape.ts';
import { readYamlFile } from '../../config/yaml-file.ts';

const container = record(
  {
    command: listOf(text),
    args: listOf(text),
    env: listOf(
      record(
        { name: text, value: text, valueFrom: record({ fieldRef: record({ fieldPath: text }, 'ignored') }, 'ignored') },
        'ignored',
      ),
    ),
    volumeMounts: listOf(record({ name: text, mountPath: needed(text), subPath: text }, 'ignored')),
  },
  'ignored',
);
const volume = record({ name: text, hostPath: record({ path: needed(text) }, 'ignored') }, 'ignored');
const pod = record(
  {
    kind: needed(word('Pod')),
    spec: needed(record({ containers: needed(listOf(container)), volumes: listOf(volume) }, 'ignored')),
  },
  'ignored',
);

/** Stands for the pod's own address, which only the kubelet knows. */
const SOME_ADDRESS = '192.0.2.1';

export const isServerProgram = (word: string): boolean => /^(kube-apiserver|pinnace)$/.test(posix.basename(word));

export interface CommandLine {
  readonly args: readonly string[];
  /** Where a file that the server would see at this path is on this machine. */
  locate(path: string): string;
}

export function readManifest(path: string): CommandLine {
  const { containers, volumes = [] } = readYamlFile('manifest', path, pod).spec;
  for (const { command = [], args = [], env = [], volumeMounts = [] } of containers) {
    const words = [...command, ...args];
    const start = words.findIndex(isServerProgram);
    if (start < 0) continue;
    const values = new Map(
      env.map(({ name, value, valueFrom }) => [name, /IP$/.test(valueFrom?.fieldRef?.fieldPath ?? '') ? SOME_ADDRESS : value]),
    );
    const mounts = volumeMounts.toSorted((a, b) => b.mountPath.length - a.mountPath.length);
    return {
      args: words.slice(start + 1).map((arg) => arg.replace(/\$\((\w+)\)/g, (whole, name) => values.get(name) ?? whole)),
      locate(inside) {
        const mount = mounts.find(({ mountPath }) => `${inside}/`.startsWith(posix.join(mountPath, '/')));
        const outside = volumes.find(({ name }) => name === mount?.name)?.hostPath?.path;
        return mount && outside ? posix.join(outside, mount.subPath ?? '', posix.relative(mount.mountPath, inside)) : inside;
      },
    };
  }
  throw fileError('manifest', path, 'none of its containers runs kube-apiserver. Give the flags after --');
}
