/// <reference lib="esnext.disposable" preserve="true" />
// The library's whole public surface. It imports nothing, so that no inner type becomes a promise by accident.

/** The path or file URL of a file or folder, or the object itself. Of a folder, the .yaml, .yml and .json files are read. */
export type ManifestSource = string | object;

/** A path, or a file URL. */
export type FileName = string | { readonly href: string };

export interface ServerOptions {
  /** The release of Kubernetes to be, from '1.28' to '1.37'. The default is '1.36'. */
  readonly release?: string;
  /** Simulated nodes, with the controllers and the scheduler that make workloads run on them. Their pods run nothing. */
  readonly nodes?: number | readonly NodeOptions[];
  /** Of these, only the CustomResourceDefinitions are loaded. They are established when the server is ready. */
  readonly crds?: ManifestSource | readonly ManifestSource[];
  /** Objects of any kind. One that exists already is changed by server-side apply. */
  readonly manifests?: ManifestSource | readonly ManifestSource[];
  /** Starts with the objects and time of a snapshot, or of its file. Its server's other options hold too, unless given again. */
  readonly snapshot?: Snapshot | FileName;
  /** All built-in controllers run, except those that are set to false. */
  readonly controllers?: boolean | Controllers;
  /** These run after the built-in plugins and the webhooks of their phase. */
  readonly admission?: { readonly mutate?: readonly AdmissionPlugin[]; readonly validate?: readonly AdmissionPlugin[] };
  /** Sends the calls of admission and conversion webhooks to a port on 127.0.0.1. The first route that fits is taken. */
  readonly webhooks?: WebhookRoute | readonly WebhookRoute[];
  /** kube-apiserver's flags, without the dashes and with values as on its command line: `{ 'event-ttl': '5m' }`. */
  readonly flags?: Readonly<Record<string, string | number | boolean | readonly string[] | undefined>>;
  /** Gets each line of the server's log. Without it, nothing is logged. */
  readonly log?: (line: string) => void;
}

export interface Controllers {
  readonly garbageCollection?: boolean;
  readonly namespaceDeletion?: boolean;
  readonly defaultServiceAccounts?: boolean;
  readonly rootCaConfigMap?: boolean;
  readonly clusterRoleAggregation?: boolean;
  readonly quotaUsage?: boolean;
  readonly volumeProtection?: boolean;
  /** With `nodes`: all else that kube-controller-manager would do, such as making the pods of a Deployment. */
  readonly workloads?: boolean;
  /** With `nodes`: the placing of pods that name no other scheduler. */
  readonly scheduler?: boolean;
}

export interface WebhookRoute {
  readonly port: number;
  /** Only for the webhooks that name this Service, as `namespace/name`. Without it, for all. */
  readonly service?: string;
  /** Whether the port speaks HTTPS, with any certificate, and not plain HTTP. */
  readonly tls?: boolean;
}

/** What a client needs in order to call the server as one user. */
export interface Identity {
  /** A fresh copy, in the shape of the file. */
  readonly kubeconfig: Kubeconfig;
  /** The file is written when this is first read, and removed when the server stops. */
  readonly kubeconfigPath: string;
  /** In PEM, as `node:https` and `node:http2` take them. */
  readonly tls: { readonly ca: string; readonly cert: string; readonly key: string };
}

export interface Kubeconfig {
  apiVersion: 'v1';
  kind: 'Config';
  'current-context': string;
  contexts: { name: string; context: { cluster: string; user: string } }[];
  clusters: { name: string; cluster: { server: string; 'certificate-authority-data': string } }[];
  users: { name: string; user: { 'client-certificate-data': string; 'client-key-data': string } }[];
}

/** A running server. As an identity, it is the administrator. */
export interface Server extends Identity, AsyncDisposable {
  readonly url: string;
  readonly faults: Faults;
  readonly clock: Clock;
  /** These two need the option `nodes`. */
  readonly nodes: Nodes;
  readonly pods: Pods;
  as(user: string, groups?: readonly string[]): Identity;
  /** Resolves when the built-in controllers have done all that they can do for now. */
  settled(): Promise<void>;
  /** The present state, from which any number of independent servers can start, also after this one has stopped. */
  snapshot(): Promise<Snapshot>;
  /** Ends all watches and connections. It may be called again. */
  stop(): Promise<void>;
}

/** For `startServer`, in the process and thread that made it. */
export interface Snapshot {
  readonly [Symbol.toStringTag]: 'Snapshot';
  /** Writes a file that any process or worker can give as the option `snapshot`. It holds the server's keys. */
  save(file: FileName): Promise<void>;
}

/** The server's time, which runs at the usual speed and can be moved on. */
export interface Clock {
  now(): Date;
  /** Resolves when what fell due on the way has happened: Events and tokens have expired, and watches have timed out. */
  advance(milliseconds: number): Promise<void>;
}

