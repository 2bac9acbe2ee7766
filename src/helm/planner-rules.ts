// What the planner has to know about the objects of releases.
import { uniqueBy } from '../model/collections.js';
import { nameKey, type KubeObject } from '../model/object.js';
import type { RuleBlock, RuleSet } from '../model/rules.js';
import type { ManagerRules, Root } from '../plan/request.js';
import { releaseKeeps, releaseOf } from './keeps.js';
import { offersOf } from './offers.js';
import { stepsOf, type Release } from './release.js';
import { HOOK } from './revisions.js';

const FLUX_RELEASE = 'helm.toolkit.fluxcd.io/name';
const BROUGHT_BACK = ['annotations/helm-release', 'flux/released-again', 'flux/release-fills-again'];

export function plannerRules(
  rules: RuleSet,
  releases: readonly Release[],
  roots: readonly Root[],
): ManagerRules {
  const hooks = new Set(stepsOf(releases).map(({ hook }) => nameKey(hook.ref)));
  return {
    reason: 'in the release',
    keeps: releaseKeeps(releases),
    isIdle: (object) => hooks.has(nameKey(object)),
    ownsBesides: ofSameReleases,
    filterBlocks: (blocks) => withoutOwnRelease(blocks, roots),
    offers: (snapshot) => offersOf(snapshot, rules, releases, roots),
  };
}

/** A record, a hook's object, or what only an earlier revision had. */
function ofSameReleases(roots: readonly KubeObject[]): (object: KubeObject) => boolean {
  const names = new Set(roots.map((root) => releaseOf(root)?.name));
  return (object) => {
    const name = object.labels.owner === 'helm' ? object.labels.name : releaseOf(object)?.name;
    return name === undefined ? HOOK in object.annotations : names.has(name);
  };
}

/** Packs say of each object that its release, or Flux, brings it back. The review says once whether Flux would. */
function withoutOwnRelease(blocks: readonly RuleBlock[], roots: readonly Root[]): RuleBlock[] {
  const rootUids = new Set(roots.map(({ object }) => object.uid));
  const isOwn = ({ pack, object }: RuleBlock): boolean =>
    rootUids.has(object.uid) && (pack !== 'flux' || FLUX_RELEASE in object.labels);
  const rest = blocks.filter(
    (block) => !isOwn(block) || !BROUGHT_BACK.includes(`${block.pack}/${block.rule}`),
  );
  // A note on the HelmRelease, such as that it is suspended, is the same for every object.
  const isFluxNote = (block: RuleBlock): boolean =>
    isOwn(block) && block.pack === 'flux' && block.severity === 'warn';
  return [
    ...rest.filter((block) => !isFluxNote(block)),
    ...uniqueBy(rest.filter(isFluxNote), ({ because }) => because),
  ];
}
