// Expressions and policies for policies.js. None states its answer, which is the API server's to give.
// `since` is the first minor version of Kubernetes that accepts one.
import { CLEAN_UP } from '../../support/family.js';
import { HOLD } from '../../support/index.js';

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

const [NEW, OLD] = ['object.metadata', 'oldObject.metadata'];
const FAILS = `${NEW}.labels.absent`;
const UNREAD = 'object.spec.size > 1';

/** Each is evaluated as the hold, the last finalizer, is lifted from a terminating object. */
export const EXPRESSIONS = [
  // Literals and operators.
  'true || false && false',
  '!!true // a comment',
  String.raw`'\x61\u0062' == "ab" && r'\n'.size() == 2 && '''it's''' == "it's"`,
  '0x10 == 16 && -1 < 0 && 1.5 < 2.0',
  '7 / 2 * 2 + 7 % 2 - 1 == 6',
  'dyn(1) == 1.0',
  `size(${OLD}.finalizers) > 0.5`,
  "'a' + 'b' < 'b' && [1] + [2] == [1, 2]",
  '[1, 2] == [1] || [[1], [2]] != [[1], [2]]',
  "{'a': 1}.a == 1 && {'a': 1, 'b': 2} == {'b': 2, 'a': 1} && !('c' in {'a': 1})",
  "{'a': 1}['b'] == 1",
  `${NEW}.name.startsWith('case') ? ${NEW}.labels.tier == 'web' : ${FAILS} == 'a'`,
  `(${FAILS} == 'a' ? 1 : 1) == 1`,
  `true == (${NEW}.labels.tier in ['db'])`,
  // Errors, which one side of && and || can outweigh.
  `${FAILS} == 'a'`,
  `${FAILS} == 'a' || true`,
  `${FAILS} == 'a' && false`,
  `${FAILS} == 'a' || false`,
  `[${FAILS}].size() == 1`,
  `${UNREAD} || true`,
  `${UNREAD} && false`,
  `${FAILS}.matches('a')`,
  // Strings.
  `${NEW}.labels.tier.upperAscii() == 'DB' && 'DB'.lowerAscii().endsWith('b')`,
  `${OLD}.finalizers[0].split('/')[1] == 'hold'`,
  "'a/b/c'.split('/', 2) == ['a', 'b/c'] && ['a', 'b'].join('-').contains('-')",
  "'hold'.substring(1, 3) == 'ol' && size('hold') == 4",
  // What the request holds.
  `has(${NEW}.finalizers)`,
  `size(${NEW}.finalizers) == 0`,
  `${OLD}.finalizers == ['${HOLD}']`,
  `${OLD}.finalizers[1] == 'a'`,
  `${NEW}.deletionTimestamp != null`,
  `${NEW}.deletionTimestamp == ${OLD}.deletionTimestamp`,
  `has(${NEW}.deletionGracePeriodSeconds)`,
  `${NEW}.labels == ${OLD}.labels`,
  `${NEW}.labels == ${OLD}.annotations`,
  `${NEW} == ${OLD}`,
  'object == oldObject',
  'object != null && oldObject != null',
  "request.kind.kind == 'Parent' && request.resource.resource == 'parents'",
  `request.operation == 'UPDATE' && request.name == ${NEW}.name && request.namespace == ${NEW}.namespace`,
  "request.userInfo.username == 'admin' && 'system:authenticated' in request.userInfo.groups",
  'has(request.subResource)',
  "request.subResource == ''",
  `namespaceObject.metadata.labels['kubernetes.io/metadata.name'] == ${NEW}.namespace`,
  'has(namespaceObject.metadata.deletionTimestamp)',
  'has(namespaceObject.metadata.annotations)',
  // Annotations, of which the program does not keep every value.
  `${NEW}.annotations.team == 'shop'`,
  `'absent' in ${NEW}.annotations`,
  `'${LAST_APPLIED}' in ${NEW}.annotations`,
  `${NEW}.annotations[?'${LAST_APPLIED}'].hasValue()`,
  `${NEW}.annotations['${LAST_APPLIED}'] == ${OLD}.annotations['${LAST_APPLIED}']`,
  `size(${NEW}.annotations) == 1`,
  `size(${OLD}.annotations) == 3`,
  `${NEW}.annotations.exists(key, key.startsWith('kubectl.'))`,
  `${NEW}.annotations.all(key, ${NEW}.annotations[key] == ${OLD}.annotations[key])`,
  `${NEW}.annotations == ${OLD}.annotations`,
  // Macros.
  `${OLD}.finalizers.all(f, f.startsWith('safe-delete.dev/'))`,
  `${NEW}.finalizers.all(f, true)`,
  `[].all(x, ${FAILS} == 'a')`,
  `['absent', 'tier'].exists(key, ${NEW}.labels[key] == 'db')`,
  `['absent', 'tier'].all(key, ${NEW}.labels[key] == 'web')`,
  `['absent', 'tier'].all(key, ${NEW}.labels[key] == 'db')`,
  `['absent', 'tier'].exists_one(key, ${NEW}.labels[key] == 'db')`,
  '[1, 2, 3].exists_one(n, n > 1)',
  '[1, 2, 3].filter(n, n != 2) == [1, 3]',
  '[1, 2].map(n, n * 2) == [2, 4]',
  '[1, 2, 3].map(n, n > 1, n * 2) == [4, 6]',
  `[1].map(n, n > 1, ${FAILS}) == []`,
  '[1, 2].all(n, [2, 1].exists(m, n == m))',
  '[1].all(object, object == 1)',
  ...[
    `${NEW}.labels.exists(key, value, key == 'tier' && value == 'db')`,
    '[5, 6].all(index, n, n == index + 5)',
    '[5, 6].existsOne(index, n, index == 1)',
    '[5, 6].transformList(index, n, n + index) == [5, 7]',
    `[5].transformList(index, n, n > 5, ${FAILS}) == []`,
    `[].transformList(index, n, ${FAILS}) == []`,
  ].map((expression) => ({ expression, since: 33 })),
  // Optionals, whose other branch is not evaluated.
  `${NEW}.?finalizers.orValue([]) == []`,
  `${NEW}.?finalizers.hasValue()`,
  `${NEW}.?finalizers.value() == []`,
  `${NEW}.?labels.tier.value() == 'db'`,
  `${NEW}.?finalizers[0].orValue('none') == 'none'`,
  `${OLD}.finalizers[?3].hasValue()`,
  `has(${NEW}.?labels.absent)`,
  `${NEW}.?labels.?absent.?deeper.orValue('a') == 'a'`,
  `${NEW}.?finalizers[${FAILS}].hasValue()`,
  `${NEW}.?finalizers == ${OLD}.?finalizers`,
  `${NEW}.?finalizers == optional.none() && ${NEW}.labels.?tier == optional.of('db')`,
  `${OLD}.?finalizers.orValue(${NEW}.finalizers).size() == 1`,
  `${NEW}.?finalizers.orValue(${NEW}.finalizers).size() == 1`,
  `${NEW}.labels.?tier.or(optional.of(${FAILS})).value() == 'db'`,
  `${NEW}.labels.?absent.or(${NEW}.labels.?tier).value() == 'db'`,
  `${NEW}.?finalizers.optMap(all, ${NEW}.finalizers.size()).orValue(0) == 0`,
  `${OLD}.?finalizers.optMap(all, all.size()).orValue(0) == 1`,
  `${OLD}.?finalizers.optFlatMap(all, all[?1]).hasValue()`,
];

