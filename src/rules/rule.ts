import { append, groupBy, once } from '../model/collections.js';
import { objectName, type KubeObject, type ResourceType } from '../model/object.js';
import type { RuleBlock, RuleOrigin } from '../model/rules.js';
import { fitsKind, parseKind } from './glob.js';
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

/** The rules with this purpose whose `for` can match a type. */
export type RulesFor = (type: ResourceType, purpose: RulePurpose) => readonly LoadedRule[];

export type RulePurpose = 'member' | 'keep' | 'effect' | 'advice' | 'uses';

/** A rule is parsed when a type first fits the kinds that it is for. Most never are, and so cost next to nothing. */
export function rulesByType(packs: readonly RulePack[]): RulesFor {
  const lookups: Partial<Record<RulePurpose, ReturnType<typeof lookupOf>>> = {};
  return (type, purpose) => (lookups[purpose] ??= lookupOf(indexByKind(packs, purpose)))(type);
}

function lookupOf(byKind: ReadonlyMap<string, Entry[]>): (type: ResourceType) => readonly LoadedRule[] {
  const patternsByName = groupBy(byKind.keys(), (pattern) => {
    const { kind } = parseKind(pattern);
    return kind.includes('*') ? '*' : kind;
  });
  const known = new WeakMap<ResourceType, LoadedRule[]>();
  return (type) => {
    let found = known.get(type);
    if (!found) {
      const candidates = ['*', ...[type, ...(type.views ?? [])].map(({ kind }) => kind)]
        .flatMap((name) => patternsByName.get(name) ?? [])
        .filter((pattern) => fitsKind(pattern, type))
        .flatMap((pattern) => byKind.get(pattern) ?? []);
      found = [...new Set(candidates)]
        .sort((a, b) => a.position - b.position)
        .map(({ load }) => load())
        .filter((rule) => rule.subjects.some((query) => query.acceptsType(type)));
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
function indexByKind(packs: readonly RulePack[], purpose: RulePurpose): Map<string, Entry[]> {
  const index = new Map<string, Entry[]>();
  let position = 0;
  for (const pack of packs) {
    for (const rule of pack.rules?.filter((one) => purposeOf(one) === purpose) ?? []) {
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
