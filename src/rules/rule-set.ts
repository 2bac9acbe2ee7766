import { textField, type GroupKind, type KubeObject, type ResourceType } from '../model/object.js';
import type { ReferenceReader } from '../model/references.js';
import type { FinalizerFacts, RuleSet } from '../model/rules.js';
import { satisfies, type MatchContext } from './conditions.js';
import { fitsKind, glob, kindMatcher, parseKind } from './glob.js';
import { createMatcher } from './matcher.js';
import { parseMessage } from './message.js';
import { listOf, type RulePack } from './pack.js';
import { rulesByType } from './rule.js';
import { createPicker } from './select.js';
import { queriesOf, type SelectorQuery } from './selector.js';
import { createReferenceReader } from './uses.js';

const METADATA_ONLY: MatchContext = { body: () => undefined, has: () => false };

/**
 * A pack replaces an earlier one of the same name. Where packs describe the same finalizer, the last one wins.
 * `--trace-rules` passes its own `select`, to record the matches.
 */
export function createRuleSet(loaded: readonly RulePack[], select = createPicker): RuleSet {
  const packs = [...new Map(loaded.map((pack) => [pack.name, pack])).values()];
  const rulesFor = rulesByType(packs);
  const views = packs.flatMap((pack) => pack.views ?? []);
  const workloadClusters = packs.flatMap((pack) => pack.workloadClusters ?? []);
  const parts = views.filter(({ part }) => part).map(({ kind }) => kind);
  const never = kindMatcher([...parts, ...packs.flatMap((pack) => pack.scan?.never ?? [])]);
  const ifAllowed = kindMatcher(packs.flatMap((pack) => pack.scan?.ifAllowed ?? []));
  const managers = packs.flatMap((pack) => Object.entries(pack.managers ?? {}));
  const transient = packs.flatMap((pack) => pack.transient ?? []);
  const readers = new WeakMap<readonly ResourceType[], ReferenceReader>();
  return {
    views: views.map(({ kind, of, part = false }) => ({ view: parseKind(kind), of: parseKind(of), part })),
    on(snapshot) {
      const listable = snapshot.types.filter((type) => type.verbs.includes('list') && !never(type));
      return createMatcher(rulesFor, snapshot, listable, select);
    },
    references(types) {
      const reader = readers.get(types) ?? createReferenceReader(rulesFor, types);
      readers.set(types, reader);
      return reader;
    },
    finalizer: finalizerFacts(packs),
    kubeconfigOf(object) {
      const entry = workloadClusters.findLast(({ kind }) => fitsKind(kind, object.type));
      return entry && { name: parseMessage(entry.secret)(object, METADATA_ONLY.body), key: entry.key };
    },
    operatorLabels: packs
      .flatMap((pack) => pack.finalizers ?? [])
      .flatMap((one) => (one.workloadLabels ? [one.workloadLabels] : [])),
    managersOf: ({ labels, annotations }) =>
      managers.flatMap(([key, words]) => {
        // After a colon, a tracking ID goes on to name the object itself.
        const [value] = (textField(annotations, key) ?? textField(labels, key))?.split(':') ?? [];
        return value ? words.replace('{value}', () => value) : [];
      }),
    isTransient: (type, name) => transient.some(({ kind, field }) => field === name && fitsKind(kind, type)),
    isPassive: trait(packs, 'passive'),
    isRegenerated: trait(packs, 'regenerated'),
    scan(type: GroupKind) {
      if (never(type)) return 'never';
      return ifAllowed(type) ? 'if-allowed' : 'always';
    },
  };
}

function trait(packs: readonly RulePack[], key: 'passive' | 'regenerated'): (object: KubeObject) => boolean {
  const queries = packs.flatMap((pack) => queriesOf(pack[key]));
  const byType = new WeakMap<ResourceType, SelectorQuery[]>();
  return (object) => {
    let applicable = byType.get(object.type);
    if (!applicable)
      byType.set(object.type, (applicable = queries.filter((query) => query.acceptsType(object.type))));
    return applicable.some((query) => satisfies(query, object, object, METADATA_ONLY));
  };
}

function finalizerFacts(packs: readonly RulePack[]): (name: string) => FinalizerFacts | undefined {
  const factsOf = (finalizer: string): FinalizerFacts | undefined => {
    for (const pack of packs.toReversed()) {
      const entry = pack.finalizers?.find(({ name }) =>
        listOf(name).some((pattern) => glob(pattern)(finalizer)),
      );
      if (entry) return { pack: pack.name, controlPlane: false, waitsToBeLast: false, ...entry };
    }
    return undefined;
  };
  const known = new Map<string, FinalizerFacts | undefined>();
  return (name) => {
    if (!known.has(name)) known.set(name, factsOf(name));
    return known.get(name);
  };
}
