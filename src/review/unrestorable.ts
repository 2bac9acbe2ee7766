// What this user can delete and could not restore. It is said before the prompt, and is no hazard.
import { mayBeAggregated } from '../admission/aggregated.js';
import { backupForm, readAlike } from '../cluster/bodies.js';
import type { Cluster } from '../cluster/cluster.js';
import { objectsToSave } from '../helm/saving.js';
import { ApiError, unlessCutOff } from '../kube/api-error.js';
import type { KubeClient, Scope, WholeObject } from '../kube/client.js';
import { groupBy, uniqueBy } from '../model/collections.js';
import { CLAIM, SERVICE, VOLUME } from '../model/kinds.js';
import {
  apiVersionOf,
  isKind,
  NAMESPACE,
  objectName,
  scopeKey,
  typeName,
  type Json,
  type JsonObject,
  type KubeObject,
} from '../model/object.js';
import type { Plan, ReviewedPlan } from '../model/plan.js';
import { count, someOf } from '../model/words.js';
import { RBAC } from '../rbac/bindings.js';
import { makerOf, ORDINARY_RANK, remadeTest, restorable, restoreRank } from '../runs/restorable.js';
import { ESCALATION, isEscalation, mayNotBlockOwner } from '../runs/restore/failures.js';

const MOST_DRY_RUNS = 40;

type Problem = readonly [object: KubeObject, why: string];

/** A sentence each. It asks nothing for a user who may do anything. A check that fails finds nothing. */
export async function findUnrestorable(
  { client, inventory }: Cluster,
  plan: Plan & Pick<ReviewedPlan, 'helm'>,
): Promise<string[]> {
  if (await inventory.answer((snapshot) => snapshot.mayDoAnything())) return [];
  const members = plan.members.map(({ object }) => object);
  const objects = toCreate(
    uniqueBy([...members, ...(plan.helm ? objectsToSave(plan.helm) : [])], ({ uid }) => uid),
  );
  const blocking = await inventory.answer((snapshot) =>
    objects.filter(
      ({ type, owners }) =>
        owners.some((owner) => owner.blockOwnerDeletion) && !mayBeAggregated(snapshot, type),
    ),
  );
  const [forbidden, { escalating, unchecked }, unblocked] = await Promise.all([
    findForbidden(client, objects),
    findEscalating(client, objects),
    findUnblocked(client, blocking),
  ]);
  const problems = uniqueBy([...forbidden, ...escalating, ...unblocked], ([{ uid }]) => uid);
  const sentences = [...groupBy(problems, ([, why]) => why)].map(
    ([why, group]) =>
      `${someOf(
        group.map(([object]) => objectName(object)),
        60,
      )}: ${why}`,
  );
  const rest = `Perhaps any of ${count(unchecked, 'more role')} or bindings, which were not checked`;
  return unchecked > 0 && escalating.length > 0 ? [...sentences, rest] : sentences;
}

/** Those that a restore would create, as far as their metadata tells. */
function toCreate(objects: readonly KubeObject[]): KubeObject[] {
  const outlines = objects.map(({ type, namespace, name, uid, owners }): JsonObject => ({
    apiVersion: apiVersionOf(type),
    kind: type.kind,
    metadata: { namespace, name, uid, ownerReferences: owners as unknown as Json },
    // Nearly every Service has one, and then its Endpoints are made again.
    spec: isKind({ type }, SERVICE) ? { selector: {} } : undefined,
  }));
  const isRemade = remadeTest(outlines);
  const byMaker = groupBy(outlines, (outline) => makerOf(outline)?.uid);
  const hasClaims = objects.some((object) => isKind(object, CLAIM));
  return objects.filter((object, index) => {
    const maker = makerOf(outlines[index]!);
    // A Deployment's history is restored.
    if (maker) return maker.kind === 'Deployment' && byMaker.get(maker.uid)!.length > 1;
    if (hasClaims && isKind(object, VOLUME)) return false;
    return object.type.verbs.includes('create') && !object.type.partOf && !isRemade(outlines[index]!);
  });
}

