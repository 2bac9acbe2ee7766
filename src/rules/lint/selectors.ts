// Goes through a selection, and checks each part against the type that the matcher reads it from.
import { listOf, type Listing, type Selection, type Selector } from '../pack.js';
import { parsePath, pathOf } from '../path.js';
import { located, type Place } from '../selections.js';
import { parseTemplate } from '../template.js';
import { ANY_TYPE, anyOfText, error, kindName, note, unionOf, type Lint, type Types } from './context.js';
import { excludesAll } from './exclusions.js';
import { AS_KIND, AS_RESOURCE, checkType } from './kinds.js';
import { checkPath } from './paths.js';
import { checkReferences } from './references.js';
import { checkCondition, checkPlaceholders } from './values.js';

export interface SelectorContext {
  /** What the selection searches. Absent where it tests an object that is given. */
  readonly search?: 'live' | 'members' | 'both';
  /** Whose values fill the templates. Absent where that is the object itself. */
  readonly subject?: Types;
  /** In `unless`: what the object is known to be. */
  readonly object?: Types;
  /** Only members are tested. */
  readonly members?: boolean;
}

/** Gives the types that the selection can pick. */
export function checkSelection(
  lint: Lint,
  selection: Selection | undefined,
  place: Place,
  context: SelectorContext,
): Types {
  return unionOf(
    located(selection, place).map(([selector, at]) => checkSelector(lint, selector, at, context)),
  );
}

function checkSelector(lint: Lint, selector: Selector, place: Place, context: SelectorContext): Types {
  const types = typesOf(lint, selector, place, context);
  const search = context.search === 'members' ? 'both' : context.search;
  const subject = selector.via
    ? checkSelection(lint, selector.via, [...place, 'via'], { search, subject: context.subject })
    : (context.subject ?? types);

  const { name, namespace } = selector;
  if (name !== undefined)
    checkCondition(lint, { path: 'name', expected: name, types, subject }, [...place, 'name']);
  if (namespace !== undefined && namespace !== '*') {
    if (types.namespaced === false) {
      const what = anyOfText(types.patterns) || 'what it picks';
      lint.report(
        [...place, 'namespace'],
        error(`this never matches: ${what} is cluster-scoped, and is in no namespace`),
      );
    } else
      checkCondition(lint, { path: 'namespace', expected: namespace, types, subject }, [
        ...place,
        'namespace',
      ]);
  }
  for (const map of ['labels', 'annotations', 'fields'] as const) {
    for (const [key, expected] of Object.entries(selector[map] ?? {})) {
      const path = map === 'fields' ? key : `${map}[${key}]`;
      checkCondition(lint, { path, expected, types, subject }, [...place, map, key]);
    }
  }
  for (const [resource, at] of located(selector.resource, [...place, 'resource']))
    checkPlaceholders(lint, resource, subject, at);
  checkReferences(lint, selector, 'ref', { holder: subject, target: types }, place);
  checkReferences(lint, selector, 'backRef', { holder: types, target: subject }, place);
  checkSelection(lint, selector.has, [...place, 'has'], { search: 'live', subject: types });
  if (selector.listedBy)
    checkListing(lint, selector.listedBy, { object: types, subject }, [...place, 'listedBy']);
  checkSelection(lint, selector.unless, [...place, 'unless'], {
    subject: selector.via ? subject : context.subject,
    object: types,
  });
  for (const [key, why] of contradictions(selector, types, context))
    lint.report([...place, key], error(`this never matches: ${why}`));
  return types;
}

function checkListing(
  lint: Lint,
  { holder, at, entry = {} }: Listing,
  { object, subject }: Record<'object' | 'subject', Types>,
  place: Place,
): void {
  const holders = checkSelection(lint, holder, [...place, 'holder'], { search: 'live', subject });
  const hasList = checkPath(lint, at, holders, [...place, 'at']) !== undefined;
  for (const [key, text] of Object.entries(entry)) {
    if (hasList) checkPath(lint, pathOf([...parsePath(at).segments, key]), holders, [...place, 'entry', key]);
    checkPlaceholders(lint, text, object, [...place, 'entry', key]);
  }
}

function typesOf(lint: Lint, selector: Selector, place: Place, { search, object }: SelectorContext): Types {
  const resources = listOf(selector.resource).every((text) => parseTemplate(text).constant)
    ? selector.resource
    : undefined;
  const [byKind, byResource] = (
    [
      [AS_KIND, selector.kind, new Set(listOf(selector.kind))],
      [AS_RESOURCE, resources, new Set(listOf(resources))],
    ] as const
  )
    .map(([spelling, names, siblings]) =>
      located(names, [...place, spelling.key]).map(([name, at]) => {
        const shown = lint.views.get(name);
        if (shown)
          lint.report(at, note(`${name} is a view: this picks ${shown}, and reads that one's fields`));
        const types = checkType(lint, spelling, name, at, siblings);
        const unseen = types.known.every((type) => !type.verbs.includes('list') || !lint.isScanned(type));
        if (search && types.complete && unseen) {
          const why = types.known.some((type) => lint.isScanned(type))
            ? 'the server cannot list it'
            : 'the kind is never scanned';
          lint.report(at, error(`no ${name} is ever found: ${why}`));
        }
        return types;
      }),
    )
    .map(unionOf) as [Types, Types];

  const both = byKind.complete && byResource.complete;
  if (both && !byKind.known.some((type) => byResource.known.includes(type))) {
    const message = `this never matches: the resource is of kind ${anyOfText(byResource.known.map(kindName))}`;
    lint.report([...place, 'resource'], error(message));
  }
  const types = [byKind, byResource].find(({ patterns }) => patterns.length > 0) ?? object ?? ANY_TYPE;
  if (!selector.scope) return types;

  const namespaced = selector.scope === 'namespaced';
  if (types.namespaced === !namespaced) {
    // An exception that is shared by several selectors need not apply to each.
    if (types !== object) {
      const scope = namespaced ? 'cluster-scoped' : 'namespaced';
      lint.report([...place, 'scope'], error(`this never matches: ${anyOfText(types.patterns)} is ${scope}`));
    }
    return types;
  }
  return { ...types, known: types.known.filter((type) => type.namespaced === namespaced), namespaced };
}

function* contradictions(
  selector: Selector,
  types: Types,
  context: SelectorContext,
): Generator<[string, string]> {
  const { search, subject, members } = context;
  if (excludesAll(selector, types))
    yield ['unless', '`unless` excludes all that the rest of the selector picks'];
  if (selector.gone && search === 'live') yield ['gone', 'only objects that exist are searched here'];
  if (selector.member === false) {
    if (selector.root) yield ['member', 'a root is a member'];
    else if (members) yield ['member', 'only members are looked at here'];
  }
  const searchesOwnPlace =
    !selector.via && !selector.ref && (selector.namespace ?? '{namespace}') === '{namespace}';
  if (!search || !searchesOwnPlace || selector.name !== '{name}' || selector.is || selector.gone) return;
  const [kind] = types.patterns;
  const isOnlyKind = (one?: Types): boolean =>
    Boolean(one?.complete && one.patterns.every((name) => name === kind));
  if (kind && isOnlyKind(types) && isOnlyKind(subject))
    yield ['name', `the only ${kind} of that name is the subject, which a selector never picks`];
}
