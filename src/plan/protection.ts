// The members that are protected by an annotation, their own or their Namespace's, or by being part of the cluster.
import {
  isAnnotated,
  isKind,
  isMarked,
  NAMESPACE,
  objectName,
  PROTECT,
  type KubeObject,
} from '../model/object.js';
import type { Findings, Hazard } from '../model/plan.js';
import type { RuleSet } from '../model/rules.js';
import type { Snapshot } from '../model/snapshot.js';
import type { ResolvedMembers } from './members.js';
import type { PlanRequest } from './request.js';
import { stayingController } from './uses.js';

export function judgeProtection(
  snapshot: Snapshot,
  rules: RuleSet,
  { progress }: PlanRequest,
  { members, linksTo }: ResolvedMembers,
): Pick<Findings, 'hazards' | 'warnings'> {
  const hazards: Hazard[] = [];
  const warnings: string[] = [];
  /** What protects a whole Namespace is said of that, or of the topmost members in it. */
  const isTopmost = ({ uid, namespace }: KubeObject): boolean =>
    !linksTo
      .get(uid)
      ?.some(
        ({ from }) =>
          (!from.gone || progress !== undefined) &&
          (isKind(from, NAMESPACE) ? from.name : from.namespace) === namespace,
      );

  for (const object of members.values()) {
    if (object.gone) continue;
    if (inheritsProtection(object, members)) continue;
    const own = ownProtection(object);
    const why = own ?? (!isMarked(object) && isTopmost(object) && namespaceProtection(snapshot, object));
    if (!why) continue;
    const message = `${objectName(object)} ${why}`;
    const isRemade = rules.isRegenerated(object) || stayingController(snapshot, object, members);
    if (!own && isRemade) warnings.push(`${message}, but its controller can replace it`);
    else hazards.push({ type: 'protected', message, uid: object.uid });
  }
  return { hazards, warnings };
}

/** A Deployment's controller copies its annotations to its ReplicaSets. */
function inheritsProtection({ owners }: KubeObject, members: ReadonlyMap<string, KubeObject>): boolean {
  const owner = members.get(owners.find(({ controller }) => controller)?.uid ?? '');
  return owner?.type.kind === 'Deployment' && isAnnotated(owner, PROTECT);
}

export function protectionOf(snapshot: Snapshot, object: KubeObject): string | undefined {
  return ownProtection(object) ?? namespaceProtection(snapshot, object);
}

function ownProtection(object: KubeObject): string | undefined {
  if (isAnnotated(object, PROTECT)) return `is annotated ${PROTECT}`;
  const isSystem =
    isKind(object, NAMESPACE) && (object.name === 'default' || object.name.startsWith('kube-'));
  return isSystem ? 'is one that the cluster itself relies on' : undefined;
}

function namespaceProtection(snapshot: Snapshot, { namespace: name }: KubeObject): string | undefined {
  if (name === 'kube-system') return 'is in kube-system, which runs the cluster';
  const type = snapshot.type(NAMESPACE);
  const home = type && name !== undefined ? snapshot.get({ type, name }) : undefined;
  return home && isAnnotated(home, PROTECT)
    ? `is in namespace ${name}, which is annotated ${PROTECT}`
    : undefined;
}
