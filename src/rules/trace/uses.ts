// What a `uses` rule found: which of the objects that the plan has read name a member, and what else they name.
import { groupBy } from '../../model/collections.js';
import type { KubeObject } from '../../model/object.js';
import { means, type Holder, type Reference } from '../../model/references.js';
import type { SubjectTrace, TracedRule } from '../../model/rule-trace.js';
import type { Membership } from '../../model/rules.js';

const MOST_SUBJECTS = { own: 10, builtIn: 3 };
const NONE = 'no object that was read has such a reference. Only kinds that can name a member are read';

/** `rule` is `pack/rule`. A built-in one is shown only where it names a member. */
export function traceUses(
  rule: string,
  own: boolean,
  holders: readonly Holder[],
  { members }: Membership,
): Pick<TracedRule, 'subjects' | 'details'> {
  const byName = groupBy(members.values(), ({ name }) => name);
  const meant = (reference: Reference): KubeObject[] =>
    (reference.name === undefined ? [...members.values()] : (byName.get(reference.name) ?? [])).filter(
      (member) => means(reference, member),
    );
  const found = holders.flatMap(({ object, references }) => {
    const ruled = references.filter((reference) => reference.rule === rule);
    return ruled.length > 0 ? { object, ruled, used: [...new Set(ruled.flatMap(meant))] } : [];
  });
  const shown = [
    ...found.filter(({ used }) => used.length > 0),
    ...found.filter(({ used }) => own && used.length === 0),
  ];
  const details = shown
    .slice(0, MOST_SUBJECTS[own ? 'own' : 'builtIn'])
    .map(({ object, ruled, used }): SubjectTrace => ({
      subject: object,
      selections: new Map([
        ['uses', { objects: used, misses: [], missCount: 0, reasons: ruled.map(describe) }],
      ]),
    }));
  return {
    subjects: { objects: shown.map(({ object }) => object), misses: [], missCount: 0, reasons: [NONE] },
    details,
  };
}

function describe({ field, types, name, namespace }: Reference): string {
  if (name === undefined) return `${field} selects no member`;
  const where = namespace && types[0]?.namespaced ? ` in ${namespace}` : '';
  return `${field} names ${types[0]?.kind}/${name}${where}, which is no member`;
}
