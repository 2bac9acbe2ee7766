// The members that are protected by an annotation, their own or their Namespace's, by a record, or by being part of the cluster.
import { CLAIM, SERVICE } from '../model/kinds.js';
import {
  isKind,
  isMarked,
  isProtected,
  NAMESPACE,
  nameKey,
  objectName,
  PROTECT,
  PROTECT_REASON,
  textField,
  type KubeObject,
} from '../model/object.js';
import type { Findings, Hazard } from '../model/plan.js';
import type { RuleSet } from '../model/rules.js';
import type { Snapshot } from '../model/snapshot.js';
import type { PlannedProtection } from '../protection/model.js';
import { mayBeCopy } from '../protection/protections.js';
import { RBAC } from '../rbac/bindings.js';
import type { VolumeFindings } from '../volumes/judge.js';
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
    // A claim that is made again has none of its data.
    const isRemade =
      !isKind(object, CLAIM) && (rules.isRegenerated(object) || stayingController(snapshot, object, members));
    if (!own && isRemade) warnings.push(`${message}, but its controller can replace it`);
    else
      hazards.push({
        type: 'protected',
        message,
        uid: object.uid,
        ...(own && { affects: [nameKey(object)] }),
      });
  }
  return { hazards, warnings };
}

/**
 * The hazards that only records show. Where the protected object goes, that is the one hazard, and not what takes it
 * along. A record whose object has gone protects nothing.
 */
export function recordHazards(
  protections: readonly PlannedProtection[],
  { members }: ResolvedMembers,
): Hazard[] {
  const namespaces = new Set(
    [...members.values()].filter((one) => isKind(one, NAMESPACE)).map(({ name }) => name),
  );
  return protections.flatMap(({ fate, protects, reason, object, guarded, records }) => {
    const affects = [`${protects.type}/${protects.namespace ?? ''}/${protects.name}`];
    const hazard = (member: KubeObject, text: string): Hazard => ({
      type: 'protected',
      message: `${objectName(member)} ${text}${because(reason)}`,
      uid: member.uid,
      affects,
    });
    if (fate === 'gone') return [];
    if (fate === 'goes')
      return isProtected(object!) && !mayBeCopy(object!) ? [] : hazard(object!, 'is protected');
    const accounts = records
      .map(({ account }) => account)
      .filter((one) => members.has(one.uid) && !namespaces.has(one.namespace!));
    return [
      ...guarded.map((member) =>
        hazard(member, `is guarded for the sake of ${protects.object}, which stays protected`),
      ),
      ...accounts.map((account) => hazard(account, `is a record of the protection of ${protects.object}`)),
    ];
  });
}

/** A volume is no member, but its data goes with its claim. */
export function volumeHazards({ lost }: VolumeFindings, { members }: ResolvedMembers): Hazard[] {
  return lost
    .filter(({ volume }) => isProtected(volume) && !members.has(volume.uid))
    .map(({ member, volume }) => ({
      type: 'protected',
      message: `${objectName(member)} takes the data of ${objectName(volume)}, which is ${annotationText(volume)}`,
      uid: member.uid,
      affects: [nameKey(volume)],
    }));
}

function because(reason: string | undefined): string {
  return reason ? ` (${reason})` : '';
}

function annotationText({ annotations }: KubeObject): string {
  return `annotated ${PROTECT}${because(annotations[PROTECT_REASON])}`;
}

/** A workload's controller copies its annotations to its ReplicaSets or its ControllerRevisions. */
function inheritsProtection(object: KubeObject, members: ReadonlyMap<string, KubeObject>): boolean {
  const owner = members.get(object.owners.find(({ controller }) => controller)?.uid ?? '');
  return owner !== undefined && object.type.group === 'apps' && mayBeCopy(object) && isProtected(owner);
}

export function protectionOf(snapshot: Snapshot, object: KubeObject): string | undefined {
  return ownProtection(object) ?? namespaceProtection(snapshot, object);
}

function ownProtection(object: KubeObject): string | undefined {
  if (isProtected(object)) return `is ${annotationText(object)}`;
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
  return home && isProtected(home) ? `is in namespace ${name}, which is ${annotationText(home)}` : undefined;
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
