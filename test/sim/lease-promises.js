// What the docs promise of a teardown's Lease and keep labels.
import { KEPT_BY } from './kinds.js';
import { leasesOf } from './leases.js';
import { nameOf } from './record.js';

/** Once a run has finished or released all of a teardown, only what its user may not remove is left. */
export function* leftForLaterRuns(record) {
  const run = record.runs.at(-1);
  const hasWorked = record.writes.some(({ request }) => request.run === run);
  if (run.ended.code !== 0 || run.signalled || !hasWorked) return;
  const isOurs = (id) => id !== undefined && id === run.teardown;
  for (const lease of leasesOf(record).filter(({ gone }) => !gone && run.rights === 'all')) {
    const wasReachable = !record.faults.begun.some(
      ({ type, until }) => type === 'restart' && until > run.ended.time,
    );
    if (wasReachable && isOurs(lease.name.slice(-12))) yield `exit 0, and ${nameOf(lease)} is left`;
  }
  for (const object of record.cluster.live) {
    const isReported = run.warnings?.some((text) =>
      text.startsWith(`${nameOf(object)} stays, and still has`),
    );
    if (isOurs(object.body.metadata.labels?.[KEPT_BY]) && !isReported && !wasNeverRead(run, object))
      yield `exit 0, and ${nameOf(object)} is still labelled as kept`;
  }
}

/** No client can find a label on a type that it has never been allowed to read. */
function wasNeverRead({ reads, errors }, { kind }) {
  return (
    errors.some((one) => one.kind === kind && one.access === 'read' && one.status === 403) &&
    !reads.some((one) => one.kind === kind && one.served)
  );
}

export function* leasesInPlans({ runs }) {
  for (const { result, shown } of runs)
    for (const { object } of [result?.plan, shown?.plan].flatMap((plan) =>
      plan ? [...plan.members, ...plan.kept] : [],
    ))
      if (object.type.kind === 'Lease') yield `Lease/${object.name} is in a plan`;
}
