// What --check-rules prints.
import type { RuleFinding, Position, RuleCheck } from '../model/rule-check.js';
import { printable } from '../model/safe-text.js';
import { API_VERSION } from '../model/documents.js';
import type { Report } from './report.js';
import { paint, paragraph, sections, type Style } from './style.js';
import { count, number, some } from '../model/words.js';
import { clusterText } from './words.js';

const MOST_NAMED = 5;

export function ruleCheckReport(check: RuleCheck): Report<RuleCheck> {
  return {
    type: 'check',
    value: check,
    lines: (style) => checkLines(check, style),
    document: () => checkDocument(check),
  };
}

function checkDocument({ cluster, offline, packs, findings, checked, unchecked }: RuleCheck): object {
  const { context, server } = cluster ?? {};
  return {
    apiVersion: API_VERSION,
    kind: 'RuleCheck',
    context,
    server,
    offline,
    packs,
    findings,
    checked,
    unchecked,
  };
}

/** The errors come last, where a terminal still shows them. */
function checkLines(check: RuleCheck, style: Style): string[] {
  const [notes = [], errors = []] = (['note', 'error'] as const).map((wanted) =>
    check.findings.filter(({ severity }) => severity === wanted),
  );
  const counts = [errors.length > 0 ? count(errors.length, 'error') : 'No errors'];
  if (notes.length > 0) counts.push(count(notes.length, 'note'));
  const verdict = `${counts.join(', ')}${check.cluster ? '' : ', as far as can be told without a cluster'}.`;
  return sections(
    notes.map((finding) => findingLine(finding, style)),
    errors.map((finding) => findingLine(finding, style)),
    [...coverage(check).flatMap((text) => paragraph(style, '', text)), ...uncheckedLines(check, style)],
    [paint(style, errors.length > 0 ? 'red' : 'green', verdict)],
  );
}

/** One line, in the form that editors and CI systems link to the place. */
function findingLine(finding: RuleFinding, style: Style): string {
  const { severity, message, didYouMean, alsoAt } = finding;
  const guess = didYouMean.length > 0 ? ` Did you mean ${didYouMean.join(' or ')}?` : '';
  const lines = [...new Set(alsoAt.flatMap(({ line }) => (line && line !== finding.line ? `${line}` : [])))];
  const again =
    lines.length > 0 ? ` (also line${lines.length > 1 ? 's' : ''} ${some(lines, MOST_NAMED)})` : '';
  const label = paint(style, severity === 'error' ? 'red' : 'dim', severity);
  return `${printable(positionText(finding))}: ${label}: ${printable(`${message}${again}.${guess}`)}`;
}

function positionText({ file, line, column, key }: Position): string {
  return line === undefined ? `${file}: ${key}` : `${file}:${line}:${column}`;
}

function coverage({ cluster, offline, packs, checked }: RuleCheck): string[] {
  const rules = packs.reduce((sum, pack) => sum + pack.rules, 0);
  const names = packs.map(({ name }) => name);
  const what = `${count(rules, 'rule')} in ${count(packs.length, 'pack')} (${some(names, MOST_NAMED)})`;
  const replacing = packs.filter(({ replacesBuiltIn }) => replacesBuiltIn).map(({ name }) => name);
  return [
    ...(cluster
      ? [
          clusterText(cluster),
          `Checked ${what}: ${count(checked.kinds, 'kind')} and ${count(checked.fields, 'field')} against the cluster.`,
        ]
      : [
          `Offline: ${offline}`,
          `Checked ${what}: the syntax, Kubernetes' own kinds, metadata, and selectors that contradict themselves.`,
        ]),
    ...(replacing.length > 0
      ? [`In place of the built-in pack of the same name: ${some(replacing, MOST_NAMED)}.`]
      : []),
  ];
}

function uncheckedLines({ unchecked }: RuleCheck, style: Style): string[] {
  return unchecked.flatMap(({ reason, items }) => [
    ...paragraph(style, '', `Not checked, because ${reason}:`),
    ...items.slice(0, MOST_NAMED).flatMap((item) => paragraph(style, '  ', item)),
    ...(items.length > MOST_NAMED
      ? [`  … and ${number(items.length - MOST_NAMED)} more (-o json lists them all)`]
      : []),
  ]);
}
