import { VERBS, type PackDraft, type RuleDraft, type Selection, type Selector } from './pack.js';
import { located, selectionsOf, type Place } from './selections.js';
import { queriesOf } from './selector.js';
import { parseTemplate } from './template.js';

export interface PackProblem {
  readonly path: Place;
  readonly message: string;
}

/** Where a selector stands decides which keys make sense in it. */
interface Use {
  /** It tests an object that is given, and searches for none. */
  readonly given: boolean;
  readonly forbidden?: { readonly keys: readonly (keyof Selector)[]; readonly why: string };
}

const SEARCH_KEYS = ['is', 'ref', 'via'] as const;

const IN_MEMBER_RULE: Use['forbidden'] = {
  keys: ['member', 'root'],
  why: 'cannot be used in a member rule, which is what decides who the members are',
};
const IN_USES_RULE: Use['forbidden'] = {
  keys: ['has', 'listedBy', 'backRef', 'member', 'root', 'gone'],
  why: 'cannot be used in a uses rule, which reads each object by itself',
};

/** The mistakes that a well-formed pack can still have. */
export function* problemsIn(pack: PackDraft): Generator<PackProblem> {
  const names = new Set<string>();
  for (const [index, rule] of (pack.rules ?? []).entries()) {
    if (names.has(rule.name)) yield { path: ['rules', index, 'name'], message: 'another rule has this name' };
    names.add(rule.name);
    yield* inRule(rule, ['rules', index]);
  }
  for (const key of ['passive', 'regenerated'] as const) {
    const keys = ['has', 'listedBy', 'backRef', 'fields', 'member', 'root'] as const;
    yield* inSelection(pack[key], [key], {
      given: true,
      forbidden: { keys, why: `cannot be used under ${key}` },
    });
  }
}

function* inRule(rule: RuleDraft, path: Place): Generator<PackProblem> {
  if (VERBS.filter((verb) => rule[verb] !== undefined).length !== 1) {
    yield { path, message: `a rule needs exactly one of: ${VERBS.join(', ')}` };
  }
  const { member, before, uses } = rule;
  if (before && Boolean(before.first ?? before.then) === Boolean(before.rank)) {
    yield { path: [...path, 'before'], message: 'needs `first`, `then` or both; or else `rank`' };
  }
  if (rule.block?.related && !rule.block.by)
    yield { path: [...path, 'block', 'related'], message: 'needs `by`' };
  const forbidden = member ? IN_MEMBER_RULE : uses && IN_USES_RULE;
  for (const [entry, place] of located(uses?.references, [...path, 'uses', 'references'])) {
    const other = (['name', 'namespace', 'reverse'] as const).find((key) => entry[key] !== undefined);
    if (entry.selector && other) yield { path: [...place, other], message: 'cannot be used with `selector`' };
  }
  yield* inSelection(rule.for, [...path, 'for'], { given: true, forbidden });
  for (const { selection, keys } of selectionsOf(rule)) {
    yield* inSelection(selection, [...path, ...keys], { given: false, forbidden });
  }
  for (const [selector, place] of located(member?.objects, [...path, 'member', 'objects'])) {
    if (!isNarrowed(selector)) {
      yield {
        path: place,
        message: 'would take every object of its kinds: relate it to the subject, or narrow it',
      };
    }
  }
}

function isNarrowed(selector: Selector): boolean {
  const keys = [
    'namespace',
    'name',
    'labels',
    'annotations',
    'fields',
    'is',
    'ref',
    'backRef',
    'has',
  ] as const;
  return keys.some((key) => selector[key] !== undefined && selector[key] !== '*');
}

function* inSelection(selection: Selection | undefined, path: Place, use: Use): Generator<PackProblem> {
  for (const [selector, place] of located(selection, path)) {
    const at = (key: string, message: string): PackProblem => ({ path: [...place, key], message });
    if (Object.keys(selector).length === 0) yield { path: place, message: 'must not be empty' };
    for (const key of SEARCH_KEYS) {
      if (use.given && selector[key]) yield at(key, 'finds other objects: put it under `has`');
    }
    for (const key of use.forbidden?.keys ?? []) {
      if (use.forbidden && selector[key] !== undefined) yield at(key, use.forbidden.why);
    }
    if (selector.is && selector.ref) yield at('ref', 'cannot be used with `is`');
    if (queriesOf(selector)[0]?.resources.some(({ exact }) => !exact)) {
      yield at('resource', 'cannot have a *: use `kind` for that');
    }
    yield* inSelection(selector.unless, [...place, 'unless'], { ...use, given: true });
    yield* inSelection(selector.has, [...place, 'has'], { ...use, given: false });
    for (const [key, text] of Object.entries(selector.listedBy?.entry ?? {})) {
      if (!parseTemplate(text).exact)
        yield {
          path: [...place, 'listedBy', 'entry', key],
          message: 'cannot have a *: the entry has the pattern',
        };
    }
    yield* inSelection(selector.listedBy?.holder, [...place, 'listedBy', 'holder'], { ...use, given: false });
    yield* inSelection(selector.via, [...place, 'via'], { ...use, given: false });
  }
}
