// Packs say of each object that its Helm release, or Flux, brings it back. Under `--helm` the release itself goes, and
// its review says once whether Flux would install it again.
import { uniqueBy } from '../model/collections.js';
import type { RuleBlock } from '../model/rules.js';
import type { PlanRequest } from '../plan/request.js';

const FLUX_RELEASE = 'helm.toolkit.fluxcd.io/name';
const BROUGHT_BACK = ['annotations/helm-release', 'flux/released-again', 'flux/release-fills-again'];

export function withoutOwnRelease(
  blocks: readonly RuleBlock[],
  { helm, roots }: PlanRequest,
): readonly RuleBlock[] {
  if (!helm) return blocks;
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
