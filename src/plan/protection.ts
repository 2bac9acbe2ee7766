// The members that are protected by an annotation, their own or their Namespace's, or by being part of the cluster.
import { SERVICE } from '../model/kinds.js';
import {
  isAnnotated,
  isKind,
  isMarked,
  NAMESPACE,
  objectName,
  PROTECT,
  textField,
  type KubeObject,
} from '../model/object.js';
import type { Findings, Hazard } from '../model/plan.js';
import type { RuleSet } from '../model/rules.js';
import type { Snapshot } from '../model/snapshot.js';
import { RBAC } from '../rbac/bindings.js';
import type { ResolvedMembers } from './members.js';
import type { PlanRequest } from './request.js';
import { stayingController } from './uses.js';

const SYSTEM = 'kube-system';

export function judgeProtection(
  snapshot: Snapshot,
  rules: RuleSet,
  { progress, manager, cluster }: PlanRequest,
  { members, linksTo, roots }: ResolvedMembers,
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
    const isGuest = manager !== undefined && cluster.namespace !== SYSTEM && roots.has(object.uid);
    const why =
      own ?? (!isMarked(object) && isTopmost(object) && namespaceProtection(snapshot, object, isGuest));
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

/** `isGuest` says that it belongs to a release of another namespace. */
function namespaceProtection(snapshot: Snapshot, object: KubeObject, isGuest = false): string | undefined {
  const name = object.namespace;
  if (name === SYSTEM && !(isGuest && servesOnlyItsChart(snapshot, object)))
    return `is in ${SYSTEM}, which runs the cluster`;
  const type = snapshot.type(NAMESPACE);
  const home = type && name !== undefined ? snapshot.get({ type, name }) : undefined;
  return home && isAnnotated(home, PROTECT)
    ? `is in namespace ${name}, which is annotated ${PROTECT}`
    : undefined;
}

/** Charts put a role there to elect a leader, and a headless Service to read the control plane's metrics. */
function servesOnlyItsChart(snapshot: Snapshot, object: KubeObject): boolean {
  const { type, namespace, name } = object;
  if (type.group === RBAC) return true;
  const services = snapshot.type(SERVICE);
  if (!services || !(isKind(object, SERVICE) || type.kind === 'Endpoints')) return false;
  const service = snapshot.find({ type: services, namespace, name });
  return !service || textField(snapshot.body(service), 'spec', 'clusterIP') === 'None';
}
