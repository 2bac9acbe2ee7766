// Checks the values of `kind` and `resource`, and tells a mistake from a type that is just not installed.
import { typeName, type ResourceType } from '../../model/object.js';
import { fitsKind, glob } from '../glob.js';
import type { Place } from '../selections.js';
import { isTypoOf, similar } from '../../model/similar.js';
import { error, kindName, note, type Lint, type Remark, type Types } from './context.js';

/** How one key spells a type. */
export interface Spelling {
  readonly key: 'kind' | 'resource';
  readonly word: (type: ResourceType) => string;
  readonly full: (type: ResourceType) => string;
  readonly matcher: (pattern: string) => (type: ResourceType) => boolean;
}

export const AS_KIND: Spelling = {
  key: 'kind',
  word: ({ kind }) => kind,
  full: kindName,
  matcher: (pattern) => (type) => fitsKind(pattern, type),
};

export const AS_RESOURCE: Spelling = {
  key: 'resource',
  word: ({ plural }) => plural,
  full: typeName,
  matcher: (pattern) => (type) => typeName(type) === pattern,
};

const MOST_SUGGESTED = 3;

/** `siblings` are the entries of the same list. An author who names both of two like types means both. */
export function checkType(
  lint: Lint,
  spelling: Spelling,
  pattern: string,
  place: Place,
  siblings: ReadonlySet<string>,
): Types {
  const known = lint.types.filter(spelling.matcher(pattern));
  const complete = known.length > 0 && !pattern.includes('*');
  const types = {
    patterns: [pattern],
    known,
    complete,
    namespaced: complete ? known[0]?.namespaced : undefined,
  };
  const { group } = split(pattern);
  const remark = known.length > 0 ? undefined : explainUnknown(lint, spelling, pattern, siblings);

  if (known.length > 0 || remark?.severity === 'error') {
    lint.checked('kinds', pattern);
    if (remark) lint.report(place, remark);
  } else if (!lint.catalog) lint.skipped('there is no cluster to ask', pattern);
  else if (lint.catalog.silentGroups.has(group)) lint.skipped(`the group ${group} does not answer`, pattern);
  else if (remark) lint.report(place, remark);
  else lint.notInstalled(place, pattern);
  return types;
}

function split(pattern: string): { word: string; group: string } {
  const [word = '', ...group] = pattern.split('.');
  return { word, group: group.join('.') };
}

function explainUnknown(
  lint: Lint,
  spelling: Spelling,
  pattern: string,
  siblings: ReadonlySet<string>,
): Remark | undefined {
  const { word, group } = split(pattern);
  if (group === '') return withoutGroup(lint, spelling, word);
  if (lint.realKinds.get(word)?.includes(pattern) || lint.catalog?.silentGroups.has(group)) return undefined;

  const types = lint.types.filter((type) => !siblings.has(spelling.full(type)));
  const namesakes = types.filter(namedBy(word));
  const mistyped = types.filter((type) => isTypoOf(word, spelling.word(type)));
  const inGroup = glob(group);
  const isServed = lint.types.some((type) => inGroup(type.group));
  const spell = (found: readonly ResourceType[]): string[] =>
    [
      ...new Set(
        found.map((type) => (word.includes('*') ? kindName({ ...type, kind: word }) : spelling.full(type))),
      ),
    ].slice(0, MOST_SUGGESTED);

  const wrongWord = [...namesakes, ...mistyped].filter((type) => inGroup(type.group));
  // With a * for its group, the word may be a kind of any operator.
  if (wrongWord.length > 0 && !group.includes('*'))
    return error(`the group ${group} has no ${spelling.key} ${word}`, spell(wrongWord));

  const wrongGroup = isServed
    ? namesakes.filter((type) => !word.includes('*') && isSameProject(group, type.group))
    : [...namesakes, ...mistyped].filter((type) => isMistypedGroup(group, type.group));
  // An add-on's group often ends in its project's group, so a pattern like `*.example.com` may be right as
  // written.
  const mayBeParent = word.includes('*') && wrongGroup.every((type) => type.group.endsWith(`.${group}`));
  if (wrongGroup.length > 0) {
    return mayBeParent
      ? note(
          `${pattern} is not installed on this cluster, and does not cover the groups below it`,
          spell(wrongGroup),
        )
      : error(`${pattern} has the wrong group`, spell(wrongGroup));
  }

  const words = similar(word, types.filter((type) => inGroup(type.group)).map(spelling.word));
  const alike = types.filter((type) => inGroup(type.group) && words.includes(spelling.word(type)));
  const related = namesakes.filter((type) => isSameProject(group, type.group));
  const likely = group.includes('*') ? wrongWord : [...alike, ...(related.length > 0 ? related : namesakes)];
  const guesses = word.includes('*') ? [] : spell(likely);
  // The group of a CustomResourceDefinition needs a dot, so nobody can add to these.
  if (isServed && !/[.*]/.test(group))
    return error(`the group ${group} has no ${spelling.key} ${word}`, guesses);
  return guesses.length > 0 ? note(`${pattern} is not installed on this cluster`, guesses) : undefined;
}

