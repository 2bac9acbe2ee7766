// The verbs that speak to the user: `block`, `destroys` and `leaves`.
import { objectName, typeName, type KubeObject } from '../model/object.js';
import type {
  RuleAdvice,
  RuleBlock,
  RuleBreakage,
  RuleLoss,
  RuleOrigin,
  RuleRemnant,
} from '../model/rules.js';
import { shellCommand } from '../model/shell.js';
import { some } from '../model/words.js';
import type { Block, Selection } from './pack.js';
import type { ReadBody } from './path.js';
import { originOf, severityOf, type LoadedRule } from './rule.js';
import { parseMessage } from './template.js';

export interface AdviceContext {
  readonly body: ReadBody;
  readonly live: (selection: Selection, subject: KubeObject) => KubeObject[];
}

const BLOCKERS_NAMED = 3;

/** `subjects` has the members that each rule is for. */
export function adviceOf(
  subjects: ReadonlyMap<LoadedRule, KubeObject[]>,
  context: AdviceContext,
): RuleAdvice {
  const blocks: RuleBlock[] = [];
  const losses: RuleLoss[] = [];
  const breakages: RuleBreakage[] = [];
  const remnants: RuleRemnant[] = [];
  for (const [rule, matched] of subjects) {
    for (const subject of matched) {
      if (rule.leaves) {
        for (const object of context.live(rule.leaves.objects, subject))
          remnants.push({ ...originOf(rule, subject, context.body), subject, object });
      } else if (rule.destroys && !subject.gone) {
        const { data = true } = rule.destroys;
        for (const remark of remarkOn(subject, rule, rule.destroys, context))
          losses.push({ ...remark, data });
      } else if (rule.breaks && !subject.gone) {
        const { objects, fix, hangs = false } = rule.breaks;
        for (const remark of remarkOn(subject, rule, { by: objects, fix }, context))
          breakages.push({ ...remark, hangs, users: objects && context.live(objects, subject) });
      } else if (rule.block && !subject.gone) {
        blocks.push(...blockOn(subject, rule, rule.block, context));
      }
    }
  }
  return { blocks, losses, breakages, remnants };
}

export function blockOn(
  object: KubeObject,
  rule: LoadedRule,
  block: Block,
  context: AdviceContext,
): RuleBlock[] {
  const { hangs = false } = block;
  const severity = severityOf(block);
  return remarkOn(object, rule, block, context).map((remark) => ({ ...remark, severity, hangs }));
}

/** The rule's words about the object. There are none if it has a `by` that picks nothing. */
function remarkOn(
  object: KubeObject,
  rule: LoadedRule,
  verb: Pick<Block, 'by' | 'fix'>,
  context: AdviceContext,
): (RuleOrigin & { object: KubeObject; fix?: string })[] {
  const picked = verb.by ? context.live(verb.by, object) : [];
  if (verb.by && picked.length === 0) return [];
  const by = some(picked.map(objectName), BLOCKERS_NAMED);
  const fix =
    verb.fix &&
    parseMessage(verb.fix)(object, context.body, {
      extra: { object: kubectlArguments(object), by: picked[0] ? kubectlArguments(picked[0]) : '' },
      quote: (value) => shellCommand([value]),
    });
  return [{ ...originOf(rule, object, context.body, { by }), object, fix }];
}

function kubectlArguments({ type, name, namespace }: KubeObject): string {
  return shellCommand([`${typeName(type)}/${name}`, ...(namespace ? ['-n', namespace] : [])]);
}
