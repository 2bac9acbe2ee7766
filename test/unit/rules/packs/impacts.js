// The impacts that the built-in packs give for a few objects.
import { operatorsInUse, withoutRuled } from '../../../../src/diagnose/operators-in-use.ts';
import { isKind, objectName } from '../../../../src/model/object.ts';
import { findImpacts } from '../../../../src/plan/impacts.ts';
import { builtInRules } from '../../../support/built-in-packs.js';
import { evidenceOf } from '../../../support/evidence.js';
import { membership, world } from '../world.js';

const rules = builtInRules();

/** `['Secret/tls < Gateway/public (reference)', …]`. Each member goes with its owners. */
export function impactsIn(members, others) {
  const objects = [...members, ...others];
  const { matcher, snapshot: partial } = world(rules, objects);
  const snapshot = {
    ...partial,
    type: (kind) => partial.types.find((type) => isKind({ type }, kind)),
    extract: ({ type, namespace }, { take }) =>
      partial.list(type, namespace).flatMap((object) => take(object, object.body) ?? []),
    unread: () => [],
  };
  const evidence = {
    ...evidenceOf([]),
    types: partial.types,
    whole: (object) => ({ object, body: object.body }),
    list: ({ type, namespace }) => partial.list(type, namespace),
  };
  const plan = {
    roots: members,
    cluster: { context: 'prod' },
    members: members.map((object) => ({ object, goesWith: object.owners.map(({ uid }) => uid) })),
    kept: [],
  };
  const { breakages } = matcher.advice(membership(members));
  const { impacts } = findImpacts(snapshot, rules, { options: {} }, { plan, breakages });
  const operators = withoutRuled(operatorsInUse(rules, members)(evidence).impacts, impacts, plan);
  return [...impacts, ...operators]
    .map(({ object, user, type, likely, optional, companion }) => {
      const manner = [type, likely && 'likely', optional && 'optional', companion && 'companion']
        .filter(Boolean)
        .join(', ');
      return `${objectName(object)}${user ? ` < ${objectName(user)}` : ''} (${manner})`;
    })
    .sort();
}
