// The verbs that speak to the user: `block`, `destroys` and `leaves`.
import { isMarked, objectName, typeName, type KubeObject } from '../model/object.js';
import type {
  RuleAdvice,
  RuleBlock,
  RuleBreakage,
  RuleLoss,
  RuleOrigin,
  RuleRemnant,
} from '../model/rules.js';
import { shellCommand } from '../model/kubectl.js';
import type { RemoteObject } from '../model/plan.js';
import { some } from '../model/words.js';
import { kindMatcher } from './glob.js';
import { parseMessage, readsFieldsOf } from './message.js';
import { listOf, type Block, type Destroys, type Selection } from './pack.js';
import type { ReadBody } from './path.js';
import { parseReference } from './reference.js';
import { originOf, severityOf, type LoadedRule } from './rule.js';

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
        losses.push(...lossesOf(subject, rule, rule.destroys, context));
      } else if (rule.breaks && !subject.gone) {
        const { objects, fix, hangs = false } = rule.breaks;
        const verb = { by: objects, fix };
        for (const users of pickedFor(subject, rule, verb, context))
          breakages.push({
            ...remarkOf(subject, rule, verb, users, context),
            hangs,
            users: objects && users,
          });
      } else if (rule.block && !subject.gone) {
        blocks.push(...blockOn(subject, rule, rule.block, context));
      }
    }
  }
  return { blocks, losses, breakages, remnants };
}

function lossesOf(object: KubeObject, rule: LoadedRule, verb: Destroys, context: AdviceContext): RuleLoss[] {
  const { data = true, until: step } = verb;
  const live: AdviceContext['live'] = (...search) =>
    context.live(...search).filter((one) => step !== 'marked' || !isMarked(one));
  return pickedFor(object, rule, verb, { ...context, live }).map((objects) => ({
    ...remarkOf(object, rule, verb, objects, context),
    data,
    ...(step && { sparedBy: { objects, step } }),
  }));
}

export function blockOn(
  object: KubeObject,
  rule: LoadedRule,
  block: Block,
  context: AdviceContext,
): RuleBlock[] {
  const { hangs = false } = block;
  const severity = severityOf(block);
  return pickedFor(object, rule, block, context).map((picked) => ({
    ...remarkOf(object, rule, block, picked, context),
    severity,
    hangs,
    ...(block.elsewhere && { elsewhere: namedElsewhere(object, block.elsewhere, context.body) }),
  }));
}

function namedElsewhere(
  object: KubeObject,
  { ref, except }: NonNullable<Block['elsewhere']>,
  body: ReadBody,
): RemoteObject[] {
  const stays = kindMatcher(listOf(except));
  return listOf(ref)
    .flatMap((reference) => parseReference(reference)(object, body))
    .flatMap(({ group = '', kind, namespace, name }) => (kind ? { group, kind, namespace, name } : []))
    .filter((one) => !stays(one));
}

type Remark = RuleOrigin & { readonly object: KubeObject; readonly fix?: string };
type Speaking = Pick<Block, 'by' | 'related' | 'fix'>;

/** What `by` picks, in one group for each remark. Words that read its fields are about one object at a time. */
function pickedFor(
  object: KubeObject,
  rule: LoadedRule,
  verb: Speaking,
  context: AdviceContext,
): KubeObject[][] {
  if (!verb.by) return [[]];
  const picked = context.live(verb.by, object);
  if (picked.length === 0) return [];
  const isForEach = [rule.because, verb.fix ?? ''].some((text) => readsFieldsOf('by', text));
  return isForEach ? picked.map((one) => [one]) : [picked];
}

function remarkOf(
  object: KubeObject,
  rule: LoadedRule,
  { by, related, fix }: Speaking,
  picked: readonly KubeObject[],
  { body, live }: AdviceContext,
): Remark {
  const others = {
    ...(by && { by: picked }),
    ...(related && { related: picked.flatMap((one) => live(related, one)) }),
  };
  return {
    ...originOf(rule, object, body, { extra: { by: some(picked.map(objectName), BLOCKERS_NAMED) }, others }),
    object,
    fix:
      fix &&
      parseMessage(fix)(object, body, {
        extra: { object: kubectlArguments(object), by: picked[0] ? kubectlArguments(picked[0]) : '' },
        others,
        quote: (value) => shellCommand([value]),
      }),
  };
}

function kubectlArguments({ type, name, namespace }: KubeObject): string {
  return shellCommand([`${typeName(type)}/${name}`, ...(namespace ? ['-n', namespace] : [])]);
}