/** What is left out matches every request. Of a list, one item must fit. */
export interface RequestMatch {
  /** As in RBAC: get, list, watch, create, update, patch, delete or deletecollection. */
  readonly verb?: string | readonly string[];
  /** The plural name, with its group or without, and any subresource: `pods`, `deployments.apps`, `widgets/status`. */
  readonly resource?: string | readonly string[];
  readonly user?: string | readonly string[];
  readonly namespace?: string | readonly string[];
  readonly name?: string | readonly string[];
}

export interface FaultOptions extends RequestMatch {
  /** The fault ends after this many hits. Without it, it lasts until it is removed. */
  readonly times?: number;
}

export interface Fault extends Disposable {
  /** How many requests have met it. */
  readonly hits: number;
  /** Also lets go the requests that it holds. */
  remove(): void;
}

export interface Faults {
  /** Holds requests for this long by the server's clock, and then serves them. */
  delay(options: FaultOptions & { readonly milliseconds: number }): Fault;
  /** Answers with a Status, by default a 500, and changes nothing. */
  error(
    options?: FaultOptions & { readonly code?: number; readonly message?: string; readonly retryAfterSeconds?: number },
  ): Fault;
  /** Answers with the 409 of a write that lost a race. Without a verb, it is for updates and patches. */
  conflict(options?: FaultOptions): Fault;
  /** Writes wait at the store until the fault is removed, while reads go on. */
  stallStorage(options?: FaultOptions): Fault;
  /** Breaks off the open watches, and says how many those were. */
  dropWatches(match?: RequestMatch): number;
  /** Every resourceVersion so far becomes too old. Open watches end with a 410. */
  expireHistory(match?: Pick<RequestMatch, 'resource'>): Promise<void>;
  /** Removes all faults. */
  clear(): void;
}

export interface NodeOptions {
  /** The default is `node-1`, `node-2` and so on. */
  readonly name?: string;
  readonly labels?: Readonly<Record<string, string>>;
  readonly taints?: readonly { readonly key: string; readonly value?: string; readonly effect: string }[];
  /** Over the default of 32 cpu, 128Gi of memory and 110 pods. */
  readonly capacity?: Readonly<Record<string, string | number>>;
}

/** Each resolves once the cluster has settled. */
export interface Nodes {
  /** Gives its name. */
  add(options?: NodeOptions): Promise<string>;
  /** It is not ready from now on. Its pods are evicted when they stop tolerating that, by default after five minutes. */
  lose(name: string): Promise<void>;
  recover(name: string): Promise<void>;
}

/** What is left out matches every container. An init container is matched only by `image` or `container`. */
export interface PodMatch {
  /** The pod's labels, or a selector such as `app=web,tier!=db`. */
  readonly selector?: string | Readonly<Record<string, string>>;
  readonly namespace?: string;
  /** Without a tag, any tag. */
  readonly image?: string;
  readonly container?: string;
}

export interface ExitOptions extends PodMatch {
  /** How long each run lasts, by the server's clock. The default is 0. */
  readonly afterMilliseconds?: number;
  /** The rule ends after this many exits. */
  readonly times?: number;
}

/** A rule holds for the pods that there are and for later ones, until it is removed. */
export interface Pods {
  /** Containers exit with 1, and back off if they are to be restarted. */
  crash(options?: ExitOptions): Fault;
  exit(options: ExitOptions & { readonly code: number }): Fault;
  failPull(match?: PodMatch): Fault;
  neverReady(match?: PodMatch): Fault;
  /** Containers stay in ContainerCreating for this long. */
  startSlowly(options: PodMatch & { readonly milliseconds: number }): Fault;
  /** What `kubectl logs` shows. */
  log(options: PodMatch & { readonly lines: string | readonly string[] }): Fault;
  /** Removes all rules. */
  clear(): void;
}

/** It refuses a request by throwing, which the client sees as a 403 with the error's message. */
export type AdmissionPlugin = (request: AdmissionRequest) => unknown;

export interface AdmissionRequest {
  readonly operation: 'CREATE' | 'UPDATE' | 'DELETE' | 'CONNECT';
  /** The plural name and any group: `pods`, `deployments.apps`. */
  readonly resource: string;
  /** This and the next two are empty when there is none. */
  readonly subresource: string;
  readonly namespace: string;
  readonly name: string;
  readonly user: { readonly name: string; readonly groups: readonly string[] };
  readonly dryRun: boolean;
  /** A mutating plugin changes it in place. There is none on DELETE. */
  readonly object: KubernetesObject | undefined;
  readonly oldObject: KubernetesObject | undefined;
  /** Sends the client a warning. */
  warn(message: string): void;
}

export interface KubernetesObject {
  apiVersion: string;
  kind: string;
  metadata: {
    name?: string;
    namespace?: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
    finalizers?: string[];
    [field: string]: unknown;
  };
  [field: string]: unknown;
}