/** The program cannot work these out, and must not guess. */
export const UNKNOWN_EXPRESSIONS = [
  UNREAD,
  `has(${NEW}.ownerReferences)`,
  `${FAILS} == 'a' || ${UNREAD}`,
  `${NEW}.annotations['${LAST_APPLIED}'] == '{}'`,
  `timestamp(${NEW}.deletionTimestamp) > timestamp('2001-01-01T00:00:00Z')`,
  `${NEW}.name.matches('^case')`,
  { expression: `sets.contains(${OLD}.finalizers, ['${HOLD}'])`, since: 30 },
  "authorizer.requestResource.check('update').allowed()",
  "'É'.lowerAscii() == 'É'",
  '9223372036854775807 + 1 > 0',
  `[?${NEW}.?finalizers] == []`,
  `dyn(false) == ${NEW}.labels.tier in [dyn(false)]`,
  { expression: `{'a': 1}.transformMap(key, n, n > 1, ${FAILS}).size() == 0`, since: 33 },
];

const finalizersOf = (metadata) => `${metadata}.?finalizers.orValue([])`;
const SAME = `${finalizersOf(NEW)} == ${finalizersOf(OLD)}`;
const NO_REMOVAL = `${finalizersOf(OLD)}.all(f, f in ${finalizersOf(NEW)})`;
const TERMINATING = `has(${OLD}.deletionTimestamp)`;
const REMOVED = {
  before: finalizersOf(OLD),
  after: finalizersOf(NEW),
  removed: 'variables.before.filter(f, !(f in variables.after))',
};
const EITHER = { target: 'object == null ? oldObject : object' };
const named = (name, parameterNotFoundAction) => ({ name, parameterNotFoundAction });
const selected = (role, parameterNotFoundAction) => ({
  selector: { matchLabels: { role } },
  parameterNotFoundAction,
});

/**
 * `validations` and `conditions` are expressions, and `variables` has them by name. `paramRef` is to a ConfigMap, of
 * which there is one, `settings`. `bare` objects have no annotations. `unknown` is as above.
 */
