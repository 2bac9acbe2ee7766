// The whole story of every request: prepare, show, get consent, check again, apply, report.
import { EXIT, messageOf } from '../model/error.js';
import type { StopSignal } from '../model/event.js';
import { checkConsent, stopError } from '../verdict/stops.js';
import { stopsDryRun, verdictOn, type Verdict } from '../verdict/verdict.js';
import type { CheckRulesRequest } from './check-rules.js';
import type { ExplainRequest } from './explain.js';
import type { HistoryRequest } from './history.js';
import type { LiftHoldsRequest } from './lift-holds.js';
import type { Change, Host, Inspection, Outcome, Prepared } from './operation.js';
import type { OverviewRequest } from './overview.js';
import type { RestoreRequest } from './restore.js';
import { prepareTeardown, type TeardownRequest } from './teardown.js';

export type Request =
  | TeardownRequest
  | LiftHoldsRequest
  | RestoreRequest
  | ExplainRequest
  | OverviewRequest
  | CheckRulesRequest
  | HistoryRequest;

/** It throws only while the cluster is unchanged. */
export async function perform(request: Request, host: Host): Promise<Outcome> {
  await host.backups.removeExpired();
  const prepared = await prepare(request, host);
  return 'apply' in prepared ? change(prepared, host) : inspect(prepared, host);
}

async function prepare(request: Request, host: Host): Promise<Prepared> {
  switch (request.operation) {
    case 'teardown':
      return prepareTeardown(request, host);
    case 'lift-holds':
      return (await import('./lift-holds.js')).prepareLifting(request, host);
    case 'restore':
      return (await import('./restore.js')).prepareRestore(request, host);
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
  const verdict = verdictFor(prepared.proposal, host);
  if (verdict.action === 'stop') {
    await ui.presentRefused(prepared.report);
    throw stopError(prepared.proposal, verdict, host);
  }
  const isAsked = verdict.action === 'ask';
  const shown = await prepared.announce(isAsked);
  if (shown) await ui.present(shown);
  if (isAsked) checkConsent(shown?.question ? await ui.confirm(shown.question(), verdict.typed) : 'no');
  await prepared.recheck(isAsked);

  const stopping = new AbortController();
  signals.onNext((signal) => stopping.abort(signal));
  await prepared.reserve?.();
  const outcome = await prepared.apply(stopping.signal).catch((error: unknown) => {
    if (stopping.signal.aborted) return prepared.abandon(stopping.signal.reason as StopSignal, []);
    ui.error(error);
    return prepared.abandon('failed', [messageOf(error)]);
  });
  await ui.conclude(outcome.report);
  return outcome;
}

function verdictFor({ findings, acceptance, hasWork }: Change['proposal'], { ui }: Host): Verdict {
  return verdictOn(findings, acceptance, { interactive: ui.interactive, hasWork });
}
