import { POD } from '../model/kinds.js';
import { isKind, type KubeObject } from '../model/object.js';
import type { ReviewedPlan } from '../model/plan.js';
import { printable } from '../model/safe-text.js';
import { foldByKind, isEssential } from './by-kind.js';
import { type PlanEntry, type Fold, IDENTICAL, SIMILAR, foldPlan, isMember } from './fold.js';
import { outlineOf, outlineRemarks } from './outline.js';
import { type Footnotes, type RowRemark, footnoteLines, remarksOf } from './remarks.js';
import { type Style, heightOf, lineWidth, paint, paragraph, sections, widthOf, wrap } from './style.js';
import { count, number } from '../model/words.js';
import { type Namer, kindsText, namesText, placeText, sharedNamespace } from './words.js';

interface Row {
  readonly wave: string;
  /** The lines of the tree that lead to the label, and those that go on beneath it. */
  readonly branch: string;
  readonly trunk: string;
  readonly label: string;
  /** The label ends in a list of names, which may run on under the next column. */
  readonly runsOn?: boolean;
  readonly remarks: readonly RowRemark[];
}

const MIN_WHY_WIDTH = 20;
const MAX_OBJECT_WIDTH = 60;
/** The column of waves, with the gap after it. */
const WAVE_WIDTH = 7;
const MIN_KINDS = 2;
const MAX_KINDS = 60;
const SEPARATOR = '; ';

/** The table of a plan: its size is bounded, and no name in it is shortened. */
export function treeLines(plan: ReviewedPlan, namer: Namer, style: Style): string[] {
  const hazards = new Map(plan.hazards.map(({ uid, type }) => [uid, type]));
  const outline = style.wide ? undefined : outlineOf(plan);
  const { top, omitted } = outline
    ? foldPlan(outline, SIMILAR)
    : foldPlan({ entries: [...plan.members, ...plan.kept], apart: new Set(hazards.keys()) }, IDENTICAL);
  const footnotes: Footnotes = new Map();
  const rows: Row[] = [];
  let abridged = omitted.length > 0;

  function add(fold: Fold, branch: string, indent: string, implied: string | undefined): void {
    const { entries, children, deeper } = fold;
    abridged ||= entries.length > 1 || deeper.length > 0;
    const objects = entries.map(({ object }) => object);
    const label = labelOf(fold, namer, implied);
    const room = lineWidth(style) - WAVE_WIDTH - branch.length - widthOf(`${label}: `);
    const isNamed = entries.length > 1 && (outline !== undefined || !objects[0]!.generateName);
    rows.push({
      wave: waveText(entries),
      branch,
      trunk: indent + (children.length + deeper.length > 0 ? '│  ' : '   '),
      label: printable(isNamed ? `${label}: ${namesText(objects, room)}` : label),
      runsOn: isNamed,
      remarks: outline ? outlineRemarks(entries, outline) : remarksOf(entries, hazards, footnotes),
    });
    const inside = sharedNamespace(objects) ?? implied;
    children.forEach((child, index) => {
      const last = index === children.length - 1;
      add(child, indent + (last ? '└─ ' : '├─ '), indent + (last ? '   ' : '│  '), inside);
    });
    if (deeper.length === 0) return;
    rows.push({
      wave: '',
      branch: `${indent}└─ `,
      trunk: `${indent}   `,
      label: `… ${number(deeper.length)} more`,
      remarks: [{ text: kindsText(deeper) }],
    });
  }
  for (const fold of top) add(fold, '', '', namer.home);
  if (rows.length === 0) return [];

  const lines = table(rows, style);
  if (omitted.length > 0) {
    lines.push(...paragraph(style, '      ', `… ${number(omitted.length)} more: ${kindsText(omitted)}`));
  }
  if (outline) {
    const isPartial = abridged || outline.entries.length < plan.members.length + plan.kept.length;
    const hint = [
      plan.members.some(({ wave }) => wave > 1) ? 'Lower waves go first.' : [],
      isPartial ? '-o wide shows more, and --dry-run -o name every object.' : [],
    ].flat();
    return sections(lines, hint.length > 0 ? paragraph(style, '', hint.join(' '), 'dim') : []);
  }
  const legend = [
    ...(plan.members.some(({ hold }) => hold)
      ? ['Wave 1 goes first. What is held stays until its dependents are gone.']
      : []),
    ...(abridged ? ['To see every object: --dry-run with -o name, or -o yaml.'] : []),
  ].flatMap((text) => paragraph(style, '', text, 'dim'));
  return sections(lines, footnoteLines(footnotes, style), legend);
}