/** Nothing can be installed into the core group, so this is a mistake on every cluster. */
function withoutGroup(lint: Lint, spelling: Spelling, word: string): Remark {
  const namesakes = lint.types.filter(namedBy(word));
  const elsewhere =
    spelling === AS_KIND && namesakes.length === 0
      ? (lint.namedKinds.get(word) ?? lint.realKinds.get(word))?.slice(0, MOST_SUGGESTED)
      : undefined;
  const words = similar(word, lint.types.map(spelling.word));
  const alike =
    namesakes.length > 0 ? namesakes : lint.types.filter((type) => words.includes(spelling.word(type)));
  const guesses = word.includes('*')
    ? namesakes.map((type) => kindName({ ...type, kind: word }))
    : (elsewhere ?? alike.map(spelling.full));
  const isCore = !elsewhere && alike[0]?.group === '';
  return error(
    isCore
      ? `there is no ${spelling.key} ${word}`
      : `${word} lacks its group: without one it means the core group, which has no such ${spelling.key}`,
    [...new Set(guesses)].slice(0, MOST_SUGGESTED),
  );
}

/** By any of the names that kubectl takes. */
function namedBy(word: string): (type: ResourceType) => boolean {
  const [fits, lower] = [glob(word), word.toLowerCase()];
  if (word.includes('*')) return ({ kind }) => fits(kind);
  return ({ kind, plural, shortNames }) =>
    plural === lower ||
    shortNames.includes(lower) ||
    (kind.length === lower.length && kind.toLowerCase() === lower);
}

function isSameProject(group: string, other: string): boolean {
  const domain = (name: string): string =>
    name.includes('.') ? name.split('.').slice(-2).join('.') : 'k8s.io';
  return !group.includes('*') && domain(group) === domain(other);
}

/** For a group that is not served: it has a version in it, a typo, or parts left out. */
function isMistypedGroup(written: string, meant: string): boolean {
  const parts = written.split('.').filter((part) => !/^v\d+((alpha|beta)\d+)?$/.test(part));
  const group = parts.join('.');
  if (group === meant || (meant === '' && /^core(\.k8s\.io)?$/.test(group))) return true;
  if (group === `${meant}.k8s.io` || (group === 'extensions' && isSameProject(group, meant))) return true;
  const meantParts = meant.split('.');
  if (parts.length < meantParts.length) {
    const sameLetters = parts.join('') === meantParts.join('');
    return sameLetters || (parts.length > 0 && parts.every((part) => meantParts.includes(part)));
  }
  const differing = parts.flatMap((part, index) => (part === meantParts[index] ? [] : [index]));
  const [index = 0] = differing;
  if (parts.length > meantParts.length || differing.length > 1) return false;
  // Short first parts tell apart the services of one cloud. A short last part is a top-level domain.
  const [part = '', meantPart = ''] = [parts[index], meantParts[index]];
  const isCutShort = part.length >= 4 && meantPart.startsWith(part);
  return isTypoOf(part, meantPart) || isCutShort || (index > 0 && index === parts.length - 1);
}
