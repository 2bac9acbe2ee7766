import type * as z from 'zod';
import type { SourceDocument } from '../files/documents.js';
import { API_VERSION } from '../model/documents.js';
import { SafeDeleteError } from '../model/error.js';
import { field, textField, type Json } from '../model/object.js';
import { similar } from '../model/similar.js';
import {
  located,
  placeText,
  selectionsOf,
  VERBS,
  type PackDraft,
  type Place,
  type RuleDraft,
  type RulePack,
  type Selection,
  type Selector,
} from './pack.js';
import { documentOf } from './provenance.js';
import { packJsonSchema, packSchema } from './schema.js';
import { queriesOf } from './selector.js';
import { parseTemplate } from './template.js';

const PROBLEMS_SHOWN = 10;

interface SchemaProblem {
  readonly path: PackProblem['path'];
  readonly message: string | (() => string);
}

/** Throws, with the file, line and column of each mistake. */
export function validatePack(document: SourceDocument): RulePack {
  const { value } = document;
  if (field(value, 'kind') !== 'RulePack') {
    throw new SafeDeleteError(`${document.locate(['kind'])}: this is not a rule pack`, [
      `A pack starts with "apiVersion: ${API_VERSION}" and "kind: RulePack".`,
    ]);
  }
  const version = textField(value, 'apiVersion');
  if (version && version !== API_VERSION) {
    throw new SafeDeleteError(`${document.locate(['apiVersion'])}: unknown apiVersion "${version}"`, [
      `This release reads ${API_VERSION}. A newer pack needs a newer release.`,
    ]);
  }
  const parsed = packSchema.safeParse(value, { reportInput: true });
  const problems: SchemaProblem[] = parsed.success
    ? [...problemsIn(parsed.data)]
    : parsed.error.issues.flatMap(explain);
  if (parsed.success && problems.length === 0) {
    const pack = parsed.data as RulePack;
    documentOf.set(pack, document);
    return pack;
  }
  const [first = '', ...others] = problems.slice(0, PROBLEMS_SHOWN).map(({ path, message }) => {
    const text = typeof message === 'string' ? message : message();
    return `${document.locate(path)}: ${placeText(path)}: ${text}`;
  });
  if (problems.length > PROBLEMS_SHOWN) others.push(`and ${problems.length - PROBLEMS_SHOWN} more`);
  throw new SafeDeleteError(first, [...others, 'Fix the pack: docs/rules.md describes every key.']);
}

/** Most keys take one value or a list. Of those alternatives, the one that was meant is worth reporting. */
function explain(issue: z.core.$ZodIssue): SchemaProblem[] {
  const { path } = issue;
  const below = (inner: readonly z.core.$ZodIssue[]): SchemaProblem[] =>
    inner.flatMap(explain).map((problem) => ({ ...problem, path: [...path, ...problem.path] }));
  if (issue.input === undefined && issue.code !== 'custom') return [{ path, message: 'is missing' }];
  if (isBareTemplate(issue.input)) {
    return [{ path, message: "has a key without a value: if it is a template, quote it, like '{name}'" }];
  }
  switch (issue.code) {
    case 'unrecognized_keys':
      // Looking for the key that was meant is slow, so it is left until the message is shown.
      return issue.keys.map((key) => ({ path: [...path, key], message: () => unknownKey(key, issue) }));
    case 'invalid_key':
      return below(issue.issues);
    case 'invalid_union': {
      const meant = issue.errors.find((issues) => !isWrongType(issues));
      return meant ? below(meant) : [{ path, message: 'has the wrong type of value' }];
    }
    default:
      return [{ path, message: issue.message.replace(/^Invalid (input|option): /, '') }];
  }
}

/** The issue does not say which keys are allowed, so they are taken from the objects that have its other keys. */
function unknownKey(key: string, { input, keys }: z.core.$ZodIssueUnrecognizedKeys): string {
  const unknown = new Set(keys);
  const known = Object.keys(input ?? {}).filter((name) => !unknown.has(name));
  const allowed = keySetsIn(packJsonSchema() as Json).filter((set) =>
    known.every((name) => set.includes(name)),
  );
  const [meant] = similar(
    key,
    allowed.flat().filter((name) => !known.includes(name)),
  );
  return meant ? `unknown key. Did you mean ${meant}?` : 'unknown key';
}

function keySetsIn(schema: Json | undefined): string[][] {
  if (typeof schema !== 'object' || schema === null) return [];
  return [Object.keys(field(schema, 'properties') ?? {}), ...Object.values(schema).flatMap(keySetsIn)];
}

function isWrongType(issues: readonly z.core.$ZodIssue[]): boolean {
  return issues.some(
    (issue) =>
      issue.path.length === 0 &&
      (issue.code === 'invalid_type' || (issue.code === 'invalid_union' && issue.errors.every(isWrongType))),
  );
}

/** YAML reads an unquoted {name} as a map. */
function isBareTemplate(input: unknown): boolean {
  const values = typeof input === 'object' && input !== null ? Object.values(input) : [];
  return !Array.isArray(input) && values.length === 1 && values[0] === null;
}

interface PackProblem {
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
function* problemsIn(pack: PackDraft): Generator<PackProblem> {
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
  if (rule.destroys?.until && !rule.destroys.by)
    yield { path: [...path, 'destroys', 'until'], message: 'needs `by`' };
  if (rule.block?.elsewhere && !rule.block.hazard)
    yield { path: [...path, 'block', 'elsewhere'], message: 'needs `hazard`' };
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
