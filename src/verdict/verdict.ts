// Decides what a plan's findings mean for a run. The prompt, `--yes`, dry runs, restores and the library all ask here.
import type { Acceptance, AllowName, Findings, Gap, Hazard } from '../model/plan.js';

export type Verdict =
  | { readonly action: 'go' }
  /** With `typed`, a yes is not enough. */
  | { readonly action: 'ask'; readonly typed: boolean }
  | {
      readonly action: 'stop';
      readonly cause: 'refused' | 'hazard' | 'nobody-to-ask';
      /** Every name that `--allow` lacks. */
      readonly needs: readonly AllowName[];
    };

export interface Situation {
  /** There is a terminal to ask at. */
  readonly interactive: boolean;
  /** Something would be written. */
  readonly hasWork: boolean;
}

export function verdictOn(found: Findings, acceptance: Acceptance, situation: Situation): Verdict {
  const findings = weigh(found, acceptance);
  const hazards = unaccepted(findings, acceptance);
  const wantsAnswer = situation.hasWork && !acceptance.yes;
  const asks = wantsAnswer && situation.interactive;
  const needs = [
    ...new Set([
      ...(asks ? [] : hazards.map(({ type }) => type)),
      ...findings.refusals.flatMap(({ allow }) => allow ?? []),
    ]),
  ];
  if (findings.refusals.length > 0) return { action: 'stop', cause: 'refused', needs };
  if (asks) return { action: 'ask', typed: hazards.length > 0 };
  if (hazards.length > 0) return { action: 'stop', cause: 'hazard', needs };
  return wantsAnswer ? { action: 'stop', cause: 'nobody-to-ask', needs } : { action: 'go' };
}

/** With `--yes` a dry run ends as the run would. Without it, only a refusal counts: the hazards are there to be read. */
export function stopsDryRun(verdict: Verdict, { yes }: Acceptance): verdict is Verdict & { action: 'stop' } {
  return verdict.action === 'stop' && (yes || verdict.cause === 'refused');
}

export function unaccepted(findings: Findings, acceptance: Acceptance): Hazard[] {
  return weigh(findings, acceptance).hazards.filter(({ type }) => !acceptance.allow.includes(type));
}

/** Under `--strict` each gap is a hazard or a refusal. Otherwise it is a note. */
export function weigh<T extends Findings>(findings: T, { strict }: Pick<Acceptance, 'strict'>): T {
  const unread = findings.gaps.filter(isUnread);
  const others = findings.gaps.flatMap((gap) => (isUnread(gap) ? [] : gap));
  return strict
    ? combine({ ...findings, gaps: [] }, { hazards: unread, refusals: others })
    : combine({ ...findings, gaps: unread }, { warnings: others.map(({ message }) => message) });
}

export function isUnread(gap: Gap): gap is Hazard {
  return 'type' in gap;
}

export const NO_FINDINGS: Findings = { refusals: [], hazards: [], gaps: [], warnings: [] };

/** Adds what further checks have found. */
export function combine<T extends Findings>(first: T, ...more: readonly Partial<Findings>[]): T {
  const all = [first, ...more];
  return {
    ...first,
    refusals: all.flatMap(({ refusals = [] }) => refusals),
    hazards: all.flatMap(({ hazards = [] }) => hazards),
    gaps: all.flatMap(({ gaps = [] }) => gaps),
    warnings: all.flatMap(({ warnings = [] }) => warnings),
  };
}
