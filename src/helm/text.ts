// What a plan and a summary say of Helm releases, besides their objects.
import { releaseNames, type HelmPlan, type HookEvent, type PlannedHook, type Staying } from './model.js';
import { groupBy } from '../model/collections.js';
import { removalCommands } from '../model/kubectl.js';
import { scopeKey } from '../model/object.js';
import type { ReviewedPlan } from '../model/plan.js';
import { type Style, commandLines, lineWidth, paint, paragraph } from '../ui/style.js';
import { count, listText } from '../model/words.js';
import { type Namer, capped, likeText } from '../ui/words.js';

const HEADINGS: Record<HookEvent, string> = {
  'pre-delete': 'Pre-delete hooks, which run first:',
  'post-delete': 'Post-delete hooks, which run once the objects are gone:',
};

const STATES: Record<Exclude<PlannedHook['state'], 'pending'>, string> = {
  running: 'started by an earlier run',
  succeeded: 'done by an earlier run',
  failed: 'failed',
  skipped: 'not run (--no-hooks)',
};

export function releaseLines({ helm }: ReviewedPlan, style: Style): string[] {
  if (!helm) return [];
  const { variables, releases } = helm;
  return [
    ...(variables.length > 0 ? [`Chosen by ${listText(variables)} in the environment.`] : []),
    ...releases.map(({ name, namespace, revision, chart, status, records }) => {
      const storage = records[0]?.namespace;
      const apart = storage === namespace ? '' : ` Its records are in namespace ${storage}.`;
      return `Release ${name}, revision ${revision}${chart && ` of ${chart}`}, is ${status}.${apart}`;
    }),
  ].flatMap((line) => paragraph(style, '', line));
}

/** Each is code that will run in the cluster, so the list is never cut short. */
export function hookLines({ helm }: ReviewedPlan, event: HookEvent, namer: Namer, style: Style): string[] {
  const releases = helm?.releases ?? [];
  const hooks = releases.flatMap(({ name, hooks: own }) =>
    own
      .filter((hook) => hook.event === event)
      .map((hook) => ({ ...hook, whose: releases.length > 1 ? ` of ${name}` : '' })),
  );
  if (hooks.length === 0) return [];
  const isDue = hooks.some(({ state }) => state === 'pending' || state === 'running');
  return [
    paint(style, 'bold', isDue ? HEADINGS[event] : HEADINGS[event].replace(/,.*/, ':')),
    ...hooks.flatMap((hook) =>
      paragraph(style, '  ', `${namer.name(hook.ref)}${hook.whose}: ${hookText(hook)}`, undefined, 4),
    ),
  ];
}

function hookText({ state, weight, deletePolicies, replaces }: PlannedHook): string {
  if (state !== 'pending') return STATES[state];
  const replacing = replaces ? '; replaces the one that exists' : '';
  return `weight ${weight}, delete policy ${deletePolicies.join(', ')}${replacing}`;
}

/** What is left unused has its own heading. */
function stayingOf({ helm, unused = [] }: ReviewedPlan): Staying[] {
  const said = new Set(unused.map(({ object }) => object.uid));
  return helm?.staying.filter(({ object }) => !said.has(object.uid)) ?? [];
}

/** The tree has what the plan keeps. */
export function alsoStayingLines(plan: ReviewedPlan, namer: Namer, style: Style): string[] {
  const { kept } = plan;
  const inTree = new Set(kept.map(({ object }) => object.uid));
  const others = stayingOf(plan).filter(({ object }) => !inTree.has(object.uid));
  if (others.length === 0) return [];
  return [
    paint(style, 'bold', kept.length > 0 ? 'Also stays:' : 'Stays:'),
    ...capped(alike(others, style), (group) => stayingText(group, namer, style, lineWidth(style) - 2)),
  ];
}

/** Those of one kind and namespace that stay for one reason. Two still get a line each. */
function alike(staying: readonly Staying[], { wide }: Style): (readonly Staying[])[] {
  return [...groupBy(staying, ({ object, reason }) => `${scopeKey(object)} ${reason}`).values()].flatMap(
    (group) => (wide || group.length < 3 ? group.map((one) => [one]) : [group]),
  );
}

function stayingText(group: readonly Staying[], namer: Namer, style: Style, room: number): string[] {
  const objects = group.map(({ object }) => object);
  return paragraph(style, '  ', `${likeText(objects, namer, room)}: ${group[0]!.reason}`, undefined, 4);
}

/** For the last line of a plan. */
export function recordsText({ releases, records, keepHistory, uninstalled }: HelmPlan): string {
  const [subject, whose, its] =
    releases.length > 1 ? ['releases are', "releases'", 'their'] : ['release is', "release's", 'its'];
  if (uninstalled) return `The ${subject} uninstalled already, and ${its} history is kept.`;
  const what = `The ${whose} ${count(records.length, 'record')}`;
  if (keepHistory) return `${what} will stay, marked as uninstalled.`;
  return `${what} will go last.`;
}

/** How the question before an uninstall starts, and the objects that say where it acts. */
export function releaseQuestion(helm: HelmPlan): {
  start: string;
  places: HelmPlan['records'];
} {
  return {
    start: `Uninstall ${releaseNames(helm)}, with`,
    places: helm.records,
  };
}

export function stayingLines(plan: ReviewedPlan, namer: Namer, style: Style): string[] {
  const staying = stayingOf(plan);
  if (staying.length === 0) return [];
  return [
    paint(style, 'bold', 'What stays, and how to remove it:'),
    ...alike(staying, style).flatMap((group) => [
      // The command has the names.
      ...stayingText(group, namer, style, 0),
      ...removalCommands(
        plan.cluster,
        group.map(({ object }) => object),
      ).flatMap((command) => commandLines(style, '    ', command)),
    ]),
  ];
}

export function failureLines(helm: HelmPlan | undefined, style: Style): string[] {
  if (!helm?.failure) return [];
  const { release, message, details } = helm.failure;
  const lead = release !== undefined && helm.releases.length > 1 ? `Release ${release}: ` : '';
  return [
    ...paragraph(style, '', lead + message, 'red'),
    ...details.flatMap((line) => paragraph(style, '  ', line, undefined, 4)),
  ];
}

export function uninstalledText(helm: HelmPlan): string {
  const [noun, verb, its] =
    helm.releases.length > 1 ? ['Releases', 'are', 'their'] : ['Release', 'is', 'its'];
  return `${noun} ${releaseNames(helm)} ${verb} uninstalled${helm.keepHistory ? `, and ${its} history is kept` : ''}.`;
}
