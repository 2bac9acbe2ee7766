// `--resume`: finishes every teardown that no run looks after, side by side.
import pLimit from 'p-limit';
import { allOnceSettled } from '../model/collections.js';
import { EXIT } from '../model/error.js';
import type { StopSignal } from '../model/event.js';
import type { Resumable, Resumption } from '../resume/model.js';
import { groupTraces } from '../resume/survey.js';
import { findTraces } from '../resume/traces.js';
import { endedText, resumePlanReport, resumeResultReport, stalledText } from '../ui/resume-reports.js';
import { NO_FINDINGS } from '../verdict/verdict.js';
import { exitCodeOf, type Host, type Outcome, type Prepared } from './operation.js';
import { preparePart, type Follow, type Part, type ResumeRequest } from './resume-one.js';

/** Each begins with scans of every type. So only this many begin at once, and the next when one ends or has had its turn. */
const MOST_AT_ONCE = 4;
const TURN_MS = 3000;

export async function prepareResume(request: ResumeRequest, host: Host): Promise<Prepared> {
  const { acceptance, planning, olderThanMs } = request;
  const cluster = await host.connect();
  const namespace = request.allNamespaces ? undefined : cluster.client.cluster.namespace;
  const { traces, unread } = await findTraces(cluster, host, { namespace, idleMs: olderThanMs });
  const parts = await pLimit(MOST_AT_ONCE).map(await groupTraces(cluster, traces, planning), (group) =>
    preparePart(request, host, cluster, group),
  );
  const teardowns = parts.map(({ found }) => found);
  const now = (): Resumption => ({
    cluster: cluster.client.cluster,
    namespace,
    teardowns: [...teardowns],
    unread,
  });
  const isRefused = ({ state }: Resumable): boolean => state === 'refused';
  const report = resumePlanReport(now());
  if (request.dryRun) return { report, finish: () => (teardowns.some(isRefused) ? EXIT.refused : EXIT.ok) };

  const due = parts.filter((part) => part.run);
  const outcomeOf = (ending = ''): Outcome => ({
    report: resumeResultReport(now()),
    exitCode: exitCodeOf(
      ending,
      teardowns.every(({ state }) => !['planned', 'refused', 'unfinished'].includes(state)),
    ),
  });
  const findings = { ...NO_FINDINGS, hazards: due.flatMap(({ hazards = [] }) => hazards) };
  let wasAsked = false;

  async function runPart(part: Part, stop: AbortSignal): Promise<void> {
    const follow: Follow = (feed) =>
      due.length === 1
        ? host.ui.follow(feed)
        : Promise.resolve({
            emit(event) {
              if (event.type === 'stalled') host.note(stalledText(part.found, event.diagnosis));
            },
            close: () => Promise.resolve(),
          });
    if (stop.aborted) return;
    const ended = await part.run!(stop, wasAsked || parts.length > 1, follow);
    teardowns[parts.indexOf(part)] = ended;
    if (due.length > 1) host.note(endedText(ended));
  }

  return {
    report,
    proposal: { findings, acceptance, hasWork: due.length > 0, verb: 'resumed' },
    announce: () => (due.length > 0 ? report : undefined),
    recheck: (isAsked) => void (wasAsked = isAsked),
    async apply(stop) {
      const limit = pLimit(MOST_AT_ONCE);
      const turn = (): Promise<() => void> =>
        new Promise((begin) => void limit(() => new Promise<void>((giveWay) => begin(giveWay))));
      await allOnceSettled(
        due.map(async (part) => {
          const giveWay = await turn();
          const cancel = cluster.clock.at(cluster.clock.now() + TURN_MS, giveWay);
          await runPart(part, stop).finally(cancel).finally(giveWay);
        }),
      );
      return outcomeOf(stop.aborted ? (stop.reason as StopSignal) : undefined);
    },
    abandon: outcomeOf,
  };
}
