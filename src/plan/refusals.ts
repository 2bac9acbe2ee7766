import { isHeld, isMarked, objectName } from '../model/object.js';
import type { Kept, Refusal } from '../model/plan.js';
import type { RuleBlock } from '../model/rules.js';
import type { Facts } from './facts.js';
import type { Edge, StepGraph } from './graph.js';
import { blockHazard } from './hazards.js';
import { describeRemark, describeWithFix, fixOf } from './rule-text.js';

export function findRefusals(facts: Facts, graph: StepGraph): Refusal[] {
  return [
    ...facts.effects.blocks.filter(refuses).map((block): Refusal => ({
      code: 'rule',
      message: describeRemark(block),
      fix: fixOf(block, facts.request.cluster),
      uids: [block.object.uid],
    })),
    ...facts.membership.refusals,
    ...facts.deferred.refusals,
    ...facts.volumes.refusals,
    ...facts.kept.flatMap((kept) => cannotDetach(kept, facts)),
    ...cannotLift(facts),
    ...graph.conflicts.map((cycle) => conflict(cycle, graph, facts)),
  ];
}

export function findWarnings(facts: Facts): string[] {
  // During a run, or a resumed one, ignore warnings about marked objects: they lose the finalizers and fields that rules match on,
  // which would raise false warnings.
  const hasBegun = facts.request.progress !== undefined || facts.request.onlyGoing === true;
  const isMoot = ({ object, hangs }: RuleBlock): boolean =>
    object.gone ?? (hasBegun && isMarked(object) && !hangs);
  const blocks = facts.effects.blocks.filter(
    (block) => !isMoot(block) && !refuses(block) && !blockHazard(block, facts.request.cluster),
  );
  return [
    ...blocks.map((block) => describeWithFix(block, facts.request.cluster)),
    ...facts.membership.warnings,
    ...facts.warnings,
  ];
}

/** It is too late to refuse an object that is marked already. */
function refuses({ severity, object }: RuleBlock): boolean {
  return severity === 'refuse' && !object.gone && !isMarked(object);
}

/** A live controller adopts a detached object again, so detaching needs an owner that is marked and still there. */
function cannotDetach(
  { object, detachFrom }: Kept,
  { membership, unholdable, unpatchable, undeletable, request }: Facts,
): Refusal[] {
  const refusal = (why: string): Refusal[] => [
    {
      code: 'cannot-keep',
      message: `${objectName(object)} cannot be kept from the garbage collector: ${why}`,
      fix: 'Stop keeping it, or remove its owner references yourself first.',
      uids: [object.uid],
    },
  ];
  if (detachFrom.length === 0 || isMarked(object)) return [];
  if (unpatchable.has(object.uid)) return refusal('you may not patch it');
  const denial = request.foreseen?.denied?.detach?.get(object.uid);
  if (denial) {
    const needs = undeletable.has(object.uid) ? '. That can need the right to delete it' : '';
    return refusal(`${denial.by} does not let its owner references be removed (${denial.message})${needs}`);
  }
  for (const uid of detachFrom) {
    const owner = membership.members.get(uid);
    const why = unholdable.get(uid);
    // A hold that something keeps taking off may be on at this moment.
    const hasHold = owner && isHeld(owner) && !request.progress?.unholdable.has(uid);
    // Stopping a run saves nothing from an owner that is marked already, while going on may detach it in time.
    if (owner && why && !hasHold && !(request.progress && isMarked(owner)))
      return refusal(`its owner ${objectName(owner)} takes no hold, as ${why}`);
  }
  return [];
}

function cannotLift({ membership, unpatchable }: Facts): Refusal[] {
  return [...membership.members.values()]
    .filter((object) => isHeld(object) && unpatchable.has(object.uid))
    .map((object) => ({
      code: 'forbidden',
      message: `${objectName(object)} has a hold from an earlier run, and you may not patch it to lift that`,
      fix: 'Ask for the right to patch it, or have someone who has that run this command.',
      uids: [object.uid],
    }));
}

function conflict(cycle: readonly Edge[], { nodes }: StepGraph, { membership }: Facts): Refusal {
  const path = cycle.flatMap(({ to }) => {
    const node = nodes[to];
    const object = node?.uid === undefined ? undefined : membership.members.get(node.uid);
    return object && node?.uid && node.step !== 'cleared' ? [`${objectName(object)} ${node.step}`] : [];
  });
  const rules = new Set(
    cycle.flatMap(({ reason }) => (reason?.rule ? [`${reason.pack}/${reason.rule}`] : [])),
  );
  return {
    code: 'rule-cycle',
    message: `The rules ask for an order that is a cycle: ${[...path, path[0]].join(' → ')}`,
    fix: `Change one of these rules, or what it matches: ${[...rules].join(', ')}`,
    uids: cycle.flatMap(({ to }) => nodes[to]?.uid ?? []),
  };
}
