// `--force` takes a Pod out of the API while it may still be running, so its replacement can start beside it.
import { isFinishedPod } from '../model/body.js';
import { CLAIM, POD, STATEFUL_SET } from '../model/kinds.js';
import { isKind, listField, objectName, textField, type Json, type KubeObject } from '../model/object.js';
import type { Findings, Hazard } from '../model/plan.js';
import type { Membership } from '../model/rules.js';
import type { BodyPart, Snapshot } from '../model/snapshot.js';
import { some } from '../model/words.js';
import type { PlanRequest } from './request.js';
import { stayingController } from './uses.js';

export interface Forced extends Pick<Findings, 'hazards' | 'warnings'> {
  /** Those of the Pods that get no time to stop. */
  readonly uids: ReadonlySet<string>;
}

const mayRun = (pod: Json | undefined): boolean =>
  textField(pod, 'spec', 'nodeName') !== undefined && !isFinishedPod(pod);
const claimsOf = (pod: Json | undefined): string[] =>
  listField(pod, 'spec', 'volumes').flatMap(
    (one) => textField(one, 'persistentVolumeClaim', 'claimName') ?? [],
  );
const isShared = (claim: Json | undefined): boolean =>
  listField(claim, 'spec', 'accessModes').some((mode) => mode === 'ReadWriteMany' || mode === 'ReadOnlyMany');

const RUNNING: BodyPart = { name: 'runs, with claims', read: (pod) => [mayRun(pod), claimsOf(pod)] };
const SHARED: BodyPart = { name: 'is shared', read: isShared };

/** kubectl forces only what it is given. So a Pod that only goes with a root is forced where that risks nothing. */
export function judgeForce(
  snapshot: Snapshot,
  { options, progress }: PlanRequest,
  { members, roots }: Membership,
): Forced {
  const pods = options.force ? [...members.values()].filter((one) => isKind(one, POD) && !one.gone) : [];
  const uids = new Set<string>();
  const hazards: Hazard[] = [];
  const spared: KubeObject[] = [];
  for (const pod of pods) {
    const { uid } = pod;
    const risk = riskOfSecondCopy(snapshot, pod);
    if (!roots.has(uid) && risk) spared.push(pod);
    else if (roots.has(uid) || snapshot.may('delete', pod)) uids.add(uid);
    if (!roots.has(uid) || !risk || !stayingController(snapshot, pod, members)) continue;
    const message = `${objectName(pod)} is forced, so a second copy may start while it still runs, ${risk}. Make sure that it has stopped, or leave out --force`;
    hazards.push({ type: 'disruption', message, uid });
  }
  const warning = `--force leaves out ${some(spared.map(objectName))}: a Pod of a StatefulSet, or with a claim of its own, is forced only if you name it`;
  return { uids, hazards, warnings: spared.length > 0 && !progress && !options.noWait ? [warning] : [] };
}

/** What two copies would share. A claim that cannot be read is taken to be for one writer. */
function riskOfSecondCopy(snapshot: Snapshot, pod: KubeObject): string | undefined {
  const body = snapshot.body(pod, RUNNING);
  if (body && !mayRun(body)) return undefined;
  const set = pod.owners.find(({ controller, kind }) => controller && kind === STATEFUL_SET.kind);
  if (set) return `under the same name in StatefulSet/${set.name}`;
  const type = snapshot.type(CLAIM);
  const exclusive = claimsOf(body).find((name) => {
    const claim = type && snapshot.get({ type, namespace: pod.namespace, name });
    return !isShared(claim && snapshot.body(claim, SHARED));
  });
  return exclusive && `and both would write to ${CLAIM.kind}/${exclusive}`;
}
