// What has been terminating for too long, and holds that no run looks after, by root cause.
import type { Cause, Diagnosis } from '../../model/diagnosis.js';
import { kubectl } from '../../model/kubectl.js';
import { isMarked, markedAt, type KubeObject } from '../../model/object.js';
import { earliest, FORGOTTEN_AFTER_MS, sinceCreation } from '../../model/overview.js';
import type { Hold, Problem } from '../../model/overview.js';
import { byTeardown, holdsLeft, runEvidence, unharmedEvidence } from '../causes/hold.js';
import { ancestorsOf, withDescendants, type Blocker, type DiagnosisContext } from '../context.js';
import { followDown } from '../find-causes.js';
import { groupBlockers } from '../group.js';
import { kubectlOn } from '../wording.js';

/** These causes mean only that the object waits for something below it. */
const WAITS: readonly Cause[] = ['namespace-contents', 'crd-instances', 'waits-for-dependents'];

/** The server dates a patch, so a hold without a date, or with one far in the future, has no run behind it. */
export function isForgotten({ run, since }: Hold, now: number): boolean {
  if (run !== 'unknown') return run === 'stopped';
  return since === undefined || Math.abs(now - since) >= FORGOTTEN_AFTER_MS;
}

/**
 * The object that blocks an overdue one is reported as its cause, even if that object was deleted only a moment
 * ago.
 */
export function stuckAndHeld(
  whole: DiagnosisContext,
  listed: readonly KubeObject[],
  holds: readonly Hold[],
): Problem[] {
  // Planning may have read an object again, and found it gone.
  const overdue = listed.flatMap(({ uid }) => whole.tree.live.get(uid) ?? []);
  const live = new Map(withDescendants(whole.tree, overdue).map((object) => [object.uid, object]));
  const context = { ...whole, tree: { ...whole.tree, live } };
  const found = followDown(context);
  const aboveHolds = ancestorsOf(context.tree, holds.map(({ object }) => object).filter(isMarked));
  const waitsForHold = ({ object, finding }: Blocker): boolean =>
    finding.defers === true && WAITS.includes(finding.cause) && aboveHolds.has(object.uid);
  const blocking = found.blocking.filter((blocker) => !waitsForHold(blocker));
  const waiting = [...found.waiting, ...found.blocking.filter(waitsForHold)];
  const waiters = new Map(waiting.map(({ object }) => [object.uid, object]));
  const waitingFor = (objects: readonly KubeObject[]): KubeObject[] =>
    [...ancestorsOf(context.tree, objects.filter(isMarked))].flatMap((uid) => waiters.get(uid) ?? []);

  const explained = new Set([...blocking, ...waiting].map(({ object }) => object.uid));
  const unexplained = overdue.filter((object) => !explained.has(object.uid));
  return [
    ...groupBlockers(context, blocking, []).map(asStuck),
    ...unfinishedDeletes(context, unexplained),
    ...byTeardown(holds).map((alike) => forgotten(whole, alike)),
  ].map((problem) => ({ ...problem, waiting: waitingFor(problem.objects) }));
}

type Draft = Omit<Problem, 'waiting'>;

function sinceDeletion(objects: readonly KubeObject[]): Problem['since'] {
  return { event: 'deleted', at: earliest(objects.map(markedAt)) };
}

function asStuck(diagnosis: Diagnosis): Draft {
  return { ...diagnosis, type: 'stuck', since: sinceDeletion(diagnosis.objects) };
}

/** The API server marks and removes in two writes, and nothing repeats the second if it fails. */
function unfinishedDeletes({ cluster }: DiagnosisContext, objects: readonly KubeObject[]): Draft[] {
  if (objects.length === 0) return [];
  return [
    {
      type: 'stuck',
      cause: 'unknown',
      objects,
      since: sinceDeletion(objects),
      summary: 'no finalizer is left, but the API server has not finished the delete',
      evidence: [],
      fixes: objects.slice(0, 3).map((object) => kubectlOn(cluster, 'delete', object)),
    },
  ];
}

function forgotten(context: DiagnosisContext, holds: readonly Hold[]): Draft {
  const objects = holds.map(({ object }) => object);
  const { ifForced, finalizer } = holdsLeft(context, holds);
  const { namespace } = objects[0]!;
  const isLocal = namespace !== undefined && objects.every((object) => object.namespace === namespace);
  const at = earliest(holds.map(({ since }) => since));
  const undated = objects.some(isMarked) ? sinceDeletion(objects) : sinceCreation(objects);
  return {
    type: 'forgotten-hold',
    cause: 'hold',
    objects,
    finalizer,
    since: at === undefined ? undated : { event: 'held', at },
    summary: 'a run of kubectl safe-delete stopped and left its hold on, so no delete can finish',
    evidence: [
      ...runEvidence(holds),
      '--resume deletes in order what is going already, and lifts the other holds',
      ...unharmedEvidence(context, holds, '--resume'),
    ],
    fixes: [
      kubectl(
        context.cluster,
        isLocal ? namespace : undefined,
        'safe-delete',
        '--resume',
        ...(isLocal ? [] : ['-A']),
      ),
    ],
    ifForced,
  };
}
