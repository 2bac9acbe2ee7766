// Checks the user's packs for what silently matches nothing. Pure: the cluster comes in as a catalog.
import { append, groupBy } from '../../model/collections.js';
import { field, type Json } from '../../model/object.js';
import type { Catalog, RuleFinding, RuleCheck } from '../../model/rule-check.js';
import { parseKind } from '../glob.js';
import { located, type Place, type RulePack } from '../pack.js';
import { positionIn, type Packs } from '../provenance.js';
import { createRuleSet } from '../rule-set.js';
import { note, type Lint, type Remark } from './context.js';
import { checkTypes } from './kinds.js';
import { checkRule, checkSelection } from './selectors.js';
import { WELL_KNOWN_TYPES } from './well-known.js';

interface Placed extends Remark {
  readonly place: Place;
}

export function lintPacks({ builtIn, own }: Packs, catalog?: Catalog): RuleCheck {
  const rules = createRuleSet([...builtIn, ...own]);
  const realKinds = kindsIn(builtIn);
  const byWord = (kinds: Set<string>): Map<string, string[]> => groupBy(kinds, (one) => parseKind(one).kind);
  const realByWord = byWord(realKinds);
  const checked = { kinds: new Set<string>(), fields: new Set<string>() };
  const unchecked = new Map<string, string[]>();
  const lastByName = new Map(own.map((pack) => [pack.name, pack]));

  const findings = own.flatMap((pack) => {
    const remarks: Placed[] = [];
    const absent: [string, Place][] = [];
    const ownByWord = byWord(kindsIn([pack]));
    const lint: Lint = {
      catalog,
      types: catalog?.types ?? WELL_KNOWN_TYPES,
      realKinds,
      namedKinds: (word) => ownByWord.get(word) ?? realByWord.get(word),
      isScanned: (type) => rules.scan(type) !== 'never',
      report: (place, remark) => remark && remarks.push({ ...remark, place }),
      notInstalled: (place, name) => absent.push([name, place]),
      checked: (what, item) => checked[what].add(item),
      skipped: (reason, item) => append(unchecked, reason, item),
    };
    checkPack(lint, pack);
    const successor = lastByName.get(pack.name)!;
    if (successor !== pack) {
      const { file } = positionIn(successor, []);
      lint.report(['name'], note(`this pack is not used: the one of the same name in ${file} replaces it`));
    }
    return findingsOf(pack, [...remarks, ...notInstalled(absent)]);
  });

  return {
    packs: own.map((pack) => ({
      name: pack.name,
      file: positionIn(pack, []).file,
      rules: pack.rules?.length ?? 0,
      replacesBuiltIn: builtIn.some(({ name }) => name === pack.name),
    })),
    findings,
    checked: { kinds: checked.kinds.size, fields: checked.fields.size },
    unchecked: [...unchecked].map(([reason, items]) => ({ reason, items: [...new Set(items)] })),
  };
}

function checkPack(lint: Lint, pack: RulePack): void {
  for (const [rule, place] of located(pack.rules, ['rules'])) checkRule(lint, rule, place);
  for (const key of ['passive', 'regenerated'] as const) checkSelection(lint, pack[key], [key]);
  for (const [view, place] of located(pack.views, ['views']))
    for (const key of ['kind', 'of'] as const) checkTypes(lint, view[key], [...place, key]);
  for (const [{ kind }, place] of located(pack.workloadClusters, ['workloadClusters']))
    checkTypes(lint, kind, [...place, 'kind']);
  for (const key of ['never', 'ifAllowed'] as const) checkTypes(lint, pack.scan?.[key], ['scan', key]);
}

/** One note for each group, since an operator's kinds come and go together. */
function notInstalled(absent: readonly (readonly [string, Place])[]): Placed[] {
  const byGroup = groupBy(absent, ([name]) => name.slice(name.indexOf('.')));
  return [...byGroup.values()].map((entries) => {
    const names = [...new Set(entries.map(([name]) => name))];
    const message = `${names.join(', ')} ${names.length > 1 ? 'are' : 'is'} not installed on this cluster`;
    return { ...note(message), place: entries[0]?.[1] ?? [] };
  });
}

/** Reports each remark once, at its first position. With YAML aliases that is the anchor, the place to correct. */
function findingsOf(pack: RulePack, remarks: readonly Placed[]): RuleFinding[] {
  const placed = remarks
    .map(({ place, ...remark }) => ({ at: positionIn(pack, place), remark }))
    .sort(({ at: a }, { at: b }) => (a.line ?? 0) - (b.line ?? 0) || (a.column ?? 0) - (b.column ?? 0));
  return [...groupBy(placed, ({ remark }) => JSON.stringify(remark)).values()].map(([first, ...others]) => ({
    ...first!.at,
    ...first!.remark,
    pack: pack.name,
    alsoAt: others.map(({ at }) => at),
  }));
}

/** The kinds with a group that the packs name. */
function kindsIn(packs: readonly RulePack[]): Set<string> {
  const under = (value: Json | undefined): (Json | undefined)[] =>
    typeof value === 'object' && value !== null
      ? [
          ...['kind', 'never', 'ifAllowed'].flatMap((key) => field(value, key)),
          ...Object.values(value).flatMap(under),
        ]
      : [];
  return new Set(
    under(packs as unknown as Json)
      .filter((kind) => typeof kind === 'string')
      .filter((kind) => kind.includes('.')),
  );
}
