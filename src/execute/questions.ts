import type { Diagnosis } from '../model/diagnosis.js';
import type { Answer, Ask } from '../model/event.js';
import { isCleared, isHeld, type KubeObject } from '../model/object.js';

export interface QuestionHost {
  /** The object as it is now, if it is a member. */
  member(uid: string): KubeObject | undefined;
  waitedMs(objects: readonly KubeObject[]): number;
  answered(answer: Answer | 'interrupted', diagnosis: Diagnosis): void;
}

/** Puts stalls to the user, one at a time, while the run goes on. */
export class Questions {
  private readonly pending = new Map<string, Diagnosis>();
  private open?: { diagnosis: Diagnosis; withdrawal: AbortController; closed: Promise<void> };
  /** The UIDs in the open question and the pending ones. */
  private readonly covered = new Set<string>();

  constructor(
    private readonly ask: Ask,
    private readonly host: QuestionHost,
  ) {}

  covers(uid: string): boolean {
    return this.covered.has(uid);
  }

  add(diagnosis: Diagnosis): void {
    const key = `${diagnosis.cause} ${diagnosis.finalizer} ${diagnosis.summary}`;
    const objects = [...(this.pending.get(key)?.objects ?? []), ...diagnosis.objects];
    this.pending.set(key, { ...diagnosis, objects });
    for (const { uid } of diagnosis.objects) this.covered.add(uid);
  }

  /** Withdraws a question that has answered itself, and asks the next. */
  review(): void {
    if (this.open) {
      if (stillStuck(this.open.diagnosis, this.host).length === 0) this.open.withdrawal.abort();
      return;
    }
    for (const [key, waiting] of this.pending) {
      this.pending.delete(key);
      const diagnosis = { ...waiting, objects: stillStuck(waiting, this.host) };
      const done = (): void => waiting.objects.forEach(({ uid }) => this.covered.delete(uid));
      if (diagnosis.objects.length === 0) {
        done();
        continue;
      }
      const withdrawal = new AbortController();
      this.open = { diagnosis, withdrawal, closed: this.put(diagnosis, withdrawal.signal).finally(done) };
      return;
    }
  }

  async close(): Promise<void> {
    this.pending.clear();
    this.open?.withdrawal.abort();
    await this.open?.closed;
  }

  private async put(diagnosis: Diagnosis, signal: AbortSignal): Promise<void> {
    const { objects, finalizer, offerStrip } = diagnosis;
    const choices: Answer[] = ['wait'];
    if (finalizer && offerStrip) choices.push('strip');
    if (objects.some((object) => isHeld(object) && !isCleared(object))) choices.push('lift');
    const question = {
      diagnosis,
      waitedMs: this.host.waitedMs(objects),
      choices: [...choices, 'stop' as const],
    };
    // A terminal that has gone away can answer nothing, now or later.
    const answer = await this.ask(question, signal).catch(() => 'stop' as const);
    this.open = undefined;
    if (answer !== 'withdrawn')
      this.host.answered(answer, { ...diagnosis, objects: stillStuck(diagnosis, this.host) });
  }
}

/** Those of a diagnosis's objects that it is still true of, as they are now. */
export function stillStuck(
  { objects, finalizer }: Diagnosis,
  host: Pick<QuestionHost, 'member'>,
): KubeObject[] {
  return objects.flatMap((then) => {
    const now = host.member(then.uid);
    const lost =
      finalizer !== undefined && then.finalizers.includes(finalizer) && !now?.finalizers.includes(finalizer);
    return now && !lost ? [now] : [];
  });
}
