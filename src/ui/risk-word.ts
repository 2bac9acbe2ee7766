// The word that accepts a plan's hazards. Typing it should make the user think of what is at risk.
import { uniqueBy } from '../model/collections.js';
import { CRD, groupOfDefinition, isKind, NAMESPACE, type KubeObject } from '../model/object.js';
import { lineageOf, type ReviewedPlan } from '../model/plan.js';
import { GRAVEST_FIRST } from './cautions.js';
import { sharedNamespace } from './words.js';

/** The only release or root. Among several: those that bring the gravest hazard, or else that hazard's name. */
export function riskWord(plan: ReviewedPlan): string | undefined {
  const { helm, roots, hazards, members } = plan;
  const named = helm?.releases ?? roots;
  const type = GRAVEST_FIRST.find((one) => hazards.some((hazard) => hazard.type === one));
  if (named.length < 2 || !type) return named[0]?.name;

  const uids = new Set(hazards.flatMap((hazard) => (hazard.type === type && hazard.uid) || []));
  const rootUids = new Set(roots.map(({ uid }) => uid));
  // A root stands for itself, and not for the Namespace or the CRD that it is in.
  const above = lineageOf(plan).above([...uids].filter((uid) => !rootUids.has(uid)));
  const atRisk = [...members.map(({ object }) => object), ...roots].filter(
    ({ uid }) => rootUids.has(uid) && (uids.has(uid) || above.has(uid)),
  );
  return (
    nameFor(
      uniqueBy(atRisk, ({ uid }) => uid),
      type === 'protected',
    ) ?? type
  );
}

function nameFor(objects: readonly KubeObject[], byNamespace: boolean): string | undefined {
  const only = (words: readonly string[]): string | undefined =>
    new Set(words).size === 1 ? words[0] : undefined;
  const [definitions, namespaces] = [CRD, NAMESPACE].map((kind) =>
    objects.filter((one) => isKind(one, kind)),
  );
  return (
    only(objects.map(({ name }) => name)) ??
    only(namespaces!.map(({ name }) => name)) ??
    only(definitions!.map(({ name }) => groupOfDefinition(name))) ??
    (byNamespace ? sharedNamespace(objects) : undefined)
  );
}
