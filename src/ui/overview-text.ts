import { groupBy, uniqueBy } from '../model/collections.js';
import { kubectl } from '../model/kubectl.js';
import { typeName, type KubeObject } from '../model/object.js';
import { earliest, FORGOTTEN_AFTER_MS, type Overview, type Problem } from '../model/overview.js';
import type { BlindSpot } from '../model/snapshot.js';
import { abridge } from './abridge.js';
import { causeLines, fieldLines } from './diagnosis-text.js';
import { type Style, commandLines, lineWidth, paragraph, sections } from './style.js';
import { count, duration, listText, number, someOf } from '../model/words.js';
import { capped, clusterText, kindsText, namerAmong, type Namer } from './words.js';

/** For each type of finding, so that many of one type do not hide the others. */
const GROUPS_SHOWN = 10;
const EVIDENCE_SHOWN = 4;
const FEW_OBJECTS = 3;
const LABEL_WIDTH = 13;

const NOUNS: Record<Problem['type'], string> = {
  stuck: 'stuck object',
  'forgotten-hold': 'forgotten hold',
  'unresolvable-owner': 'unresolvable owner',
  'dead-webhook': 'dead webhook',
  'dead-apiservice': 'dead APIService',
  'incomplete-protection': 'incomplete protection',
};

const TITLES: Record<Problem['type'], string> = {
  stuck: 'Stuck',
  'forgotten-hold': 'Forgotten hold',
  'unresolvable-owner': 'Unresolvable owner',
  'dead-webhook': 'Dead webhook',
  'dead-apiservice': 'Dead API',
  'incomplete-protection': 'Incomplete protection',
};

export function overviewLines(overview: Overview, style: Style): string[] {
  const { cluster, namespace, problems } = overview;
  const namer = namerAmong(
    problems.flatMap(({ objects, waiting }) => objects.concat(waiting)),
    namespace,
  );
  const block = (problem: Problem): string[] => ['', ...problemLines(problem, overview.now, namer, style)];
  const byType = [...groupBy(problems, ({ type }) => type).values()];
  return sections(
    paragraph(style, '', clusterText(cluster, namespace) + (namespace ? '' : ', the whole cluster'), 'bold'),
    ...byType.map((alike) => capped(alike, block, style.wide ? Infinity : GROUPS_SHOWN).slice(1)),
    recentHoldLines(overview, namer, style),
    closingLines(overview, style),
  );
}

function problemLines(whole: Problem, now: number, namer: Namer, style: Style): string[] {
  const problem = style.wide ? whole : shortened(whole);
  const { type, objects, waiting, finalizer, fixes } = problem;
  const subject = objects.length === 1 ? namer.name(objects[0]!) : count(objects.length, 'object');
  const on = type === 'stuck' && finalizer !== undefined ? `, on finalizer ${finalizer}` : '';
  const words = new Set(fixes.flatMap(wordsOf));
  const named = objects.filter((object) => words.has(targetOf(object))).length;
  const rest = `The commands name only some of the ${number(objects.length)}. -o json lists them all`;
  return [
    ...paragraph(style, '', `${TITLES[type]}: ${subject}${on}`, 'yellow', 2),
    ...fieldLines('Objects', objects.length > 1 ? objectsText(objects, namer, style) : [], style),
    ...fieldLines('Age', [ageText(problem, now)], style),
    ...fieldLines('Holds up', waiting.length > 0 ? [objectNamesText(waiting, namer, style)] : [], style),
    ...causeLines(problem, style),
    ...fieldLines('Note', named > 0 && named < objects.length ? [rest] : [], style),
  ];
}

function targetOf({ type, name }: KubeObject): string {
  return `${typeName(type)}/${name}`;
}

