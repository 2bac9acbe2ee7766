// What a ValidatingAdmissionPolicy will say to requests that no dry run can try yet. It is loaded only where a cluster
// has one, since CEL's parser is slow to load.
import { HOLD, isKind, isMarked, ownFinalizers, type KubeObject } from '../model/object.js';
import { and, compile, ERROR, isSame, partly, unknown, type Names, type Value } from './cel.js';
import type { Binding, ParamRef, Policy } from './configuration.js';
import type { Foreseen, PolicyJudge } from './foreseen.js';
import { bindingsFor, type AdmissionRequest } from './matching.js';

/** A binding's parameters, as they were read. */
export interface Params {
  /** The one namespace that was listed. */
  readonly namespace?: string;
  readonly found: readonly { readonly namespace?: string; readonly isMember: boolean }[];
}

/** What a run changes of an object's metadata. */
type State = Record<
  'finalizers' | 'annotations' | 'deletionTimestamp' | 'deletionGracePeriodSeconds',
  Value | undefined
>;

type LiftingDenial = ReturnType<PolicyJudge['deniesLifting']>;

const DAEMON_SET = { group: 'apps', kind: 'DaemonSet' };

export function judgeOf(
  policy: Policy,
  params: ReadonlyMap<ParamRef, Params>,
  user: Foreseen['user'],
): PolicyJudge {
  const conditions = policy.conditions.map(compile);
  const variables = policy.variables.map(({ name, expression }) => ({ name, valueIn: compile(expression) }));
  const validations = policy.validations.map(compile);
  const onError = !policy.failsClosed;

  /** Whether each validation admits a request. */
  function validate(given: Names, some: typeof validations): Value[] {
    // The server gives a condition no Namespace.
    const matched = and(conditions.map((valueIn) => valueIn({ ...given, namespaceObject: null })));
    if (matched === false || matched === ERROR) return some.map(() => matched === false || onError);
    let values: Names = {};
    const names = (): Names => ({ ...given, variables: partly('variables', values) });
    for (const { name, valueIn } of variables) values = { ...values, [name]: valueIn(names()) };
    // A condition that is unknown may fail, and so deny what every validation admits.
    return some.map((valueIn) => {
      const value = valueIn(names());
      const admits = value === ERROR ? onError : value;
      return matched === true || (admits === true && onError) ? admits : unknown(matched, admits);
    });
  }

  /** What a binding makes of a validation's answer. With `later`, a parameter that is a member may have gone. */
  function underBinding(
    { paramRef }: Binding,
    { namespace }: KubeObject,
    admits: Value,
    later: boolean,
  ): Value {
    if (!paramRef) return admits;
    const without = !paramRef.isRequired || onError;
    const read = params.get(paramRef);
    const wanted = paramRef.namespace ?? namespace;
    const found = read?.found.filter((param) => (param.namespace ?? wanted) === wanted);
    if (found?.some(({ isMember }) => !isMember || !later)) return admits;
    const isMissing = found?.length === 0 && (read?.namespace ?? wanted) === wanted;
    return isMissing || admits === without ? without : unknown('params', admits);
  }

  function answersTo(
    request: AdmissionRequest,
    names: Names,
    some: typeof validations,
    later: boolean,
  ): Value[] {
    const results = validate(names, some);
    const bindings = bindingsFor(policy, request);
    return results.map((admits) =>
      and(bindings.map((binding) => underBinding(binding, request.object, admits, later))),
    );
  }

  // Most validations read nothing that a run changes. They say the same to lifting a hold as to placing one, which a
  // dry run tests. To find the others, each is evaluated with two different unknowns in the place of those fields.
  const [one, other] = ['one', 'other'].map((name) => {
    const state = {
      finalizers: unknown(name),
      annotations: unknown(name),
      deletionTimestamp: unknown(name),
      deletionGracePeriodSeconds: unknown(name),
    };
    const object = partly('object', { metadata: partly('metadata', state) });
    return validate({ object, oldObject: object }, validations);
  });
  const losesParam = policy.bindings.some(
    ({ paramRef }) => paramRef?.isRequired && params.get(paramRef)?.found.some(({ isMember }) => isMember),
  );
  const aboutLifting = validations.filter((_, n) => losesParam || !isSame(one![n], other![n]));

  function judgeLifting(request: AdmissionRequest): LiftingDenial {
    if (bindingsFor(policy, request).length === 0) return undefined;
    const { object } = request;
    const update = (from: State, to: State, later: boolean): Value[] =>
      answersTo(request, updateOf(request, user, from, to), aboutLifting, later);
    const lift = (finalizers: string[]): Value[] =>
      update(stateOf(object, [...finalizers, HOLD], true), stateOf(object, finalizers, true), true);
    const own = ownFinalizers(object);
    const [now, held] = [stateOf(object, own, false), stateOf(object, [...own, HOLD], false)];
    // A hold is usually the last finalizer when it is lifted. It may also be lifted after a stall, or after a stop
    // before the object is marked.
    const usual = lift([]);
    const lifts = [usual, own.length > 0 ? lift(own) : usual, update(held, now, true)];
    if (lifts.flat().every((admits) => admits === true)) return undefined;

    // Where a validation gives the same answer to any update of this object, the dry run of the hold learns it.
    const others = [update(now, held, false), update(held, held, false)];
    const objects = (admits: Value, n: number): boolean =>
      admits !== true && others.some((answers) => !isSame(answers[n], admits));
    if (usual.some((admits, n) => admits === false && objects(admits, n))) return 'would';
    return lifts.some((answers) => answers.some(objects)) ? 'may' : undefined;
  }

  // A run plans many times, and few objects change in between.
  const judged = new Map<string, LiftingDenial>();

  return {
    name: policy.name,
    isAboutLifting: aboutLifting.length > 0,

    deniesLifting(request) {
      const { object, namespace } = request;
      const key = `${object.uid} ${object.resourceVersion} ${namespace?.resourceVersion}`;
      if (!judged.has(key)) judged.set(key, judgeLifting(request));
      return judged.get(key);
    },

    deniesEmptying(request) {
      const { object } = request;
      const names: Names = {
        object: null,
        oldObject: described(object, stateOf(object, object.finalizers, false)),
        namespaceObject: partly('namespace', {
          metadata: partly('namespace metadata', { deletionTimestamp: partly('namespace mark') }),
          status: partly('namespace status', { phase: 'Terminating' }),
        }),
        request: partly('request', { operation: 'DELETE' }),
      };
      // The namespace controller deletes whole collections, and such a request has no name.
      const nameless = { ...request, object: { ...object, name: '' } };
      return answersTo(nameless, names, validations, true).includes(false);
    },
  };
}

