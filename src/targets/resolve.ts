import type { Discovery, KubeClient } from '../kube/client.js';
import { uniqueBy } from '../model/collections.js';
import { SafeDeleteError } from '../model/error.js';
import { nameKey, typeName, type KubeObject, type ObjectRef, type ResourceType } from '../model/object.js';
import { isFromManifests, type TargetOptions } from '../model/options.js';
import type { RootSelection, Targets } from '../model/target.js';
import { chooseType } from './choose.js';
import { createLookup } from '../cluster/lookup.js';
import { typeOf } from './manifest-type.js';
import type { Manifest } from './manifests.js';
import { expandType } from './types.js';
import { checkTargets, isSelection, namedWords, selectedTypes } from './words.js';

/** One thing that the user named. It is missing if none of its types has the name. */
interface Wanted {
  readonly word: string;
  /** The same for two only if they are the same root. */
  readonly given: string;
  /** As `expandType` gives them. */
  readonly types: readonly (readonly ResourceType[])[];
  readonly name: string;
  /** Only where the user gave one. */
  readonly namespace?: string;
}

/** Hears where the named roots will be if they exist, while they are being read. */
type OnNamed = (refs: readonly ObjectRef[]) => void;

export async function resolveTargets(
  options: TargetOptions,
  client: KubeClient,
  discovery: Discovery,
  onNamed?: OnNamed,
): Promise<Targets> {
  checkTargets(options);
  if (isSelection(options)) return select(options, client, discovery);
  if (!isFromManifests(options)) return lookUp(fromWords(options, discovery), client, onNamed);
  const { readManifests } = await import('./manifests.js');
  const { manifests, notes } = await readManifests(options);
  const targets = await lookUp(fromManifests(manifests, options, discovery), client, onNamed);
  return { ...targets, notes: [...notes, ...targets.notes] };
}

function fromWords({ words, namespace, namespaces }: TargetOptions, discovery: Discovery): Wanted[] {
  return namedWords(words).map(({ type, name }, index) => ({
    word: type,
    given: `${type}/${name}${new Set(namespaces).size > 1 ? ` in ${namespaces?.[index]}` : ''}`,
    types: expandType(type, discovery),
    name,
    namespace: namespaces ? namespaces[index] : namespace,
  }));
}

function fromManifests(
  manifests: readonly Manifest[],
  options: Pick<TargetOptions, 'namespace'>,
  discovery: Discovery,
): Wanted[] {
  return manifests.map((manifest) => {
    const type = typeOf(manifest, discovery);
    const namespace = manifest.namespace ?? options.namespace;
    if (type.namespaced && options.namespace !== undefined && namespace !== options.namespace) {
      throw new SafeDeleteError(
        `${manifest.locate()}: this object is in namespace ${namespace}, but -n says ${options.namespace}`,
        ['Leave out -n to use the namespaces in the manifests.'],
      );
    }
    const given = nameKey({ type, namespace, name: manifest.name });
    return { word: manifest.kind, given, types: [[type]], name: manifest.name, namespace };
  });
}

async function lookUp(wanted: readonly Wanted[], client: KubeClient, onNamed?: OnNamed): Promise<Targets> {
  const refOf = ({ name, namespace = client.cluster.namespace }: Wanted, type: ResourceType): ObjectRef =>
    type.namespaced ? { type, namespace, name } : { type, name };
  const refsOf = (one: Wanted): ObjectRef[] => one.types.flat().map((type) => refOf(one, type));
  const lookup = createLookup(wanted.flatMap(refsOf), client);

  async function find(one: Wanted): Promise<Omit<Targets, 'selections'>> {
    const read = async (type: ResourceType): Promise<KubeObject[]> =>
      [(await lookup(refOf(one, type))) ?? []].flat();
    const choices = await Promise.all(
      one.types.map((types) => chooseType(one.word, `"${one.name}"`, types, read)),
    );
    const found = choices.flatMap(({ objects }) => objects);
    if (found.length > 0) {
      const scopeNotes = found.flatMap(({ type }) => scopeNote(type, one.namespace));
      return { found, missing: [], notes: [...choices.flatMap(({ note }) => note ?? []), ...scopeNotes] };
    }
    const missing = refsOf(one).map((ref) => ({ ...ref, given: one.given }));
    return { found, missing, notes: missing.flatMap(({ type }) => unservedNote(type)) };
  }

  const finding = Promise.all(wanted.map(find));
  // A word that may mean several types says too little yet.
  const refs = wanted.map(refsOf);
  if (refs.every(({ length }) => length === 1)) onNamed?.(refs.flat());
  const answers = await finding;
  const found = answers.flatMap((answer) => answer.found);
  const missing = answers.flatMap((answer) => answer.missing);
  return {
    found: uniqueBy(found, ({ uid }) => uid),
    missing: uniqueBy(missing, nameKey),
    selections: [],
    notes: [...new Set(answers.flatMap(({ notes }) => notes))],
  };
}

async function select(options: TargetOptions, client: KubeClient, discovery: Discovery): Promise<Targets> {
  const { labelSelector, fieldSelector, allNamespaces, namespace } = options;
  const queryOf = (type: ResourceType): Omit<RootSelection, 'objects'> => ({
    type,
    namespace: type.namespaced && !allNamespaces ? (namespace ?? client.cluster.namespace) : undefined,
    labelSelector,
    fieldSelector,
  });
  const read = async (type: ResourceType): Promise<KubeObject[]> =>
    (await client.list(queryOf(type))).objects;

  const asked = selectedTypes(options.words).flatMap((word) =>
    expandType(word, discovery).map((types) => ({ word, types })),
  );
  const answers = await Promise.all(
    asked.map(async ({ word, types }) => {
      const { type, objects, note } = await chooseType(word, 'matching objects', types, read);
      return {
        selections: (type ? [type] : types).map((chosen) => ({ ...queryOf(chosen), objects })),
        notes: [note ?? [], type ? scopeNote(type, namespace) : []].flat(),
      };
    }),
  );
  return {
    found: [],
    missing: [],
    selections: uniqueBy(
      answers.flatMap(({ selections }) => selections),
      ({ type }) => typeName(type),
    ),
    notes: [...new Set(answers.flatMap(({ notes }) => notes))],
  };
}

function scopeNote(type: ResourceType, namespace: string | undefined): string[] {
  if (type.namespaced || namespace === undefined) return [];
  return [`${type.kind} is cluster-scoped, so namespace ${namespace} does not apply to it.`];
}

/** Under --ignore-not-found this is the only sign of a misspelled group. */
function unservedNote(type: ResourceType): string[] {
  return type.verbs.length > 0 ? [] : [`The server has no type ${type.kind} in group "${type.group}".`];
}
