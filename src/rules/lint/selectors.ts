// Goes through a rule, and checks each part against the type that the matcher reads it from.
import {
  listOf,
  located,
  selectionsOf,
  verbOf,
  type Expected,
  type Place,
  type Rule,
  type Selection,
  type Selector,
} from '../pack.js';
import { parsePath, pathOf } from '../path.js';
import { parseTemplate } from '../template.js';
import { pathsOf } from '../uses.js';
import { ANY_TYPE, anyOfText, error, unionOf, type Lint, type Types } from './context.js';
import { checkTypes } from './kinds.js';
import { checkCondition, checkPath, checkPlaceholders, checkReferences } from './values.js';

interface Scope {
  /** The selection searches, and does not just test an object that is given. */
  readonly searches?: boolean;
  /** Whose values fill the templates. Absent where that is the object itself. */
  readonly subject?: Types;
  /** In `unless`: what the object is known to be. */
  readonly object?: Types;
  readonly onlyMembers?: boolean;
}

export function checkRule(lint: Lint, rule: Rule, place: Place): void {
  const onlyMembers = !rule.member && !rule.keep && !rule.uses;
  const subject = checkSelection(lint, rule.for, [...place, 'for'], { onlyMembers });
  const warning = rule.block ?? rule.destroys ?? rule.breaks ?? rule.deletes;
  const others = new Map<string, Types>();
  let ranked = subject;
  for (const { keys, selection, among } of selectionsOf(rule)) {
    const isRelated = keys.at(-1) === 'related';
    const scope = {
      searches: true,
      subject: isRelated ? others.get('by') : subject,
      onlyMembers: among === 'members',
    };
    const types = checkSelection(lint, selection, [...place, ...keys], scope);
    if (keys.includes('rank')) ranked = types;
    if (warning) others.set(isRelated ? 'related' : 'by', types);
  }
  const elsewhere = located(rule.block?.elsewhere?.ref, [...place, 'block', 'elsewhere', 'ref']);
  checkReferences(lint, elsewhere, { holder: subject, target: ANY_TYPE, needsKind: true });
  if (rule.before?.rank) checkPath(lint, rule.before.rank.by, ranked, [...place, 'before', 'rank', 'by']);
  checkPlaceholders(lint, rule.because, subject, [...place, 'because'], others);
  if (warning?.fix) checkPlaceholders(lint, warning.fix, subject, [...place, verbOf(rule), 'fix'], others);

  for (const [entry, at] of located(rule.uses?.references, [...place, 'uses', 'references'])) {
    const [kind] = checkTypes(lint, entry.kind, [...at, 'kind']).patterns;
    const places = located(entry.at, [...at, 'at']);
    const paths = pathsOf(entry, rule.uses?.under).map((path, index): [string, Place] => [
      entry.name === undefined ? path : pathOf([...parsePath(path).segments, entry.name]),
      places[index]?.[1] ?? at,
    ]);
    // Here a reference without a namespace may mean any.
    const ends = { holder: subject, target: ANY_TYPE, needsKind: kind?.includes('*') };
    checkReferences(lint, paths, { ...ends, selects: entry.selector !== undefined });
  }
}

/** Gives the types that the selection can pick. */
export function checkSelection(
  lint: Lint,
  selection: Selection | undefined,
  place: Place,
  scope: Scope = {},
): Types {
  return unionOf(located(selection, place).map(([selector, at]) => checkSelector(lint, selector, at, scope)));
}

function checkSelector(lint: Lint, selector: Selector, place: Place, scope: Scope): Types {
  const at = (...keys: string[]): Place => [...place, ...keys];
  const never = (key: string, why: string): void => lint.report(at(key), error(`this never matches: ${why}`));
  const types = typesOf(lint, selector, place, scope);
  const what = anyOfText(types.patterns) || 'what it picks';
  const subject = selector.via
    ? checkSelection(lint, selector.via, at('via'), { searches: scope.searches, subject: scope.subject })
    : (scope.subject ?? types);
  const check = (path: string, expected: Expected | undefined, ...keys: string[]): void => {
    if (expected !== undefined) checkCondition(lint, { path, expected, types, subject }, at(...keys));
  };

  // An exception that is shared by several selectors need not apply to each.
  if (selector.scope && types !== scope.object && types.namespaced !== (selector.scope === 'namespaced'))
    never('scope', `${what} is ${types.namespaced ? 'namespaced' : 'cluster-scoped'}`);
  if (selector.member === false && scope.onlyMembers) never('member', 'only members are looked at here');
  const namespace = selector.namespace === '*' ? undefined : selector.namespace;
  if (namespace !== undefined && types.namespaced === false)
    never('namespace', `${what} is cluster-scoped, and is in no namespace`);
  else check('namespace', namespace, 'namespace');
  check('name', selector.name, 'name');
  for (const map of ['labels', 'annotations', 'fields'] as const)
    for (const [key, expected] of Object.entries(selector[map] ?? {}))
      check(map === 'fields' ? key : `${map}[${key}]`, expected, map, key);
  for (const [resource, here] of located(selector.resource, at('resource')))
    checkPlaceholders(lint, resource, subject, here);

  checkReferences(lint, located(selector.ref, at('ref')), {
    holder: subject,
    target: types,
    needsKind: !selector.kind,
  });
  checkReferences(lint, located(selector.backRef, at('backRef')), { holder: types, target: subject });
  checkSelection(lint, selector.has, at('has'), { searches: true, subject: types });
  checkSelection(lint, selector.unless, at('unless'), {
    subject: selector.via ? subject : scope.subject,
    object: types,
  });
  if (selector.listedBy) {
    const { holder, at: list, entry = {} } = selector.listedBy;
    const holders = checkSelection(lint, holder, at('listedBy', 'holder'), { searches: true, subject });
    const hasList = checkPath(lint, list, holders, at('listedBy', 'at')) !== undefined;
    for (const [key, text] of Object.entries(entry)) {
      if (hasList)
        checkPath(lint, pathOf([...parsePath(list).segments, key]), holders, at('listedBy', 'entry', key));
      checkPlaceholders(lint, text, types, at('listedBy', 'entry', key));
    }
  }
  return types;
}

function typesOf(lint: Lint, selector: Selector, place: Place, { searches, object }: Scope): Types {
  const isFixed = listOf(selector.resource).every((text) => parseTemplate(text).constant);
  const byResource = checkTypes(
    lint,
    isFixed ? selector.resource : undefined,
    [...place, 'resource'],
    'resource',
  );
  const byKind = checkTypes(lint, selector.kind, [...place, 'kind']);
  const types = [byKind, byResource].find(({ patterns }) => patterns.length > 0) ?? object ?? ANY_TYPE;
  for (const type of searches && types.complete ? types.known : []) {
    if (lint.isScanned(type) && type.verbs.includes('list')) continue;
    const why = lint.isScanned(type) ? 'the server cannot list it' : 'the kind is never scanned';
    lint.report(
      [...place, types === byKind ? 'kind' : 'resource'],
      error(`no ${type.kind} is ever found: ${why}`),
    );
  }
  if (!selector.scope || types.namespaced !== undefined) return types;
  const namespaced = selector.scope === 'namespaced';
  return { ...types, known: types.known.filter((type) => type.namespaced === namespaced), namespaced };
}
