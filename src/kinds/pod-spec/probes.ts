// Probes and lifecycle hooks.
import { typeFacts } from '../../model/schema/facts.ts';
import type {
  Container,
  ExecAction,
  GRPCAction,
  HTTPGetAction,
  HTTPHeader,
  Lifecycle,
  LifecycleHandler,
  PodSpec,
  Probe,
  TCPSocketAction,
} from '../../model/schema/types/core-v1.ts';
import type { Field, Rule } from '../../model/validation/field.ts';
import { portNumberOrName } from '../../model/validation/ip.ts';
import { all, atLeast, between, fields, nonNegative, oneOf, required, satisfies } from '../../model/validation/rules.ts';
import { exactlyOne } from '../../model/validation/union.ts';

const headerNames: Rule<readonly HTTPHeader[]> = (headers) => {
  for (const { name } of headers.value)
    if (!/^[-A-Za-z\d]+$/.test(name)) headers.with(name).invalid("a header's name must be letters, digits and '-'");
};

const exec = fields<ExecAction>({ command: required() });
const httpGet = fields<HTTPGetAction>({ port: portNumberOrName, scheme: oneOf('HTTP', 'HTTPS'), httpHeaders: headerNames });
const tcpSocket = fields<TCPSocketAction>({ port: portNumberOrName });
const grpc = fields<GRPCAction>({ port: portNumberOrName });

const probe = all(
  exactlyOne<Probe>('handler type', { exec, httpGet, tcpSocket, grpc }),
  fields<Probe>({
    initialDelaySeconds: nonNegative,
    timeoutSeconds: nonNegative,
    periodSeconds: nonNegative,
    successThreshold: nonNegative,
    failureThreshold: nonNegative,
    terminationGracePeriodSeconds: atLeast(1),
  }),
);

/** A liveness or startup probe, whose failure ends the container. */
export const fatalProbe: Rule<Probe> = all(
  probe,
  fields<Probe>({ successThreshold: satisfies((count) => count === 1, 'must be 1') }),
);

export const readinessProbe: Rule<Probe> = all(
  probe,
  fields<Probe>({
    terminationGracePeriodSeconds: (field) => field.invalid('does not apply to a readiness probe, which ends no container'),
  }),
);

// How long a hook may sleep depends on the pod: see checkSleeps.
const hook = exactlyOne<LifecycleHandler>('handler type', { exec, httpGet, tcpSocket, sleep: all() });

export const lifecycle: Rule<Lifecycle> = fields<Lifecycle>({ postStart: hook, preStop: hook });

export function checkSleeps(container: Field<Container>, { terminationGracePeriodSeconds = 0 }: PodSpec): void {
  for (const name of ['postStart', 'preStop'] as const) {
    const handler = container.at('lifecycle').at(name);
    if (!handler.value?.sleep || handler.value.exec || handler.value.httpGet || handler.value.tcpSocket) continue;
    const seconds = handler.child('sleep', handler.value.sleep.seconds);
    const takesZero = seconds.scope.features.has('PodLifecycleSleepActionAllowZero') || seconds.scope.old;
    seconds.check(between(takesZero ? 0 : 1, Number(terminationGracePeriodSeconds)));
  }
}

export function checkStopSignal(container: Field<Container>, { os }: PodSpec): void {
  const signal = container.at('lifecycle').at('stopSignal');
  if (!os) signal.forbidden('needs spec.os.name to be set');
  else if (os.name === 'windows') signal.check(oneOf('SIGKILL', 'SIGTERM'));
  else if (os.name === 'linux') signal.check(oneOf(...(typeFacts('io.k8s.api.core.v1.Lifecycle').fields.stopSignal?.enum ?? [])));
}
