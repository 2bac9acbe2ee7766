import { objectName, typeName } from '../model/object.js';
import type { Findings, Plan } from '../model/plan.js';
import type { RootSelection } from '../model/target.js';
import { END_OTHER_TEARDOWN, KEEP_FLAG } from '../plan/keep-decider.js';
import { noLeftoversText, notFoundError } from '../targets/not-found.js';
import type { RootChoice } from '../targets/roots.js';
import type { Reviewer } from './reviewer.js';

/** The findings for a plan with no members, so that a typo does not look like success. */
export async function explainEmptyPlan(
  { cluster, caller, options }: Reviewer,
  { targets, planning, saved }: RootChoice,
  plan: Plan,
): Promise<Partial<Findings>> {
  const { found, missing, selections } = targets;
  if (planning.leftovers && found[0]) {
    const message = `${objectName(found[0])} still exists, and nothing is tied to an earlier object of that name`;
    return {
      refusals: [
        { code: 'nothing-to-delete', message, fix: `To delete it: ${caller.rerun({ drop: ['leftovers'] })}` },
      ],
    };
  }
  // A root may also have gone since it was found.
  const roots = new Set([...found, ...selections.flatMap(({ objects }) => objects)].map(({ uid }) => uid));
  if (plan.kept.some(({ object }) => roots.has(object.uid)) && !planning.leftovers) {
    // What a rule keeps is meant to stay, so a job that finds nothing else has done its work.
    const byRule = plan.kept.some(({ parent, reasons }) => parent === undefined && reasons[0]?.rule);
    const message = `${byRule ? 'Every root is kept' : '--keep covers every root'}, so there is nothing to delete`;
    const nothing = { code: 'nothing-to-delete', message } as const;
    const isOwnFlag = plan.kept.some(({ reasons }) => reasons.includes(KEEP_FLAG));
    const fix = isOwnFlag ? 'Narrow --keep.' : END_OTHER_TEARDOWN;
    return byRule ? { gaps: [nothing] } : { refusals: [{ ...nothing, fix }] };
  }
  if (selections.length > 0 && missing.length === 0) return { warnings: selections.map(noMatch) };
  if (missing.length === 0 || options.ignoreNotFound) return {};
  if (saved && !planning.leftovers) throw await notFoundError(missing, cluster.client);
  // What it left behind is listed as kept.
  if (plan.kept.length > 0) return {};
  return { warnings: [noLeftoversText(missing)] };
}

function noMatch({ type, namespace, labelSelector, fieldSelector, olderThanMs }: RootSelection): string {
  const selector = [labelSelector, fieldSelector].filter(Boolean).join(',');
  return `No ${typeName(type)}${olderThanMs === undefined ? '' : ' of that age'} ${selector ? `match ${selector}` : 'were found'}${namespace ? ` in namespace ${namespace}` : ''}`;
}
