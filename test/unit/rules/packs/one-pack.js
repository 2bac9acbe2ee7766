// Asks one built-in pack about a few objects.
import { builtInRules } from '../../../support/built-in-packs.js';
import { blocksIn, membership, world } from '../world.js';

/** Gives `ask(members, others)`, where the first member is the root. */
export function loadPack(name) {
  const rules = builtInRules(name);
  return (members, others = []) => {
    const { matcher, asked } = world(rules, [...members, ...others]);
    const all = membership(members);
    const effects = matcher.effects(all);
    const advice = matcher.advice(all);
    return {
      ...effects,
      ...advice,
      blocks: [...blocksIn(effects), ...advice.blocks],
      kept: members.filter((member) => matcher.keeps(member, all).length > 0),
      waitsFor: (object) => waitsFor(effects.orders, object),
      asked,
    };
  };
}

/** The names of all that has to be gone before the object, directly or not. */
function waitsFor(orders, object) {
  const found = new Set([object]);
  for (const later of found)
    for (const { first } of orders.filter(({ then }) => then.includes(later)))
      for (const earlier of first) found.add(earlier);
  return [...found]
    .slice(1)
    .map(({ name }) => name)
    .sort();
}
