// Checks everything in one pack that names a kind or a field.
import type { Rule, RulePack } from '../pack.js';
import { located, selectionsOf, verbOf, type Place } from '../selections.js';
import { error, type Lint, type Types } from './context.js';
import { AS_KIND, checkType } from './kinds.js';
import { checkPath } from './paths.js';
import { checkUses } from './references.js';
import { checkSelection } from './selectors.js';
import { checkLabels, checkPlaceholders, isStructure } from './values.js';

export function checkPack(lint: Lint, pack: RulePack): void {
  for (const [rule, place] of located(pack.rules, ['rules'])) checkRule(lint, rule, place);
  for (const key of ['passive', 'regenerated'] as const) checkSelection(lint, pack[key], [key], {});
  for (const [view, place] of located(pack.views, ['views']))
    for (const key of ['kind', 'of'] as const)
      checkType(lint, AS_KIND, view[key], [...place, key], new Set());
  for (const [{ kind }, place] of located(pack.workloadClusters, ['workloadClusters']))
    checkType(lint, AS_KIND, kind, [...place, 'kind'], new Set());
  for (const key of ['never', 'ifAllowed'] as const) {
    const kinds = new Set(pack.scan?.[key]);
    for (const [kind, place] of located(pack.scan?.[key], ['scan', key]))
      checkType(lint, AS_KIND, kind, place, kinds);
  }
  for (const [{ workloadLabels = {} }, place] of located(pack.finalizers, ['finalizers']))
    checkLabels(lint, workloadLabels, [...place, 'workloadLabels']);
}

function checkRule(lint: Lint, rule: Rule, place: Place): void {
  const subject = checkSelection(lint, rule.for, [...place, 'for'], {
    members: !rule.member && !rule.keep && !rule.uses,
  });
  let ranked = subject;
  const others = new Map<string, Types>();
  for (const { keys, selection, among } of selectionsOf(rule)) {
    const isRelated = keys.at(-1) === 'related';
    const context = {
      search: among,
      subject: isRelated ? others.get('by') : subject,
      members: among === 'members',
    };
    const types = checkSelection(lint, selection, [...place, ...keys], context);
    if (selection === rule.before?.rank?.among) ranked = types;
    if (rule.block ?? rule.destroys ?? rule.breaks) others.set(isRelated ? 'related' : 'by', types);
  }
  if (rule.before?.rank) checkRank(lint, rule.before.rank.by, ranked, [...place, 'before', 'rank', 'by']);

  if (rule.uses) checkUses(lint, rule.uses, subject, [...place, 'uses']);

  const warning =
    rule.block ?? rule.destroys ?? (rule.breaks && { by: rule.breaks.objects, fix: rule.breaks.fix });
  const scope = { names: warning?.by ? ['object', 'by'] : ['object'], others };
  checkPlaceholders(lint, rule.because, subject, [...place, 'because'], scope);
  if (warning?.fix) checkPlaceholders(lint, warning.fix, subject, [...place, verbOf(rule), 'fix'], scope);
  for (const [{ gone }, at] of warning ? located(rule.for, [...place, 'for']) : []) {
    if (gone)
      lint.report([...at, 'gone'], error('this never applies: the verb is only for objects that exist'));
  }
}

function checkRank(lint: Lint, path: string, types: Types, place: Place): void {
  if (checkPath(lint, path, types, place)?.every((shape) => isStructure(shape) || shape.type === 'boolean'))
    lint.report(place, error(`${path} is never a whole number, so nothing can be ranked by it`));
}