function wordsOf(command: string): string[] {
  return command.split(/[ ']/);
}

/** In a large group, one command stands for those that do the same to others of its objects. */
function shortened(problem: Problem): Problem {
  const { objects, evidence, fixes } = problem;
  const targets = new Set(objects.length > FEW_OBJECTS ? objects.map(targetOf) : []);
  const actionOf = (fix: string): string => {
    const words = wordsOf(fix);
    if (!words.some((word) => targets.has(word))) return fix;
    return words.filter((word, index) => index === 1 || word.startsWith('--')).join(' ');
  };
  const more = evidence.length - EVIDENCE_SHOWN;
  return {
    ...problem,
    evidence: more > 1 ? [...evidence.slice(0, EVIDENCE_SHOWN), `… and ${more} more (-o wide)`] : evidence,
    fixes: uniqueBy(fixes, actionOf),
  };
}

function objectNamesText(objects: readonly KubeObject[], namer: Namer, style: Style): string {
  return someOf(
    objects.map((object) => namer.name(object)),
    2 * (lineWidth(style) - LABEL_WIDTH) - 10,
  );
}

function objectsText(objects: readonly KubeObject[], namer: Namer, style: Style): string[] {
  const names = objectNamesText(objects, namer, style);
  if (!/ and [\d,]+ more$/.test(names)) return [names];
  const namespaces = new Set(objects.flatMap(({ namespace }) => namespace ?? [])).size;
  return [kindsText(objects) + (namespaces > 1 ? `, in ${count(namespaces, 'namespace')}` : ''), names];
}

function ageText({ since: { event, at }, objects }: Problem, now: number): string {
  if (at === undefined) return 'not recorded';
  const age = duration(now - at);
  const texts = {
    deleted: `terminating for ${age}`,
    held: `held for ${age}`,
    unavailable: `unavailable for ${age}`,
    created: `created ${age} ago`,
  };
  return texts[event] + (objects.length > 1 ? ' (the oldest)' : '');
}

function recentHoldLines({ recentHolds, now, cluster }: Overview, namer: Namer, style: Style): string[] {
  const [first] = recentHolds;
  if (!first) return [];
  const objects = recentHolds.map(({ object }) => object);
  const users = someOf([...new Set(recentHolds.flatMap(({ user }) => user ?? []))], lineWidth(style) / 2);
  const age = duration(now - (earliest(recentHolds.map(({ since }) => since)) ?? now));
  const areAlive = recentHolds.every(({ run }) => run === 'alive');
  const explain = kubectl(
    cluster,
    first.object.namespace,
    'safe-delete',
    targetOf(first.object),
    '--explain',
  );
  const limit = areAlive ? '' : `. With no Lease, it counts as forgotten at ${FORGOTTEN_AFTER_MS / 60_000}m`;
  const title = `Not counted: ${count(objects.length, 'hold')} of a run that ${areAlive ? 'is still' : 'may still be'} going`;
  return [
    ...paragraph(style, '', title),
    ...fieldLines('Objects', [objectNamesText(objects, namer, style)], style),
    ...fieldLines('Age', [abridge(`held for ${age}${users && `, by ${users}`}${limit}`, style)], style),
    ...commandLines(style, '  See'.padEnd(LABEL_WIDTH), explain),
  ];
}

/** What was and was not looked at, and the verdict. The one is never shown without the other. */
export function closingLines(overview: Overview, style: Style): string[] {
  const { namespace, problems, lookedAt, unread, recentDeletes, stallAfterMs } = overview;
  const { objects, types, webhooks, apiServices } = lookedAt;
  const where = namespace === undefined ? 'the whole cluster' : `namespace ${namespace}`;
  const looked = [
    `${count(objects, 'object')} of ${count(types, 'type')} in ${where}`,
    ...(webhooks === undefined ? [] : [count(webhooks, 'admission webhook')]),
    ...(apiServices === undefined ? [] : [count(apiServices, 'aggregated API')]),
  ];
  const young = ` ${number(recentDeletes)} ${recentDeletes === 1 ? 'is' : 'are'} terminating, but within --stall-after (${duration(stallAfterMs)}) or a grace period.`;
  const further = namespace === undefined ? '' : ' For other namespaces and cluster-scoped objects, add -A.';
  const tally = [...groupBy(problems, ({ type }) => type)].map(([type, alike]) => {
    const uids = new Set(alike.flatMap((problem) => problem.objects.map(({ uid }) => uid)));
    return count(uids.size, NOUNS[type]);
  });
  const verdict =
    problems.length > 0
      ? `${count(problems.length, 'finding')}: ${listText(tally)}.`
      : `Nothing is stuck in ${unread.length > 0 ? `what could be read of ${where}` : where}.`;
  return [
    ...paragraph(style, '', `Looked at ${listText(looked)}.${recentDeletes > 0 ? young : ''}${further}`),
    ...unreadLines(unread, style),
    ...paragraph(style, '', verdict, 'bold'),
  ];
}

export function unreadLines(unread: readonly BlindSpot[], style: Style): string[] {
  const byCause = groupBy(unread, ({ cause, forbidden }) => (forbidden ? 'forbidden' : cause));
  return capped(
    [...byCause],
    ([cause, spots]) => {
      const which = someOf(
        spots.map(({ subject }) => subject),
        style.wide ? Infinity : 2 * lineWidth(style),
        'type',
      );
      return paragraph(style, '', `Could not read ${which}: ${abridge(cause, style)}`, 'yellow', 2);
    },
    style.wide ? Infinity : 5,
  );
}
