import type { Discovery } from '../kube/client.js';
import { SafeDeleteError } from '../model/error.js';
import { typeName, type ResourceType } from '../model/object.js';
import { similar } from '../model/similar.js';

/**
 * What a word can mean, kubectl's choice first: `deployments`, `deploy`, `Deployment`, `deployments.apps`
 * or `deployments.v1.apps`. A type that cannot be deleted, such as the metrics of Pods, yields to one that can.
 */
export function typesNamed(word: string, { types }: Discovery): ResourceType[] {
  const views = types.flatMap((type) => type.views ?? []);
  const behind = (named: ResourceType): ResourceType =>
    types.find((type) => type.views?.includes(named)) ?? named;
  return [...new Set(typesOrViewsNamed(word, [...types, ...views]).map(behind))];
}

function typesOrViewsNamed(word: string, types: readonly ResourceType[]): ResourceType[] {
  const [name = '', ...suffix] = word.toLowerCase().split('.');
  const inGroup = (candidates: ResourceType[]): ResourceType[] => narrowToGroup(candidates, suffix);
  const byName = inGroup(
    types.filter((type) => [type.plural, type.singular, type.kind.toLowerCase()].includes(name)),
  );
  const matches =
    byName.length > 0 ? byName : inGroup(types.filter((type) => type.shortNames.includes(name)));
  return matches.some(isDeletable) ? matches.filter(isDeletable) : matches;
}

function narrowToGroup(types: ResourceType[], suffix: readonly string[]): ResourceType[] {
  if (suffix.length === 0) return types;
  const [version = '', ...afterVersion] = suffix;
  // An object is the same at every version, so the one that was given need not be the preferred one.
  const hasVersion = (type: ResourceType): boolean =>
    afterVersion.length > 0 && (version === type.version || /^v\d+((alpha|beta)\d+)?$/.test(version));
  const readings: ((type: ResourceType) => boolean)[] = [
    (type) => type.group === suffix.join('.'),
    (type) => hasVersion(type) && type.group === afterVersion.join('.'),
    // kubectl takes the start of a group too: `storageclasses.storage`.
    (type) => type.group.startsWith(suffix.join('.')),
  ];
  return readings.map((reading) => types.filter(reading)).find((found) => found.length > 0) ?? [];
}

/**
 * Gives one entry for each type that the word asks for, which is several for a category such as `all`. An entry
 * lists the candidates, since several groups may share a name.
 */
export function expandType(word: string, discovery: Discovery): ResourceType[][] {
  const named = typesNamed(word, discovery);
  if (named.some(isDeletable)) return [named];
  const [undeletable] = named;
  if (undeletable) {
    throw new SafeDeleteError(`The server does not delete ${typeName(undeletable)}`, [
      'See the types that it does: kubectl api-resources --verbs=delete',
    ]);
  }
  const category = discovery.types.filter(
    (type) => type.categories.includes(word.toLowerCase()) && isDeletable(type),
  );
  if (category.length === 0) throw unknownType(word, discovery);
  return category.map((type) => [type]);
}

export function unknownType(word: string, { types, failed }: Discovery): SafeDeleteError {
  const [name = ''] = word.split('.');
  const byName = new Map(
    types.filter(isDeletable).flatMap(
      (type) =>
        [
          [type.singular, type],
          [type.plural, type],
        ] as const,
    ),
  );
  const near = new Set(similar(name, byName.keys()).flatMap((key) => byName.get(key) ?? []));
  return new SafeDeleteError(
    `The server has no type "${word}"`,
    [
      ...(near.size > 0 ? [`Did you mean ${[...near].map(typeName).join(' or ')}?`] : []),
      ...(/^(helm|releases?)$/i.test(word) ? ['To uninstall a Helm release, use --helm NAME.'] : []),
      ...failed.map(({ subject, cause }) => `It may be in ${subject}, which did not answer: ${cause}`),
      'See the types that it has: kubectl api-resources',
    ],
    'unknown-type',
  );
}

/** A word that means this type alone. The core group has no name, so it is told apart by its version. */
export function unambiguousName(type: ResourceType): string {
  return type.group ? typeName(type) : `${type.plural}.${type.version}.`;
}

export function isDeletable(type: ResourceType): boolean {
  return type.verbs.includes('delete');
}
