import { append, once } from '../model/collections.js';
import { objectName, type KubeObject, type ResourceType } from '../model/object.js';
import type { RuleBlock, RuleOrigin } from '../model/rules.js';
import { fitsKind } from './glob.js';
import { parseMessage, type Message, type MessageOptions } from './message.js';
import { listOf, type Block, type Rule, type RulePack } from './pack.js';
import type { ReadBody } from './path.js';
import { queriesOf, type SelectorQuery } from './selector.js';

export type LoadedRule = Rule & {
  readonly pack: string;
  readonly subjects: readonly SelectorQuery[];
  /** What a `member` rule picks. */
  readonly additions: readonly SelectorQuery[];
  readonly reason: Message;
};

/** The rules whose `for` can match a type, grouped by what they are used for. */
export type RulesFor = (type: ResourceType) => Record<RulePurpose, readonly LoadedRule[]>;

export type RulePurpose = 'member' | 'keep' | 'effect' | 'advice' | 'uses';

/** A rule is parsed when a type first fits the kinds that it is for. Most never are, and so cost next to nothing. */
export function rulesByType(packs: readonly RulePack[]): RulesFor {
  const byKind = indexByKind(packs);
  const known = new WeakMap<ResourceType, ReturnType<RulesFor>>();
  return (type) => {
    let found = known.get(type);
    if (!found) {
      const candidates = [...byKind.keys()]
        .filter((pattern) => fitsKind(pattern, type))
        .flatMap((pattern) => byKind.get(pattern) ?? []);
      const applicable = [...new Set(candidates)]
        .sort((a, b) => a.position - b.position)
        .map(({ load }) => load())
        .filter((rule) => rule.subjects.some((query) => query.acceptsType(type)));
      const withPurpose = (purpose: RulePurpose): LoadedRule[] =>
        applicable.filter((rule) => purposeOf(rule) === purpose);
      found = {
        member: withPurpose('member'),
        keep: withPurpose('keep'),
        effect: withPurpose('effect'),
        advice: withPurpose('advice'),
        uses: withPurpose('uses'),
      };
      known.set(type, found);
    }
    return found;
  };
}

interface Entry {
  readonly position: number;
  readonly load: () => LoadedRule;
}

/** The rules, under each pattern of a kind that their `for` has. */
function indexByKind(packs: readonly RulePack[]): Map<string, Entry[]> {
  const index = new Map<string, Entry[]>();
  let position = 0;
  for (const pack of packs) {
    for (const rule of pack.rules ?? []) {
      const entry = { position: position++, load: once(() => loadRule(rule, pack.name)) };
      for (const { kind = '*' } of listOf(rule.for))
        for (const pattern of listOf(kind)) append(index, pattern, entry);
    }
  }
  return index;
}

function loadRule(rule: Rule, pack: string): LoadedRule {
  const additions = queriesOf(rule.member?.objects);
  return { ...rule, pack, subjects: queriesOf(rule.for), additions, reason: parseMessage(rule.because) };
}

function purposeOf({ member, keep, block, destroys, leaves, uses, breaks }: Rule): RulePurpose {
  if (member) return 'member';
  if (keep) return 'keep';
  if (uses) return 'uses';
  return (destroys ?? leaves ?? breaks ?? (block && severityOf(block) !== 'refuse')) ? 'advice' : 'effect';
}

export function severityOf({ severity = 'refuse', hazard }: Block): RuleBlock['severity'] {
  return hazard ?? (severity === 'strict' ? 'protected' : severity);
}

export function originOf(
  rule: LoadedRule,
  subject: KubeObject,
  body: ReadBody,
  { extra, others }: MessageOptions = {},
): RuleOrigin {
  const because = rule.reason(subject, body, { extra: { object: objectName(subject), ...extra }, others });
  return { pack: rule.pack, rule: rule.name, because };
}
