// Checks the user's packs for what silently matches nothing. Pure: the cluster comes in as a catalog.
import { append, groupBy } from '../../model/collections.js';
import { field, type Json } from '../../model/object.js';
import type { Catalog, RuleFinding, RuleCheck } from '../../model/rule-check.js';
import type { RulePack } from '../pack.js';
import { positionIn, type Packs } from '../provenance.js';
import { createRuleSet } from '../rule-set.js';
import type { Place } from '../selections.js';
import { kindName, note, type KindIndex, type Lint, type Remark } from './context.js';
import { checkPack } from './rules.js';
import { WELL_KNOWN_TYPES } from './well-known.js';

interface Placed extends Remark {
  readonly place: Place;
}

export function lintPacks({ builtIn, own }: Packs, catalog?: Catalog): RuleCheck {
  const rules = createRuleSet([...builtIn, ...own]);
  const realKinds = indexKinds(builtIn.flatMap(kindsIn));
  const views = new Map(
    rules.views.filter(({ part }) => !part).map(({ view, of }) => [kindName(view), kindName(of)]),
  );
  const checked = { kinds: new Set<string>(), fields: new Set<string>() };
  const unchecked = new Map<string, string[]>();

  const lastByName = new Map(own.map((pack) => [pack.name, pack]));

  const findings = own.flatMap((pack) => {
    const remarks: Placed[] = [];
    const absent: [string, Place][] = [];
    const lint: Lint = {
      catalog,
      types: catalog?.types ?? WELL_KNOWN_TYPES,
      realKinds,
      views,
      namedKinds: indexKinds(kindsIn(pack)),
      isScanned: (type) => rules.scan(type) !== 'never',
      report: (place, remark) => remarks.push({ ...remark, place }),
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

/** One note for each group, since an operator's kinds come and go together. */
function notInstalled(absent: readonly (readonly [string, Place])[]): Placed[] {
  const byGroup = groupBy(absent, ([name]) => name.slice(name.indexOf('.')));
  return [...byGroup.values()].map((entries) => {
    const names = [...new Set(entries.map(([name]) => name))];
    const message = `${names.join(', ')} ${names.length > 1 ? 'are' : 'is'} not installed on this cluster`;
    return { ...note(message), place: entries[0]?.[1] ?? [] };
  });
}

/**
 * Reports each remark once, at its first position. With YAML aliases that is the anchor, which is the place to
 * correct.
 */
function findingsOf(pack: RulePack, remarks: readonly Placed[]): RuleFinding[] {
  const placed = remarks
    .map(({ place, severity, message, didYouMean = [] }) => ({
      position: positionIn(pack, place),
      remark: { severity, message, didYouMean },
    }))
    .sort(
      ({ position: a }, { position: b }) =>
        (a.line ?? 0) - (b.line ?? 0) || (a.column ?? 0) - (b.column ?? 0),
    );
  return [...groupBy(placed, ({ remark }) => JSON.stringify(remark)).values()].flatMap(
    ([first, ...others]) =>
      first
        ? {
            ...first.position,
            ...first.remark,
            pack: pack.name,
            alsoAt: others.map(({ position }) => position),
          }
        : [],
  );
}

function indexKinds(kinds: readonly string[]): KindIndex {
  const withGroups = [...new Set(kinds)].filter((kind) => kind.includes('.'));
  return groupBy(withGroups, (kind) => kind.slice(0, kind.indexOf('.')));
}

function kindsIn(pack: RulePack): string[] {
  const under = (value: Json | undefined): string[] => {
    if (typeof value !== 'object' || value === null) return [];
    const kinds = [field(value, 'kind')].flat().filter((kind) => typeof kind === 'string');
    return [...kinds, ...Object.values(value).flatMap(under)];
  };
  const { rules, passive, regenerated, views, workloadClusters, scan } = pack;
  return [
    ...under([rules, passive, regenerated, views, workloadClusters] as Json),
    ...(scan?.never ?? []),
    ...(scan?.ifAllowed ?? []),
  ];
}
