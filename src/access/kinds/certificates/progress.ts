// How a request moves on: an approver writes to `approval`, and then a signer to `status`. Neither can be undone.
import { clone, isEqual } from '../../../base/json.ts';
import { formatTime } from '../../../model/codec/time.ts';
import type {
  CertificateSigningRequest,
  CertificateSigningRequestCondition,
} from '../../../model/schema/types/certificates-v1.ts';
import type { Field, Rule } from '../../../model/validation/field.ts';
import { distinctBy } from '../../../model/validation/lists.ts';
import { each, fields, oneOf, required } from '../../../model/validation/rules.ts';
import type { Part, Update } from '../../../rest/kind.ts';
import { certificateProblem } from './pem.ts';

type Request = CertificateSigningRequest;
type Condition = CertificateSigningRequestCondition;

const DECISIONS = ['Approved', 'Denied'];
const FINAL = [...DECISIONS, 'Failed'];

export const conditionsOfType = ({ status }: Request, type: string): Condition[] =>
  (status.conditions ?? []).filter((one) => one.type === type);

const condition = fields<Condition>({ type: required() }, (field) => {
  field.at('status').check(required(FINAL.includes(field.value.type) ? oneOf('True') : oneOf('False', 'True', 'Unknown')));
});

const oneDecision: Rule<readonly Condition[]> = (conditions) => {
  if (DECISIONS.every((decision) => conditions.value.some(({ type }) => type === decision)))
    conditions.with(DECISIONS).invalid('a request cannot be both Approved and Denied');
};

function checkConditions(request: Field<Request>, old: Request): void {
  const conditions = request.at('status').at('conditions');
  conditions.check(each(condition), oneDecision, distinctBy('type'));
  for (const type of FINAL) {
    if (conditionsOfType(request.value, type).length < conditionsOfType(old, type).length)
      conditions.forbidden(`the condition ${type} cannot be removed`);
  }
}

function stampConditions({ status }: Request, { core, old }: Update<Request>): void {
  const now = formatTime(core.clock.now());
  const before = new Map(old.status.conditions?.map((one) => [`${one.type}=${one.status}`, one.lastTransitionTime]));
  for (const one of status.conditions ?? []) {
    one.lastUpdateTime ??= now;
    one.lastTransitionTime ??= before.get(`${one.type}=${one.status}`) ?? now;
  }
}

export const approval: Part<Request> = {
  hasNoTable: true,
  ignored: [['spec'], ['status', 'certificate']],
  prepare(request, write) {
    stampConditions(request, write);
    request.spec = write.old.spec;
    request.status = { ...write.old.status, conditions: request.status.conditions };
  },
  validate: checkConditions,
};

export const status: Part<Request> = {
  ignored: [['spec'], ['status', 'conditions']],
  prepare(request, write) {
    // A signer's edits to a decision are dropped. Adding or removing one is left for validation to refuse.
    const decided = new Map(DECISIONS.map((type) => [type, conditionsOfType(write.old, type)[0]]));
    request.status.conditions = request.status.conditions?.map((one) => clone(decided.get(one.type) ?? one));
    stampConditions(request, write);
  },
  validate(request, old) {
    checkConditions(request, old);
    for (const type of DECISIONS) {
      if (conditionsOfType(request.value, type).length > conditionsOfType(old, type).length) {
        request
          .at('status')
          .at('conditions')
          .forbidden(`the condition ${type} can be added only through the approval subresource`);
      }
    }
    const certificate = request.at('status').at('certificate');
    if (isEqual(certificate.value, old.status.certificate)) return;
    const problem = certificateProblem(certificate.value);
    if (problem) certificate.with('<certificate data>').invalid(problem);
    if (old.status.certificate) certificate.forbidden('an issued certificate cannot be changed');
  },
};
