// Prints what `--explain` with no root found. schemas/overview.schema.json publishes the document.
import { yamlText } from '../files/yaml-text.js';
import { uniqueBy } from '../model/collections.js';
import type { OutputFormat } from '../model/options.js';
import type { Overview, Problem } from '../model/overview.js';
import { jsonText } from '../model/safe-text.js';
import { API_VERSION } from '../model/documents.js';
import { reference } from './document.js';
import { closingLines, overviewLines } from './overview-text.js';
import { kubectlName } from './report.js';
import { flush, say, writeOutput } from './streams.js';
import { styleOf } from './style.js';

export async function printOverview(overview: Overview, output: OutputFormat): Promise<void> {
  const error = await writeOutput('overview', format(overview, output));
  if (error) throw error;
  // An empty list of names says nothing of what was looked at.
  if (output === 'name') say(closingLines(overview, styleOf(process.stderr)));
  await flush();
}

function format(overview: Overview, output: OutputFormat): string {
  if (output === 'yaml') return yamlText(overviewDocument(overview));
  if (output === 'json') return `${jsonText(overviewDocument(overview), 2)}\n`;
  const objects = overview.problems.flatMap((problem) => problem.objects);
  const lines =
    output === 'name'
      ? uniqueBy(objects, ({ uid }) => uid).map(kubectlName)
      : overviewLines(overview, styleOf(process.stdout, output === 'wide'));
  return lines.map((line) => `${line}\n`).join('');
}

function timeText(time: number | undefined): string | undefined {
  return time === undefined ? undefined : new Date(time).toISOString().replace(/\.\d+/, '');
}

export function overviewDocument(overview: Overview): object {
  const { cluster, namespace, now, problems, lookedAt, recentDeletes, recentHolds, unread } = overview;
  return {
    apiVersion: API_VERSION,
    kind: 'Overview',
    context: cluster.context,
    server: cluster.server,
    namespace,
    time: timeText(now),
    lookedAt,
    unread: unread.map(({ subject, cause, forbidden = false }) => ({ subject, cause, forbidden })),
    findings: problems.map((problem) => findingFields(problem, now)),
    recentDeletes,
    recentHolds: recentHolds.map(({ object, user, notedAt }) => ({
      object: reference(object),
      user,
      since: timeText(notedAt),
    })),
  };
}

function findingFields(problem: Problem, now: number): object {
  const { type, cause, summary, since, finalizer, controller, evidence, fixes, ifForced } = problem;
  return {
    type,
    cause,
    summary,
    since: timeText(since.at),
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
