// Flux's helm-controller installs a release again for as long as its HelmRelease asks for it.
import { createHash } from 'node:crypto';
import { ApiError } from '../kube/api-error.js';
import type { Discovery, KubeClient, WholeObject } from '../kube/client.js';
import { uniqueBy } from '../model/collections.js';
import { field, isMarked, nameKey, objectName, textField, typeByKind } from '../model/object.js';
import type { ObjectRef, ResourceType } from '../model/object.js';
import type { Hazard, Plan } from '../model/plan.js';
import { removalCommand } from './checks.js';
import { belongsTo } from './keeps.js';
import type { Release } from './release.js';

const GROUP = 'helm.toolkit.fluxcd.io';
const LONGEST_RELEASE_NAME = 53;
const HASH_LENGTH = 12;

/** One for each release that a HelmRelease would install again. */
export async function fluxHazards(
  client: KubeClient,
  { types }: Discovery,
  releases: readonly Release[],
  plan: Plan,
): Promise<Hazard[]> {
  const type = typeByKind(types, { group: GROUP, kind: 'HelmRelease' });
  if (!type) return [];
  // A HelmRelease may be in any namespace. Whoever may not list them all can still follow the objects' labels.
  const everywhere = await ifAnswered(client.listWhole({ type }));
  const listed =
    everywhere ?? (await ifAnswered(client.listWhole({ type, namespace: client.cluster.namespace })));
  const going = new Set(plan.members.map(({ object }) => object.uid));

  const hazards = releases.map(async (release): Promise<Hazard[]> => {
    const refs = everywhere ? [] : labelledManagers(type, release, plan);
    const read = await Promise.all(
      refs.map((ref) => ifAnswered(client.getWhole(ref).then((one) => (one ? [one] : [])))),
    );
    const manager = [...(listed ?? []), ...read.flatMap((one) => one ?? [])].find(
      (whole) => !going.has(whole.object.uid) && wouldInstall(whole, release),
    )?.object;
    const ref = manager ?? refs.find((_, index) => !read[index]);
    if (!ref) return [];
    const whose = `Flux's ${objectName(ref)} in ${ref.namespace}`;
    const message = manager
      ? `${whose} installs release ${release.name} again. Delete that instead: ${removalCommand(plan.cluster, ref)}`
      : `${whose} may install release ${release.name} again: its labels are on the objects, and it could not be read`;
    return [{ type: 'comes-back', message }];
  });
  return (await Promise.all(hazards)).flat();
}

function labelledManagers(type: ResourceType, release: Release, { roots }: Plan): ObjectRef[] {
  const refs = roots
    .filter((object) => belongsTo(object, release))
    .flatMap(({ labels }) => {
      const [name, namespace] = [labels[`${GROUP}/name`], labels[`${GROUP}/namespace`]];
      return name && namespace ? { type, namespace, name } : [];
    });
  return uniqueBy(refs, nameKey);
}

function wouldInstall({ object, body }: WholeObject, { name, history }: Release): boolean {
  const spec = (key: string): string | undefined => textField(body, 'spec', key) || undefined;
  const isAtWork = !isMarked(object) && field(body, 'spec', 'suspend') !== true;
  const isForThisCluster = !field(body, 'spec', 'kubeConfig');
  const fullName = spec('releaseName') ?? [spec('targetNamespace') ?? [], object.name].flat().join('-');
  const storage = spec('storageNamespace') ?? object.namespace;
  return (
    isAtWork &&
    isForThisCluster &&
    shortened(fullName) === name &&
    storage === history.newest.object.namespace
  );
}

/** As Flux fits a name within Helm's limit. */
function shortened(name: string): string {
  if (name.length <= LONGEST_RELEASE_NAME) return name;
  const hash = createHash('sha256').update(name).digest('hex').slice(0, HASH_LENGTH);
  return `${name.slice(0, LONGEST_RELEASE_NAME - HASH_LENGTH - 1)}-${hash}`;
}

function ifAnswered<T>(reading: Promise<T>): Promise<T | undefined> {
  return reading.catch((error: unknown) => {
    if (!(error instanceof ApiError)) throw error;
    return undefined;
  });
}
