// Checks the values of `kind` and `resource`, and tells a mistake from a type that is just not installed.
import { typeName, type ResourceType } from '../../model/object.js';
import { isTypoOf, similar } from '../../model/similar.js';
import { fitsKind, glob, parseKind } from '../glob.js';
import { located, type OneOrMore, type Place } from '../pack.js';
import { error, note, unionOf, type Lint, type Remark, type Types } from './context.js';

type Key = 'kind' | 'resource';

/** `Kind.group`, as a pack writes it. */
export function kindName({ kind, group }: ResourceType): string {
  return group ? `${kind}.${group}` : kind;
}

export function checkTypes(
  lint: Lint,
  patterns: OneOrMore<string> | undefined,
  place: Place,
  key: Key = 'kind',
): Types {
  const entries = located(patterns, place);
  // An author who lists both of two like types means both.
  const listed = new Set(entries.map(([pattern]) => pattern));
  const isUnlisted = (type: ResourceType): boolean =>
    !listed.has(key === 'kind' ? kindName(type) : typeName(type));
  return unionOf(
    entries.map(([pattern, at]) => {
      const known = lint.types.filter((type) =>
        key === 'kind' ? fitsKind(pattern, type) : typeName(type) === pattern,
      );
      const { group } = parseKind(pattern);
      const isSilent = lint.catalog?.silentGroups.has(group);
      const isReal = known.length > 0 || isSilent || lint.realKinds.has(pattern);
      const remark = isReal ? undefined : explainUnknown(lint, key, pattern, lint.types.filter(isUnlisted));
      if (known.length > 0 || remark?.severity === 'error') {
        lint.checked('kinds', pattern);
        lint.report(at, remark);
      } else if (!lint.catalog) lint.skipped('there is no cluster to ask', pattern);
      else if (isSilent) lint.skipped(`the group ${group} does not answer`, pattern);
      else if (remark) lint.report(at, remark);
      else lint.notInstalled(at, pattern);
      const complete = known.length > 0 && !pattern.includes('*');
      return {
        patterns: [pattern],
        known,
        complete,
        namespaced: complete ? known[0]!.namespaced : undefined,
      };
    }),
  );
}

function explainUnknown(
  lint: Lint,
  key: Key,
  pattern: string,
  types: readonly ResourceType[],
): Remark | undefined {
  const { kind: word, group } = parseKind(pattern);
  const [isPattern, fits, lower] = [word.includes('*'), glob(word), word.toLowerCase()];
  const wordOf = (type: ResourceType): string => (key === 'kind' ? type.kind : type.plural);
  const spell = (found: readonly ResourceType[]): string[] =>
    found.map((type) => kindName({ ...type, kind: isPattern ? word : wordOf(type) }));
  // By any of the names that kubectl takes.
  const namesakes = types.filter(
    ({ kind, plural, shortNames }) =>
      fits(kind) || [kind.toLowerCase(), plural, ...shortNames].includes(lower),
  );
  const meant = [...namesakes, ...types.filter((type) => isTypoOf(word, wordOf(type)))];
  const alike = (among: readonly ResourceType[]): ResourceType[] =>
    similar(word, among.map(wordOf)).flatMap((one) => among.filter((type) => wordOf(type) === one));

  // Nothing can be installed into the core group, so this is a mistake on every cluster.
  if (group === '') {
    const named = lint.namedKinds(word) ?? [];
    const served = spell(meant.length > 0 ? meant : alike(types));
    const guesses = namesakes.length === 0 && named.length > 0 ? named : served;
    if (guesses[0]?.includes('.') === false) return error(`there is no ${key} ${word}`, guesses);
    return error(
      `${word} lacks its group: without one it means the core group, which has no such ${key}`,
      guesses,
    );
  }
  // With a * in its group, the word may be a kind of any operator.
  if (group.includes('*')) return undefined;

  const inGroup = types.filter((type) => type.group === group);
  const isServed = lint.types.some((type) => type.group === group);
  const lacks = `the group ${group} has no ${key} ${word}`;
  const wrongWord = meant.filter((type) => type.group === group);
  if (wrongWord.length > 0) return error(lacks, spell(wrongWord));

  const wrongGroup = isServed
    ? namesakes.filter((type) => !isPattern && domainOf(group) === domainOf(type.group))
    : meant.filter((type) => isMistypedGroup(group, type.group));
  // An add-on's group often ends in its project's, so a pattern like `*.example.com` may be right as written.
  const mayBeParent = isPattern && wrongGroup.every((type) => type.group.endsWith(`.${group}`));
  if (wrongGroup.length > 0 && !mayBeParent)
    return error(`${pattern} has the wrong group`, spell(wrongGroup));

  const guesses = spell(isPattern ? wrongGroup : [...alike(inGroup), ...namesakes]);
  // The group of a CustomResourceDefinition needs a dot, so nobody can add to this one.
  if (isServed && !group.includes('.')) return error(lacks, guesses);
  return guesses.length > 0 ? note(`${pattern} is not installed on this cluster`, guesses) : undefined;
}

function domainOf(group: string): string {
  return group.includes('.') ? group.split('.').slice(-2).join('.') : 'k8s.io';
}

/** For a group that is not served: it has a version in it, parts left out, or one part wrong. */
function isMistypedGroup(written: string, meant: string): boolean {
  const parts = written.split('.').filter((part) => !/^v\d+((alpha|beta)\d+)?$/.test(part));
  const [group, meantParts] = [parts.join('.'), meant.split('.')];
  if ([meant, meant || 'core', `${meant || 'core'}.k8s.io`].includes(group)) return true;
  if (group === 'extensions') return domainOf(meant) === 'k8s.io';
  if (parts.length < meantParts.length)
    return group !== '' && parts.every((part) => meantParts.includes(part));
  const differing = [...parts.keys()].filter((index) => parts[index] !== meantParts[index]);
  if (parts.length > meantParts.length || differing.length > 1) return false;
  // Short first parts tell apart the services of one cloud. A short last part is a top-level domain.
  const [index = 0] = differing;
  return isTypoOf(parts[index]!, meantParts[index]!) || (index > 0 && index === parts.length - 1);
}
