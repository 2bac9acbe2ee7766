// What a ValidatingAdmissionPolicy will say to requests that no dry run can try yet.
import { admissionRequest, policySees, type AdmissionRequest, type Policy } from './requests.js';
import { field, HOLD, HOLD_NOTE, listField, ownFinalizers, textField } from '../model/object.js';
import type { KubeObject } from '../model/object.js';
import type { Snapshot } from '../model/snapshot.js';
import { ERROR, evaluate, type Names, type Value } from './cel/evaluate.js';
import { parse, type Expression } from './cel/parse.js';
import type { Foreseen } from './foreseen.js';

type Verdict = 'admits' | 'denies' | 'unsure';

export interface Objection {
  readonly policy: string;
  /** Otherwise it only may deny the request. */
  readonly certain: boolean;
}

/**
 * Matches the expressions that may treat lifting a hold differently from placing one. A dry run can test only the
 * placing.
 */
const ABOUT_LIFTING = /finalizers|deletion(Timestamp|GracePeriodSeconds)|oldObject\S*annotations\S*\.all\(/;
const SOME_TIME = '2000-01-01T00:00:00Z';

/** Gives the policy, if any, that may stop this user from lifting a hold on an object. */
export function liftObjections(
  snapshot: Snapshot,
  { policies = [], user }: Foreseen,
): (object: KubeObject) => Objection | undefined {
  const compiled = policies.flatMap((policy) => {
    const validations = validationsAboutLifting(policy);
    return validations.length > 0 ? { policy, verdictOn: compile(policy, validations) } : [];
  });
  return (object) => {
    const objections = compiled.flatMap(({ policy, verdictOn }) => {
      const request = admissionRequest(snapshot, 'UPDATE', object);
      const verdicts = policySees(policy, request) ? lifts(request, user).map(verdictOn) : [];
      if (verdicts.every((verdict) => verdict === 'admits')) return [];
      return { policy: policy.name, certain: verdicts[0] === 'denies' };
    });
    return objections.find(({ certain }) => certain) ?? objections[0];
  };
}

/** Gives the policy, if any, that is certain to deny an object's delete even once its Namespace is terminating. */
export function lastingGuards(
  snapshot: Snapshot,
  { policies = [] }: Foreseen,
): (object: KubeObject) => string | undefined {
  const compiled = policies.map((policy) => ({
    policy,
    verdictOn: compile(policy, expressions(policy, 'validations')),
  }));
  const namespaceObject = partly({
    metadata: partly({ deletionTimestamp: SOME_TIME }),
    status: partly({ phase: 'Terminating' }),
  });
  return (object) => {
    // The namespace controller deletes whole collections, and such a request has no name.
    const request = admissionRequest(snapshot, 'DELETE', { ...object, name: '' });
    const names: Names = {
      object: null,
      oldObject: described(object),
      namespaceObject,
      request: partly({ operation: 'DELETE' }),
    };
    return compiled.find(
      ({ policy, verdictOn }) => policySees(policy, request) && verdictOn(names) === 'denies',
    )?.policy.name;
  };
}

function validationsAboutLifting(policy: Policy): string[] {
  const variables = new Set<string | undefined>();
  const isAbout = (source: string): boolean =>
    ABOUT_LIFTING.test(source) ||
    [...source.matchAll(/variables\.(\w+)/g)].some(([, name]) => variables.has(name));
  for (const variable of listField(policy.spec, 'variables')) {
    if (isAbout(textField(variable, 'expression') ?? '')) variables.add(textField(variable, 'name'));
  }
  const validations = expressions(policy, 'validations');
  return expressions(policy, 'matchConditions').some(isAbout) ? validations : validations.filter(isAbout);
}

/**
 * The requests that may lift a hold. The first is the usual one. The second follows a stall, with other
 * finalizers left, and the third follows a stop before the object is marked.
 */
function lifts({ object, namespace }: AdmissionRequest, user: Foreseen['user']): Names[] {
  const userInfo = partly(user ? { username: user.name, groups: [...user.groups] } : {});
  const request = partly({ operation: 'UPDATE', name: object.name, userInfo, dryRun: false });
  const lift = (finalizers: string[], deletionTimestamp?: string): Names => {
    const lifted = { ...object, finalizers, deletionTimestamp };
    const annotations = { ...object.annotations, [HOLD_NOTE]: 'a note' };
    return {
      request,
      object: described(lifted),
      oldObject: described({ ...lifted, annotations, finalizers: [...finalizers, HOLD] }),
      ...(namespace && { namespaceObject: described(namespace) }),
    };
  };
  return [lift([], SOME_TIME), lift(ownFinalizers(object), SOME_TIME), lift(ownFinalizers(object))];
}

/** The server leaves out lists and maps that are empty. */
function described(object: KubeObject): Value {
  const map = (fields: Names): Value | undefined =>
    Object.keys(fields).length > 0 ? { fields, complete: true } : undefined;
  const { name, namespace, deletionTimestamp, finalizers } = object;
  return partly({
    metadata: partly({
      name,
      namespace,
      deletionTimestamp,
      labels: map(object.labels),
      annotations: map(object.annotations),
      finalizers: finalizers.length > 0 ? [...finalizers] : undefined,
    }),
  });
}

function partly(fields: Names): Value {
  return { fields, complete: false };
}

function expressions({ spec }: Policy, key: string): string[] {
  return listField(spec, key).map((entry) => textField(entry, 'expression') ?? '');
}

function compile(policy: Policy, sources: readonly string[]): (names: Names) => Verdict {
  const conditions = expressions(policy, 'matchConditions').map(parse);
  const validations = sources.map(parse);
  const variables = listField(policy.spec, 'variables').map((variable) => ({
    name: textField(variable, 'name') ?? '',
    expression: parse(textField(variable, 'expression') ?? ''),
  }));
  const errorsAdmit = field(policy.spec, 'failurePolicy') === 'Ignore';

  return (given) => {
    const values: Record<string, Value> = {};
    const names: Names = { ...given, variables: partly(values) };
    const valueOf = (expression: Expression | undefined): Value => {
      const value = evaluate(expression, names);
      return value === ERROR ? errorsAdmit : value;
    };
    for (const { name, expression } of variables) values[name] = evaluate(expression, names);

    const matched = conditions.map((condition) => evaluate(condition, names));
    if (matched.includes(false)) return 'admits';
    if (matched.includes(ERROR)) return errorsAdmit ? 'admits' : 'unsure';
    const results = validations.map(valueOf);
    if (results.every((result) => result === true)) return 'admits';
    return results.includes(false) && matched.every((result) => result === true) ? 'denies' : 'unsure';
  };
}
