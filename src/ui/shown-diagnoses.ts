import type { Diagnosis } from '../model/diagnosis.js';

/** An age or a count that has merely grown is no change. */
function keyOf({ cause, finalizer, summary, evidence, fixes }: Diagnosis): string {
  const findings = [summary, ...evidence].map((text) => text.replace(/\b(\d+[dhms])+\b|\d+/g, '#'));
  return JSON.stringify([cause, finalizer, findings, fixes]);
}

/** Remembers what a run has printed, so that a diagnosis is printed again only where it has changed. */
export class ShownDiagnoses {
  private readonly objects = new Map<string, Set<string>>();

  add(diagnosis: Diagnosis): void {
    const key = keyOf(diagnosis);
    const uids = this.objects.get(key) ?? new Set<string>();
    for (const { uid } of diagnosis.objects) uids.add(uid);
    this.objects.set(key, uids);
  }

  has(diagnosis: Diagnosis): boolean {
    const uids = this.objects.get(keyOf(diagnosis));
    return uids !== undefined && diagnosis.objects.every(({ uid }) => uids.has(uid));
  }
}
