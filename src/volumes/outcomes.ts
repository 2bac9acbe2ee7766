// A claim's volume is not a member: its provisioner deletes it a little after the claim. This waits for that, to report
// it in the result.
import { kubectlOn } from '../diagnose/wording.js';
import type { Evidence } from '../cluster/evidence.js';
import { gather } from '../cluster/gather.js';
import { reportsOn } from '../diagnose/reports.js';
import { count, shorten } from '../model/words.js';
import type { WholeObject } from '../kube/client.js';
import { isRetained } from './model.js';
import type { Result, VolumeOutcome } from '../model/event.js';
import { VOLUME } from '../model/kinds.js';
import { textField, typeByKind, type KubeObject, type ObjectRef } from '../model/object.js';
import type { Cluster } from '../cluster/cluster.js';
import type { Caller } from '../model/caller.js';
import { pause } from '../model/clock.js';

const WAIT_MS = 15_000;
/** The time allowed for one round of reads, even when the wait is over. */
const READ_MS = 3000;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 2000;
const MOST_EVENT_READS = 10;
const NOT_READ = 'The run ended before it was read';

interface Volume {
  readonly member: KubeObject;
  readonly ref: ObjectRef;
  readonly uid?: string;
  /** The latest that is known. */
  state: 'gone' | WholeObject | { readonly unread: string };
}

/** What became of the volumes of the members that went. It never throws for a read, and changes no ending. */
export async function volumeOutcomes(
  cluster: Cluster,
  caller: Caller,
  result: Result,
  timeoutMs: number,
  stop: AbortSignal,
): Promise<VolumeOutcome[]> {
  const volumes = volumesOfGoneMembers(cluster, result);
  let warnings = new Map<Volume, string | undefined>();
  if (volumes.some(isAwaited) && !stop.aborted) {
    const timeLeft = timeoutMs > 0 ? timeoutMs - result.elapsedMs : Infinity;
    await waitFor(
      cluster,
      caller,
      volumes,
      result.ending === 'verified' ? Math.min(WAIT_MS, timeLeft) : 0,
      stop,
    );
    const remaining = volumes.filter(({ state }) => state !== 'gone').slice(0, MOST_EVENT_READS);
    const question = (evidence: Evidence): typeof warnings =>
      new Map(remaining.map((volume) => [volume, warningOn(evidence, volume)]));
    warnings = (await readWithin(cluster, READ_MS, stop, question)) ?? warnings;
  }
  return volumes.map((volume) => outcomeOfVolume(cluster, volume, warnings.get(volume)));
}

function volumesOfGoneMembers({ discovery }: Cluster, { plan, outcomes }: Result): Volume[] {
  const type = typeByKind(discovery.types, VOLUME);
  const members = new Map(plan.members.map(({ object }) => [object.uid, object]));
  return plan.hazards.flatMap(({ uid = '', volume }): Volume[] => {
    const member = members.get(uid);
    if (!type || !volume || !member || outcomes.get(uid) !== 'gone') return [];
    const isGone = volume.uid !== undefined && outcomes.get(volume.uid) === 'gone';
    const state = isGone ? 'gone' : { unread: NOT_READ };
    return [{ member, ref: { type, name: volume.name }, uid: volume.uid, state }];
  });
}

/** Nothing more happens to a volume that has failed or is retained, and a read that failed has been retried. */
function isAwaited({ state }: Volume): boolean {
  if (state === 'gone') return false;
  if ('unread' in state) return state.unread === NOT_READ;
  return textField(state.body, 'status', 'phase') !== 'Failed' && !isRetained(state.body);
}

async function waitFor(
  cluster: Cluster,
  caller: Caller,
  volumes: Volume[],
  waitMs: number,
  stop: AbortSignal,
): Promise<void> {
  const { clock } = cluster;
  const deadline = clock.now() + waitMs;
  let awaited = volumes.filter(isAwaited);
  for (let round = 0; !stop.aborted; round++) {
    const question = (evidence: Evidence): [Volume, Volume['state']][] =>
      awaited.map((volume) => [volume, volumeState(evidence, volume)]);
    const states = await readWithin(cluster, Math.max(deadline - clock.now(), READ_MS), stop, question);
    for (const [volume, state] of states ?? []) volume.state = state;
    awaited = awaited.filter(isAwaited);
    if (awaited.length === 0 || clock.now() >= deadline) return;
    // Most go within a second, which is not worth a line.
    if (round === 3) {
      const seconds = Math.ceil((deadline - clock.now()) / 1000);
      caller.note(
        `Waiting up to ${seconds}s for ${count(awaited.length, 'volume')} to go. Ctrl-C skips this.`,
      );
    }
    const pauseMs = Math.min(FIRST_PAUSE_MS * 2 ** round, LONGEST_PAUSE_MS, deadline - clock.now());
    await pause(clock, pauseMs, stop);
  }
}

/** Gives nothing if it was cut short: a cancelled read says nothing of a volume. */
async function readWithin<T>(
  cluster: Cluster,
  ms: number,
  stop: AbortSignal,
  question: (evidence: Evidence) => T,
): Promise<T | undefined> {
  if (stop.aborted) return undefined;
  const answered = new AbortController();
  const reading = gather(cluster.client, cluster.discovery, question).finally(() => answered.abort());
  reading.catch(() => {});
  await pause(cluster.clock, ms, AbortSignal.any([stop, answered.signal]));
  if (answered.signal.aborted) return reading;
  cluster.client.abortPending();
  return undefined;
}

function volumeState(evidence: Evidence, { ref, uid }: Volume): Volume['state'] {
  const whole = evidence.whole(ref);
  if (!whole) return { unread: evidence.unread.join('. ') };
  return whole === 'gone' || (uid !== undefined && whole.object.uid !== uid) ? 'gone' : whole;
}

/** A CSI provisioner reports a failed delete in an Event only, and the volume stays Released. */
function warningOn(evidence: Evidence, { state }: Volume): string | undefined {
  if (state === 'gone' || 'unread' in state || textField(state.body, 'status', 'message')) return undefined;
  return reportsOn(evidence, state.object).find(({ complains }) => complains)?.line;
}

function outcomeOfVolume(
  { client }: Cluster,
  { member, ref, state }: Volume,
  warning?: string,
): VolumeOutcome {
  const subject = { object: member, name: ref.name };
  if (state === 'gone') return { ...subject, outcome: 'gone' };
  const fix = kubectlOn(client.cluster, 'describe', ref);
  if ('unread' in state) return { ...subject, outcome: 'unknown', detail: state.unread, fix };
  const phase = textField(state.body, 'status', 'phase') ?? 'unknown';
  const why = isRetained(state.body)
    ? 'Its reclaim policy is Retain'
    : (textField(state.body, 'status', 'message') ?? warning ?? 'Its provisioner may yet delete it');
  return { ...subject, outcome: 'remains', detail: `Its phase is ${phase}. ${shorten(why)}`, fix };
}