function updateOf(
  { object, namespace }: AdmissionRequest,
  user: Foreseen['user'],
  from: State,
  to: State,
): Names {
  return {
    object: described(object, to),
    oldObject: described(object, from),
    ...(namespace && {
      namespaceObject: described(namespace, stateOf(namespace, namespace.finalizers, isMarked(namespace))),
    }),
    request: partly('request', {
      operation: 'UPDATE',
      name: object.name,
      namespace: object.namespace,
      kind: partly('kind', { kind: object.type.kind }),
      resource: partly('resource', { resource: object.type.plural }),
      subResource: undefined,
      userInfo: partly('user', user && { username: user.name, groups: [...user.groups] }),
      dryRun: false,
    }),
  };
}

function stateOf(object: KubeObject, finalizers: readonly string[], marked: boolean): State {
  const unread = [
    ...(object.unreadAnnotations ?? []),
    // A patch meets this annotation, which a read of the metadata lacks.
    ...(isKind(object, DAEMON_SET) ? ['deprecated.daemonset.template.generation'] : []),
  ];
  const annotations = [
    ...Object.entries(object.annotations),
    ...unread.map((key) => [key, partly(`${object.uid} ${key}`)] as const),
  ];
  const ifMarked = (key: string): Value | undefined => (marked ? partly(`${object.uid} ${key}`) : undefined);
  return {
    finalizers: finalizers.length > 0 ? [...finalizers] : undefined,
    annotations: mapOf(Object.fromEntries(annotations)),
    deletionTimestamp: ifMarked('deletionTimestamp'),
    deletionGracePeriodSeconds: ifMarked('deletionGracePeriodSeconds'),
  };
}

function described({ uid, name, namespace, labels }: KubeObject, state: State): Value {
  const metadata = partly(`${uid} metadata`, { name, namespace, labels: mapOf(labels), ...state });
  return partly(uid, { metadata });
}

/** The server leaves out a map that is empty. */
function mapOf(fields: Names): Value | undefined {
  return Object.keys(fields).length > 0 ? { fields } : undefined;
}
