// Kubernetes does not record what a finalizer needs or waits for. The object's references are a good guess, so
// these causes are worded with "may".
import { uniqueBy } from '../../model/collections.js';
import type { BrokenReference, Relations } from '../../model/diagnosis.js';
import type { ReferenceImpact } from '../../model/impact.js';
import { isMarked, nameKey, objectName, type KubeObject } from '../../model/object.js';
import { shorten, some } from '../../model/words.js';
import {
  ancestorsOf,
  clearedByControlPlane,
  type CauseCheck,
  type DiagnosisContext,
  type FoundCause,
} from '../context.js';
import { fullName, kubectlOn, safeDeleteCommands } from '../wording.js';
import { suspectedCauseDetails, noFault } from './operator.js';

const MOST_NAMED = 3;
const NONE: Relations = { broken: [], users: [], unread: [] };

export const referenceGone: CauseCheck = (context, object, finalizer) => {
  const gone = relevantRelations(context, object, finalizer).broken.find(({ terminating }) => !terminating);
  if (!gone) return undefined;
  const known = suspectedCauseDetails(context, object, finalizer);
  return {
    ...known,
    cause: 'reference-gone',
    summary: `${describeBroken(gone)}, and the finalizer may need it`,
    shared: 'what they refer to is gone, and the finalizer may need it',
    evidence: ['Creating what is gone again, or naming something else, may let it finish', ...known.evidence],
    fixes: [kubectlOn(context.cluster, 'edit', object), ...known.fixes],
    lastResort: true,
  };
};

/** A controller can still read a terminating object, so this is the least likely of the three causes in this file. */
export const referenceTerminating: CauseCheck = (context, object, finalizer) => {
  const [going] = relevantRelations(context, object, finalizer).broken;
  if (!going) return undefined;
  const known = suspectedCauseDetails(context, object, finalizer);
  return {
    ...known,
    cause: 'reference-gone',
    summary: `${describeBroken(going)}, and the finalizer may need it`,
    shared: 'what they refer to is terminating, and the finalizer may need it',
    fixes: [kubectlOn(context.cluster, 'safe-delete', going.target, '--explain'), ...known.fixes],
    lastResort: noFault(context, object, finalizer).lastResort,
  };
};

export const stillReferenced: CauseCheck = (context, object, finalizer) => {
  const users = relevantRelations(context, object, finalizer).users.filter(({ optional }) => !optional);
  if (!users[0]) return undefined;
  const known = suspectedCauseDetails(context, object, finalizer);
  return {
    ...known,
    cause: 'still-referenced',
    summary: `${describeUser(users[0])}, and the finalizer may wait until nothing does`,
    shared: 'other objects still refer to them, and the finalizer may wait until nothing does',
    fixes: [...users.slice(0, 2).flatMap((use) => fixesFor(context, use)), ...known.fixes],
    ifForced: `what refers to it may break, and ${known.ifForced}`,
    lastResort: noFault(context, object, finalizer).lastResort,
  };
};

/** Whatever the cause, the references that its summary does not name are evidence. */
export function withReferences(
  context: DiagnosisContext,
  object: KubeObject,
  finalizer: string,
  finding: FoundCause,
): FoundCause {
  const isOfUse = ['claim-in-use', 'unknown'].includes(finding.cause);
  if (clearedByControlPlane(context, finalizer) && !isOfUse) return finding;
  const { broken, users, unread } = relationsOf(context, object);
  const unsaid = (lines: readonly string[]): string[] => {
    const rest = lines.filter((line) => !finding.summary.startsWith(line));
    if (rest.length <= MOST_NAMED) return rest;
    return [...rest.slice(0, MOST_NAMED - 1), `… and ${rest.length - MOST_NAMED + 1} more like these`];
  };
  // For `claim-in-use`, the summary names the Pods that mount the claim already.
  const others = users.filter(({ user }) => finding.cause !== 'claim-in-use' || user.type.kind !== 'Pod');
  const lines = [...unsaid(broken.map(describeBroken)), ...unsaid(others.map(describeUser))];
  const gaps = unread.length > 0 ? [`Not searched for references: ${some(unread)}`] : [];
  return { ...finding, evidence: [...lines, ...finding.evidence, ...gaps] };
}

/** The control plane's own finalizers need nothing that an object refers to, and have causes of their own. */
function relevantRelations(context: DiagnosisContext, object: KubeObject, finalizer: string): Relations {
  return clearedByControlPlane(context, finalizer) ? NONE : relationsOf(context, object);
}

/**
 * Leaves out the object's owners. They are expected to be terminating, and `parentGone` reports those that are
 * gone.
 */
function relationsOf(context: DiagnosisContext, object: KubeObject): Relations {
  const { broken, users, unread } = context.relationsOf(object) ?? NONE;
  if (broken.length + users.length === 0) return { broken, users, unread };
  const above = ancestorsOf(context.tree, [object]);
  for (const { uid } of object.owners) above.add(uid);
  const isAbove = ({ target, terminating }: BrokenReference): boolean =>
    terminating
      ? above.has(terminating.uid)
      : object.owners.some(({ kind, name }) => kind === target.type.kind && name === target.name);
  return {
    broken: uniqueBy(
      broken.filter((one) => !isAbove(one)),
      ({ target }) => nameKey(target),
    ),
    users: users.filter(({ user }) => !isMarked(user) || !above.has(user.uid)),
    unread,
  };
}

function describeBroken({ target, terminating, field, likely }: BrokenReference): string {
  const state = terminating ? 'is terminating' : 'is gone';
  return `${shorten(fullName(target))}, which ${shorten(field)} ${likely ? 'seems to name' : 'names'}, ${state}`;
}

function describeUser({ object, user, holder, fields, optional, likely }: ReferenceImpact): string {
  const where = `${shorten(some(fields, 2))}${holder ? ` of ${fullName(holder)}` : ''}${optional ? ', optional' : ''}`;
  const who = `${fullName(user)}${isMarked(user) ? ', which is terminating,' : ''}`;
  return `${who} still ${likely ? 'seems to refer' : 'refers'} to ${objectName(object)} (${where})`;
}

/** It is safe to suggest deleting the user, because that command shows its plan and asks first. */
function fixesFor({ cluster }: DiagnosisContext, { user }: ReferenceImpact): string[] {
  if (isMarked(user)) return safeDeleteCommands(cluster, [user], '--explain');
  return [kubectlOn(cluster, 'edit', user), ...safeDeleteCommands(cluster, [user])];
}
