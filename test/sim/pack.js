// One pack serves every scenario, which opts in to a rule by labelling its objects.
import { GROUP } from './kinds.js';

export const LABELS = {
  /** The value names the object that this one goes with. */
  memberOf: `${GROUP}/member-of`,
  managedBy: `${GROUP}/managed-by`,
  /** On an object that has such members. */
  leads: `${GROUP}/leads`,
  /** The value names the Part that has to outlive this object. */
  before: `${GROUP}/before`,
  delegates: `${GROUP}/delegates`,
  /** The value is `itself`, `all` or `unless-needed`: what is spared from writes. */
  undisturbed: `${GROUP}/undisturbed`,
  /** The value is `marked` or `gone`: how long the owner re-creates this object. */
  recreatedUntil: `${GROUP}/recreated-until`,
  /** The value names the object whose mark makes a controller delete this one. That has the label `deletes`. */
  deletedWith: `${GROUP}/deleted-with`,
  deletes: `${GROUP}/deletes`,
  /** This one's finalizer erases something until the object that the first names has taken the second's step. */
  erasedUnder: `${GROUP}/erased-under`,
  erasedUntil: `${GROUP}/erased-until`,
};

/** The name of the object that a rule makes this one go with. */
export const sourceOf = ({ labels }) => labels?.[LABELS.memberOf] ?? labels?.[LABELS.managedBy];

export const FINALIZERS = {
  plain: `${GROUP}/clean-up`,
  operated: `${GROUP}/operated`,
  stuck: `${GROUP}/stuck`,
  last: `${GROUP}/last`,
  knownLast: `${GROUP}/known-last`,
};

export const OPERATOR_LABELS = { role: 'sim-operator' };

const custom = `*.${GROUP}`;
const labelled = (label) => ({ kind: custom, labels: { [label]: { present: true } } });
const naming = (label) => ({ kind: [custom, 'ConfigMap', 'Secret'], labels: { [label]: '{name}' } });
const rule = (name, subjects, verb) => ({ name, because: `of rule ${name}`, for: subjects, ...verb });

export const PACK = {
  apiVersion: 'safe-delete.dev/v1',
  kind: 'RulePack',
  name: 'sim',
  rules: [
    rule('member', labelled(LABELS.leads), { member: { objects: naming(LABELS.memberOf) } }),
    rule('managed', labelled(LABELS.leads), { member: { objects: naming(LABELS.managedBy), managed: true } }),
    rule('retain', { kind: `Disk.${GROUP}`, fields: { 'spec.retain': true } }, { keep: true }),
    rule('before', labelled(LABELS.before), {
      before: {
        then: { kind: `Part.${GROUP}`, name: `{labels[${LABELS.before}]}` },
        step: ['marked', 'gone'],
      },
    }),
    rule('uses', { kind: custom }, { uses: { references: [{ at: 'spec.uses', kind: '*' }] } }),
    rule('delegate', labelled(LABELS.delegates), { delegate: { objects: { is: 'dependent' } } }),
    rule('deletes', labelled(LABELS.deletes), { deletes: { objects: naming(LABELS.deletedWith) } }),
    ...['marked', 'gone'].map((until) =>
      rule(
        `erases-until-${until}`,
        { kind: custom, labels: { [LABELS.erasedUntil]: until } },
        { destroys: { until, by: { kind: custom, name: `{labels[${LABELS.erasedUnder}]}` } } },
      ),
    ),
    rule('undisturbed', labelled(LABELS.undisturbed), { undisturbed: {} }),
    ...['all', 'unless-needed'].map((value) =>
      rule(
        `undisturbed-${value}`,
        { kind: custom, labels: { [LABELS.undisturbed]: value } },
        {
          undisturbed: { objects: { is: 'dependent' }, unlessNeeded: value !== 'all' },
        },
      ),
    ),
    ...['marked', 'gone'].map((until) =>
      rule(`recreates-until-${until}`, labelled(LABELS.leads), {
        recreates: { until, objects: { is: 'dependent', labels: { [LABELS.recreatedUntil]: until } } },
      }),
    ),
  ],
  finalizers: [
    { name: FINALIZERS.operated, clearedBy: 'the operator', workloadLabels: OPERATOR_LABELS },
    { name: FINALIZERS.knownLast, clearedBy: 'the operator', waitsToBeLast: true },
  ],
};
