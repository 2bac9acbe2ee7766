import type { Controller, Diagnosis, Explanation } from '../model/diagnosis.js';
import { isMarked, markedAt } from '../model/object.js';
import type { Explained } from '../model/overview.js';
import type { ReviewedPlan } from '../model/plan.js';
import { abridge } from './abridge.js';
import { warningLines } from './cautions.js';
import { headingLines } from './plan-text.js';
import { type Style, commandLines, paragraph, sections } from './style.js';
import { unseenLines } from './unseen-text.js';
import { count, duration, number } from '../model/words.js';
import { type Namer, capped, namerFor } from './words.js';

const NAMES_SHOWN = 10;

const lead = (label: string, index: number): string => `  ${(index === 0 ? label : '').padEnd(11)}`;

export function fieldLines(label: string, texts: readonly string[], style: Style): string[] {
  return texts.flatMap((text, index) => paragraph(style, lead(label, index), text));
}

/** What waits, on what, and for how long. */
export function waitingLines(
  { objects, finalizer }: Diagnosis,
  waitedMs: number | undefined,
  namer: Namer,
  style: Style,
): string[] {
  const names = objects.slice(0, NAMES_SHOWN).map((object) => namer.name(object));
  if (objects.length > names.length) names.push(`and ${number(objects.length - names.length)} more`);
  const one = objects.length === 1;
  const [wait, have] = one ? ['waits', 'has'] : ['wait', 'have'];
  const verb = waitedMs === undefined ? wait : `${have} waited ${duration(waitedMs)}`;
  const subject = one ? names[0] : count(objects.length, 'object');
  const heading = `${subject} ${verb}${finalizer === undefined ? '' : ` on finalizer ${finalizer}`}`;

  return [
    ...paragraph(style, '', heading, 'yellow'),
    ...fieldLines('Objects', one ? [] : [names.join(', ')], style),
  ];
}

export function diagnosisLines(
  diagnosis: Diagnosis,
  waitedMs: number | undefined,
  namer: Namer,
  style: Style,
): string[] {
  return [...waitingLines(diagnosis, waitedMs, namer, style), ...causeLines(diagnosis, style)];
}

/** The cause, its evidence and its fixes. */
export function causeLines(explained: Explained, style: Style): string[] {
  const { finalizer, summary, controller, evidence, fixes, ifForced } = explained;
  const field = (label: string, texts: readonly string[]): string[] =>
    fieldLines(
      label,
      texts.map((text) => abridge(text, style)),
      style,
    );
  // Where no controller was found, the cause says so.
  const isClearerKnown = finalizer !== undefined && (style.wide || controller?.name !== 'unknown');
  return [
    ...field('Cause', [summary]),
    ...field('Cleared by', controller && isClearerKnown ? [controllerText(controller)] : []),
    ...field('Evidence', evidence),
    ...fixes.flatMap((fix, index) => commandLines(style, lead('Fix', index), fix)),
    ...field('If forced', ifForced === undefined ? [] : [ifForced]),
  ];
}

function controllerText({ name, confidence, health }: Controller): string {
  const known = [confidence, health].filter((word) => word !== 'unknown');
  return known.length > 0 ? `${name} (${known.join(', ')})` : name;
}

/** Each diagnosis as a block. With the server's time, each says how long its oldest object has waited. */
export function diagnosesLines(
  diagnoses: readonly Diagnosis[],
  now: number | undefined,
  namer: Namer,
  style: Style,
): string[] {
  return capped(diagnoses, (diagnosis) => {
    const since = diagnosis.objects.reduce(
      (first, object) => Math.min(first, markedAt(object) ?? first),
      Infinity,
    );
    const waitedMs = now === undefined || since === Infinity ? undefined : now - since;
    return ['', ...diagnosisLines(diagnosis, waitedMs, namer, style)];
  }).slice(1);
}

export function explanationLines(
  plan: ReviewedPlan,
  { diagnoses, now }: Explanation,
  style: Style,
): string[] {
  const namer = namerFor(plan);
  const marked = plan.members.filter(({ object }) => isMarked(object)).length;
  const state = `${marked === 0 ? 'none' : number(marked)} of ${count(plan.members.length, 'object')}`;
  const verdict = `${diagnoses.length === 0 ? 'Nothing is stuck' : count(diagnoses.length, 'cause')}: ${state} ${marked > 1 ? 'are' : 'is'} terminating.`;
  return sections(
    headingLines(plan, namer, style),
    diagnosesLines(diagnoses, now, namer, style),
    warningLines(plan.warnings, style),
    cautionsOf(plan, style),
    paragraph(style, '', verdict, 'bold'),
  );
}

/** What could not be read may be the very thing that is stuck. */
function cautionsOf({ hazards }: ReviewedPlan, style: Style): string[] {
  if (!style.wide) return unseenLines(hazards, [], style);
  const blind = hazards.filter(({ type }) => type === 'blind-spots');
  return capped(blind, ({ message }) => paragraph(style, 'Blind spot: ', message));
}
