// What `--explain` with no root found. schemas/overview.schema.json publishes the document.
import { uniqueBy } from '../model/collections.js';
import type { Overview, Problem } from '../model/overview.js';
import { API_VERSION } from '../model/documents.js';
import { timeText } from '../model/words.js';
import { reference } from './document.js';
import { closingLines, overviewLines } from './overview-text.js';
import type { Report } from './report.js';

export function overviewReport(overview: Overview): Report<Overview> {
  return {
    type: 'overview',
    value: overview,
    lines: (style) => overviewLines(overview, style),
    document: () => overviewDocument(overview),
    subjects: () =>
      uniqueBy(
        overview.problems.flatMap(({ objects }) => objects),
        ({ uid }) => uid,
      ),
    // An empty list of names says nothing of what was looked at.
    aside: (style, format) => (format === 'name' ? closingLines(overview, style) : []),
  };
}

function optionalTime(time: number | undefined): string | undefined {
  return time === undefined ? undefined : timeText(time);
}

export function overviewDocument(overview: Overview): object {
  const { cluster, namespace, now, problems, lookedAt, recentDeletes, recentHolds, unread } = overview;
  return {
    apiVersion: API_VERSION,
    kind: 'Overview',
    context: cluster.context,
    server: cluster.server,
    namespace,
    time: optionalTime(now),
    lookedAt,
    unread: unread.map(({ subject, cause, forbidden = false }) => ({ subject, cause, forbidden })),
    findings: problems.map((problem) => findingFields(problem, now)),
    recentDeletes,
    recentHolds: recentHolds.map(({ object, teardown, run, user, since }) => ({
      object: reference(object),
      teardown,
      isAlive: run === 'alive' || undefined,
      user,
      since: optionalTime(since),
    })),
  };
}

function findingFields(problem: Problem, now: number): object {
  const { type, cause, summary, since, finalizer, controller, evidence, fixes, ifForced } = problem;
  return {
    type,
    cause,
    summary,
    since: optionalTime(since.at),
    sinceEvent: since.event,
    ageSeconds: since.at && Math.max(0, Math.floor((now - since.at) / 1000)),
    finalizer,
    controller: controller && {
      name: controller.name,
      confidence: controller.confidence,
      health: controller.health,
    },
    evidence,
    fixes,
    ifForced,
    objects: problem.objects.map(reference),
    waiting: problem.waiting.map(reference),
  };
}
