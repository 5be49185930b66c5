// The subcommands, in the order of the help. Each is loaded only when it runs.

export interface Command {
  /** Prints its own help for `--help`. Throws a ConfigurationError for what the user can put right. */
  run(args: readonly string[]): Promise<void>;
}

interface Subcommand {
  /** Its line in `pinnace --help`. */
  readonly summary: string;
  load(): Promise<Command>;
}

export const SUBCOMMANDS: Readonly<Record<string, Subcommand>> = {
  up: {
    summary: 'Run a server on this machine, with its own certificates and a kubeconfig',
    load: () => import('./commands/up.ts'),
  },
  exec: {
    summary: 'Run a command against a throwaway server, with KUBECONFIG set',
    load: () => import('./commands/exec.ts'),
  },
  envtest: {
    summary: "Print a folder for KUBEBUILDER_ASSETS, so that Go's envtest runs on Pinnace",
    load: () => import('./commands/envtest.ts'),
  },
  check: {
    summary: 'Say whether a cluster would take these manifests, with no cluster',
    load: () => import('./commands/check.ts'),
  },
  why: {
    summary: 'Ask a running server why a request was refused, or who changed an object',
    load: () => import('./commands/why.ts'),
  },
  snapshot: {
    summary: 'Back a store up to a file, or restore one',
    load: () => import('./commands/snapshot.ts'),
  },
  verify: {
    summary: 'Check a data folder or a snapshot, and name what is damaged',
    load: () => import('./commands/verify.ts'),
  },
  salvage: {
    summary: 'Copy what is sound in a damaged one into a new folder',
    load: () => import('./commands/salvage.ts'),
  },
  migrate: {
    summary: 'Move the data between the embedded store and etcd',
    load: () => import('./commands/migrate.ts'),
  },
  preflight: {
    summary: "Say whether Pinnace can take a kube-apiserver's place",
    load: () => import('./commands/preflight.ts'),
  },
};