/** The same table with a row for each kind. The kinds that do not fit in `height` lines are only counted. */
export function kindLines(plan: ReviewedPlan, namer: Namer, style: Style, height: number): string[] {
  const outline = outlineOf(plan);
  const pods = [...(outline.parts ?? [])].map(
    ([uid, parts]) => [uid, parts.filter((part) => isKind(part, POD))] as const,
  );
  const brief = { ...outline, parts: new Map(pods) };
  const folds = foldByKind(outline, plan);
  const objectsOf = ({ entries }: Fold): KubeObject[] => entries.map(({ object }) => object);
  const rows = folds.map((fold): Row => {
    const label = labelOf(fold, namer, namer.home);
    const remarks = outlineRemarks(fold.entries, brief);
    const beside = remarks.length > 0 ? widthOf(`  ${joined(remarks, style)}`) : 0;
    const room = lineWidth(style) - WAVE_WIDTH - widthOf(`${label}: `);
    // The names give way to the remarks, unless those need a line of their own anyway.
    const names = [room - beside, room]
      .map((width) => [namesText(objectsOf(fold), width), width] as const)
      .find(([text, width]) => widthOf(text) <= width)?.[0];
    const text = fold.entries.length > 1 && names !== undefined ? `${label}: ${names}` : label;
    const wave = waveText(fold.entries);
    return { wave, branch: '', trunk: '   ', label: printable(text), runsOn: true, remarks };
  });
  const optional = folds.filter((fold) => !isEssential(fold));
  const showing = (size: number): string[] => {
    const cut = new Set(optional.slice(size));
    const omitted = [...cut].flatMap(objectsOf);
    const more = omitted.length > 0 ? `… ${number(omitted.length)} more: ${kindsText(omitted)}. ` : '';
    const shown = rows.filter((_, index) => !cut.has(folds[index]!));
    return [
      ...table(shown, style, false),
      ...paragraph(style, '      ', `${more}-o wide shows more.`, 'dim'),
    ];
  };
  let size = Math.min(optional.length, MAX_KINDS);
  while (size > MIN_KINDS && heightOf(showing(size), style) > height) size--;
  return rows.length > 0 ? showing(size) : [];
}

function waveText(entries: readonly PlanEntry[]): string {
  const waves = entries.filter(isMember).map(({ wave }) => wave);
  if (waves.length === 0) return 'keep';
  const first = waves.reduce((a, b) => Math.min(a, b));
  const last = waves.reduce((a, b) => Math.max(a, b));
  return first === last ? String(first) : `${first}-${last}`;
}

function labelOf({ entries }: Fold, namer: Namer, implied: string | undefined): string {
  const { object } = entries[0];
  if (entries.length === 1) return `${namer.kind(object)}/${object.name}${placeText(object, implied)}`;
  const { size } = new Set(entries.map((entry) => entry.object.namespace));
  const place = size > 1 ? ` in ${count(size, 'namespace')}` : placeText(object, implied);
  return `${namer.kind(object)} × ${number(entries.length)}${place}`;
}

/** Without `aligns`, the remarks follow each label, and have no column. */
function table(rows: readonly Row[], style: Style, aligns = true): string[] {
  const waveWidth = Math.max(4, ...rows.map(({ wave }) => wave.length));
  const left = waveWidth + 2;
  const isLog = style.width === Infinity;
  const margin = lineWidth(style);
  // A name that is too long for the column pushes its own remarks along, and no others.
  const limit = Math.min(MAX_OBJECT_WIDTH, style.width - left - 2 - MIN_WHY_WIDTH);
  const widths = rows
    .filter(({ remarks, runsOn }) => remarks.length > 0 || !runsOn)
    .map(({ branch, label }) => branch.length + widthOf(label));
  const why = left + Math.max('OBJECT'.length, ...widths.filter((width) => width <= limit)) + 2;
  const start = `${'WAVE'.padStart(waveWidth)}  OBJECT`;
  const hasWhy = aligns && rows.some(({ remarks }) => remarks.length > 0);
  const heading = hasWhy ? `${start.padEnd(why)}WHY` : start;

  const lines = rows.flatMap(({ wave, branch, trunk, label, remarks }) => {
    const tone = wave === 'keep' ? 'green' : undefined;
    const head = `${paint(style, tone, wave.padStart(waveWidth))}  ${paint(style, 'dim', branch)}${paint(style, tone, label)}`;
    const gap = ' '.repeat(Math.max(2, hasWhy ? why - widthOf(head) : 0));
    // In a log, a search for a name should find the reason with it.
    const beside = remarks.slice(0, Math.max(fitting(remarks, margin - widthOf(head + gap)), isLog ? 1 : 0));
    const beneath = ' '.repeat(left) + paint(style, 'dim', trunk);
    return [
      beside.length > 0 ? head + gap + joined(beside, style) : head,
      ...flow(remarks.slice(beside.length), margin - widthOf(beneath), style).map((line) => beneath + line),
    ];
  });
  return [paint(style, 'bold', heading), ...lines];
}

/** How many of the first remarks fit whole on one line. */
function fitting(remarks: readonly RowRemark[], width: number): number {
  let used = -SEPARATOR.length;
  const over = remarks.findIndex(({ text }) => (used += SEPARATOR.length + widthOf(printable(text))) > width);
  return over === -1 ? remarks.length : over;
}

function joined(remarks: readonly RowRemark[], style: Style): string {
  return remarks.map(({ text, tone }) => paint(style, tone, printable(text))).join(SEPARATOR);
}

/** Only a remark that is longer than a whole line is broken. */
function flow(remarks: readonly RowRemark[], width: number, style: Style): string[] {
  const [first] = remarks;
  if (!first) return [];
  const taken = fitting(remarks, width);
  const lines =
    taken > 0
      ? [joined(remarks.slice(0, taken), style)]
      : wrap(first.text, style.width === Infinity ? Infinity : width).map((part) =>
          paint(style, first.tone, part),
        );
  return [...lines, ...flow(remarks.slice(Math.max(taken, 1)), width, style)];
}
