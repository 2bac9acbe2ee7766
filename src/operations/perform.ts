// The whole story of every request: prepare, show, get consent, check again, apply, report.
import { EXIT } from '../model/error.js';
import { LateRefusal } from '../review/untried.js';
import type { Report } from '../ui/report.js';
import { planReport } from '../ui/teardown-reports.js';
import { checkConsent, stopError } from '../verdict/stops.js';
import { stopsDryRun, verdictOn, type Verdict } from '../verdict/verdict.js';
import type { CheckRulesRequest } from './check-rules.js';
import type { ExplainRequest } from './explain.js';
import type { HistoryRequest } from './history.js';
import type { LiftHoldsRequest } from './lift-holds.js';
import {
  applyOrAbandon,
  type Change,
  type Host,
  type Inspection,
  type Outcome,
  type Prepared,
} from './operation.js';
import type { OverviewRequest } from './overview.js';
import type { ProtectRequest } from './protect.js';
import type { RestoreRequest } from './restore.js';
import type { ResumeRequest } from './resume-one.js';
import { prepareTeardown, type TeardownRequest } from './teardown.js';

export type Request =
  | TeardownRequest
  | LiftHoldsRequest
  | ResumeRequest
  | RestoreRequest
  | ProtectRequest
  | ExplainRequest
  | OverviewRequest
  | CheckRulesRequest
  | HistoryRequest;

/** It throws only while the cluster is unchanged. */
export async function perform(request: Request, host: Host): Promise<Outcome> {
  await host.backups.removeExpired();
  const prepared = await prepare(request, host);
  if (!('apply' in prepared)) return inspect(prepared, host);
  return change(prepared, host).catch(async (error: unknown) => {
    if (error instanceof LateRefusal)
      await allowedVerdict(planReport(error.plan), { ...prepared.proposal, findings: error.plan }, host);
    throw error;
  });
}

async function prepare(request: Request, host: Host): Promise<Prepared> {
  switch (request.operation) {
    case 'teardown':
      return prepareTeardown(request, host);
    case 'lift-holds':
      return (await import('./lift-holds.js')).prepareLifting(request, host);
    case 'resume':
      return (await import('./resume.js')).prepareResume(request, host);
    case 'restore':
      return (await import('./restore.js')).prepareRestore(request, host);
    case 'protect':
    case 'unprotect':
      return (await import('./protect.js')).prepareProtection(request, host);
    case 'explain':
      return (await import('./explain.js')).prepareExplanation(request, host);
    case 'overview':
      return (await import('./overview.js')).prepareOverview(request, host);
    case 'history':
      return (await import('./history.js')).prepareHistory(request, host);
    case 'check-rules':
      return (await import('./check-rules.js')).prepareRuleCheck(request);
  }
}

async function inspect(inspection: Inspection, host: Host): Promise<Outcome> {
  const { report, proposal } = inspection;
  await host.ui.print(report);
  if (proposal) {
    const verdict = verdictFor(proposal, host);
    if (stopsDryRun(verdict, proposal.acceptance)) {
      if (proposal.acceptance.yes) host.ui.error(stopError(proposal, verdict, host));
      return { report, exitCode: EXIT.refused };
    }
  }
  return { report, exitCode: await inspection.finish() };
}

async function change(prepared: Change, host: Host): Promise<Outcome> {
  const { ui, signals } = host;
  const verdict = await allowedVerdict(prepared.report, prepared.proposal, host);
  const isAsked = verdict.action === 'ask';
  const shown = await prepared.announce(isAsked);
  if (shown) await ui.present(shown);
  if (isAsked) checkConsent(shown?.question ? await ui.confirm(shown.question(), verdict.typed) : 'no');
  await prepared.recheck(isAsked);

  const stopping = new AbortController();
  signals.onNext((signal) => stopping.abort(signal));
  await prepared.reserve?.();
  const outcome = await applyOrAbandon(prepared, stopping.signal, host);
  await ui.conclude(outcome.report);
  return outcome;
}

/** A verdict to stop is shown, and thrown. */
async function allowedVerdict(report: Report, proposal: Change['proposal'], host: Host): Promise<Verdict> {
  const verdict = verdictFor(proposal, host);
  if (verdict.action !== 'stop') return verdict;
  await host.ui.presentRefused(report);
  throw stopError(proposal, verdict, host);
}

function verdictFor({ findings, acceptance, hasWork }: Change['proposal'], { ui }: Host): Verdict {
  return verdictOn(findings, acceptance, { interactive: ui.interactive, hasWork });
}