/** One question for each type, and one more for each namespace where that is not enough. */
async function findForbidden(client: KubeClient, objects: readonly KubeObject[]): Promise<Problem[]> {
  const may = (verb: string, scope: Scope): Promise<boolean> => client.may(verb, scope).catch(() => true);
  const going = new Set(objects.filter((object) => isKind(object, NAMESPACE)).map(({ name }) => name));
  const check = async (verb: string, ofType: KubeObject[]): Promise<Problem[]> => {
    const { type } = ofType[0]!;
    if (await may(verb, { type })) return [];
    const why = `you may not ${verb} ${typeName(type)}`;
    const found = [...groupBy(ofType, ({ namespace }) => namespace)].map(async ([namespace, alike]) => {
      // The bindings in a Namespace go with it.
      const isAllowed =
        namespace !== undefined && !going.has(namespace) && (await may(verb, { type, namespace }));
      return isAllowed ? [] : alike.map((object): Problem => [object, why]);
    });
    return (await Promise.all(found)).flat();
  };
  const uids = new Set(objects.map(({ uid }) => uid));
  const precedesOwner = ({ type, owners }: KubeObject): boolean =>
    restoreRank(`${type.group}/${type.kind}`) < ORDINARY_RANK && owners.some(({ uid }) => uids.has(uid));
  const checks = Object.entries({ create: objects, patch: objects.filter(precedesOwner) }).flatMap(
    ([verb, all]) =>
      [...groupBy(all, ({ type }) => typeName(type)).values()].map((ofType) => check(verb, ofType)),
  );
  return (await Promise.all(checks)).flat();
}

/** One dry run for each set of rules, and for each role that is bound. */
async function findEscalating(
  client: KubeClient,
  objects: readonly KubeObject[],
): Promise<{ escalating: Problem[]; unchecked: number }> {
  const wholes = await readWholes(
    client,
    objects.filter(({ type }) => type.group === RBAC),
  );
  const grantOf = ({ object, body }: WholeObject): string =>
    JSON.stringify([scopeKey(object), body.rules, body.aggregationRule, body.roleRef]);
  const groups = [...groupBy(wholes, grantOf).values()];
  const found = groups.slice(0, MOST_DRY_RUNS).map(async (alike) => {
    const { object, body } = alike[0]!;
    const isRefused = await isRefusedFor(isEscalation, client, object, restorable(body));
    return isRefused ? alike.map((one): Problem => [one.object, ESCALATION]) : [];
  });
  return {
    escalating: (await Promise.all(found)).flat(),
    unchecked: groups.slice(MOST_DRY_RUNS).flat().length,
  };
}

/** One dry run for each kind of owner. No API tells whether OwnerReferencesPermissionEnforcement is on. */
async function findUnblocked(client: KubeClient, objects: readonly KubeObject[]): Promise<Problem[]> {
  const ownersOf = ({ namespace, owners }: KubeObject): string =>
    JSON.stringify([namespace, owners.filter((owner) => owner.blockOwnerDeletion).map(({ kind }) => kind)]);
  const found = [...groupBy(objects, ownersOf).values()].slice(0, MOST_DRY_RUNS).map(async (alike) => {
    // A Service's node ports are refused before its owners are looked at.
    const [sample] = await readWholes(client, [alike.find((one) => !isKind(one, SERVICE)) ?? alike[0]!]);
    if (!sample) return [];
    const body = restorable(sample.body);
    (body.metadata as JsonObject).ownerReferences = sample.object.owners as unknown as Json;
    const why = 'only blockOwnerDeletion in the owner reference, which you may not set';
    const isRefused = await isRefusedFor(mayNotBlockOwner, client, sample.object, body);
    return isRefused ? alike.map((object): Problem => [object, why]) : [];
  });
  return (await Promise.all(found)).flat();
}

async function readWholes(client: KubeClient, objects: readonly KubeObject[]): Promise<WholeObject[]> {
  const wholes: WholeObject[] = [];
  const read = (alike: KubeObject[]): Promise<unknown> =>
    readAlike(backupForm(client), alike, (whole) => wholes.push(whole), { eitherVerb: true }).catch(
      unlessCutOff,
    );
  await Promise.all([...groupBy(objects, scopeKey).values()].map(read));
  const places = new Map(objects.map(({ uid }, index) => [uid, index]));
  return wholes.sort((a, b) => (places.get(a.object.uid) ?? 0) - (places.get(b.object.uid) ?? 0));
}

/** The server checks a create in full before it finds that the name is taken. */
function isRefusedFor(
  isCause: (error: ApiError) => boolean,
  client: KubeClient,
  object: KubeObject,
  body: JsonObject,
): Promise<boolean> {
  return client.create(object, body, { dryRun: true }).then(
    () => false,
    (error: unknown) => error instanceof ApiError && isCause(error),
  );
}