export const POLICIES = {
  'freezes finalizers': { validations: [SAME] },
  'lets no finalizer be removed': { validations: [NO_REMOVAL] },
  'exempts a group': { validations: [`'system:masters' in request.userInfo.groups || ${NO_REMOVAL}`] },
  'exempts controllers': {
    validations: [`request.userInfo.username.startsWith('system:serviceaccount:') || ${NO_REMOVAL}`],
  },
  'exempts an annotated object': {
    validations: [`${NEW}.?annotations[?'force'].orValue('') == 'true' || ${NO_REMOVAL}`],
  },
  'guards what kubectl applied': {
    validations: [`!('${LAST_APPLIED}' in ${NEW}.?annotations.orValue({})) || ${NO_REMOVAL}`],
  },
  'guards one finalizer': { variables: REMOVED, validations: [`!('${CLEAN_UP}' in variables.removed)`] },
  'guards a domain': {
    variables: REMOVED,
    validations: ["variables.removed.all(f, f.split('/')[0] != 'safe-delete.dev')"],
  },
  'counts finalizers': {
    variables: REMOVED,
    validations: ['size(variables.after) >= size(variables.before)'],
  },
  'wants a finalizer on what is not terminating': {
    validations: [`${TERMINATING} || size(${finalizersOf(NEW)}) > 0`],
  },
  'freezes what is terminating': { validations: [`!${TERMINATING}`] },
  'fails on an absent list': { validations: [`size(${NEW}.finalizers) > 0`] },
  'ignores that failure': { validations: [`size(${NEW}.finalizers) > 0`], failurePolicy: 'Ignore' },
  'has a failing variable that it does not use': {
    variables: { count: `size(${NEW}.finalizers)` },
    validations: [`${TERMINATING} || true || variables.count > 0`],
  },

  'reaches a variable with ?': {
    variables: { ok: NO_REMOVAL },
    validations: ['variables.?ok.orValue(true)'],
  },
  'has a line break after variables': {
    variables: { ok: NO_REMOVAL },
    validations: ['variables\n  .ok == true'],
  },
  'keeps annotations, through variables': {
    variables: { before: `${OLD}.?annotations.orValue({})`, after: `${NEW}.?annotations.orValue({})` },
    validations: ['variables.before.all(key, key in variables.after)'],
  },
  'keeps annotations, with exists': {
    validations: [`!${OLD}.annotations.exists(key, !(key in ${NEW}.annotations))`],
  },
  'wants some annotation': { validations: [`has(${NEW}.annotations)`], bare: true },
  'wants some annotation, and there is one': { validations: [`has(${NEW}.annotations)`] },
  'spells a field in parts': { validations: [`${OLD}[?'deletion' + 'Timestamp'] == optional.none()`] },
  'only has the word in a string': { validations: [`${UNREAD} || ${NEW}.name == 'finalizers'`] },
  'only has the word in a comment': { validations: [`${UNREAD} // whatever the finalizers`] },
  'reads the spec of either object': { variables: EITHER, validations: ['variables.target.spec.size > 1'] },
  'reads another annotation, and the spec': {
    variables: EITHER,
    validations: [`has(variables.target.metadata.annotations) && 'a' in ${NEW}.annotations || ${UNREAD}`],
    bare: true,
  },
  'has one validation of each sort': {
    variables: REMOVED,
    validations: [UNREAD, `!('${CLEAN_UP}' in variables.removed)`],
  },
  'denies every update': { validations: ["request.userInfo.username != 'admin'"] },

  'matches what is terminating': { conditions: [TERMINATING], validations: ['false'] },
  'matches other users': { conditions: ["request.userInfo.username != 'admin'"], validations: [NO_REMOVAL] },
  'has a condition that fails': { conditions: [`size(${NEW}.finalizers) > 0`], validations: ['true'] },
  'ignores a condition that fails': {
    conditions: [`size(${NEW}.finalizers) == 0`],
    validations: ['false'],
    failurePolicy: 'Ignore',
  },
  'has a false condition beside one that fails': {
    conditions: [`size(${NEW}.finalizers) > 0`, 'false'],
    validations: ['false'],
  },
  'looks for the Namespace in a condition': {
    conditions: ['namespaceObject != null'],
    validations: [NO_REMOVAL],
  },

  'is skipped without its parameter': { validations: [NO_REMOVAL], paramRef: named('absent', 'Allow') },
  'has its parameter': { validations: [NO_REMOVAL], paramRef: named('settings', 'Allow') },
  'selects no parameter': { validations: [NO_REMOVAL], paramRef: selected('absent', 'Allow') },
  'selects a parameter': { validations: [NO_REMOVAL], paramRef: selected('settings', 'Allow') },
  'looks for its parameter in another namespace': {
    validations: [NO_REMOVAL],
    paramRef: { ...named('settings', 'Allow'), namespace: 'default' },
  },
  'denies without its parameter': { validations: [NO_REMOVAL], paramRef: named('absent', 'Deny') },
  'ignores that denial': {
    validations: [NO_REMOVAL],
    paramRef: named('absent', 'Deny'),
    failurePolicy: 'Ignore',
  },

  'reads its parameter': {
    validations: [`params.data.frozen != 'true' || ${NO_REMOVAL}`],
    paramRef: named('settings', 'Deny'),
    unknown: true,
  },
  'asks the authorizer': {
    validations: [`authorizer.requestResource.check('unfinalize').allowed() || ${NO_REMOVAL}`],
    unknown: true,
  },
  'freezes the spec of what is terminating': {
    validations: [`!${TERMINATING} || object.spec == oldObject.spec`],
    unknown: true,
  },
  'has a condition that fails on the spec': {
    conditions: [`${TERMINATING} && object.spec.absent`],
    validations: ['true'],
    unknown: true,
  },
};
