import type { WholeObject } from '../kube/client.js';
import { POD } from '../model/kinds.js';
import { field, listField, textField } from '../model/object.js';
import { roughDuration } from '../model/words.js';
import { every, type Evidence } from '../cluster/evidence.js';
import type { Grant } from '../rbac/grants.js';
import { fullName } from './wording.js';

const LEASE = { group: 'coordination.k8s.io', kind: 'Lease' };

/** A leader that has missed one renewal is not dead yet. */
const LEASE_SLACK_MS = 30_000;
const MOST_ACCOUNTS = 5;

/** A sign of a controller that has no workload: it runs some other way, or it once ran. */
export interface ControllerSign {
  readonly name: string;
  readonly alive: boolean;
  readonly text: string;
}

/**
 * The Leases that a program holds, or else those named after one of the domains, as leader election Leases
 * usually are.
 */
export function leaseSigns(
  evidence: Evidence,
  program: string | undefined,
  domains: readonly string[],
): ControllerSign[] {
  return evidence.once(`leases ${program} ${domains.join(' ')}`, () => {
    const leases = every(evidence, LEASE, { fieldSelector: 'metadata.namespace!=kube-node-lease' }) ?? [];
    const own = leases.filter((lease) => program !== undefined && belongsTo(lease, program));
    const alike = leases.filter(({ object }) =>
      domains.some((name) => `.${object.name}`.endsWith(`.${name}`)),
    );
    return (own.length > 0 ? own : alike).flatMap(({ object, body }) => {
      const age = evidence.now - Date.parse(textField(body, 'spec', 'renewTime') ?? '');
      if (Number.isNaN(age)) return [];
      const term = Number(field(body, 'spec', 'leaseDurationSeconds') ?? 0) * 1000;
      return {
        name: `the holder of ${fullName(object)}`,
        alive: age < term + LEASE_SLACK_MS,
        text: `${fullName(object)} was last renewed ${roughDuration(age)} ago`,
      };
    });
  });
}

function belongsTo({ object, body }: WholeObject, program: string): boolean {
  return (
    [object.name, textField(body, 'spec', 'holderIdentity')].some((name) => startsWithWord(name, program)) ||
    listField(body, 'metadata', 'managedFields').some((entry) => field(entry, 'manager') === program)
  );
}

function startsWithWord(text: string | undefined, word: string): boolean {
  return text !== undefined && text.startsWith(word) && !/[a-z\d]/i.test(text.charAt(word.length));
}

/** For ServiceAccounts that no workload uses: checks whether some other running Pod uses them. */
export function accountSigns(evidence: Evidence, grants: readonly Grant[]): ControllerSign[] {
  return grants.slice(0, MOST_ACCOUNTS).flatMap(({ account, binding }): ControllerSign[] => {
    const [namespace, name] = account.split('/');
    const pods = every(evidence, POD, { namespace });
    if (!pods) return [];
    const pod = pods.find(
      ({ body }) =>
        field(body, 'spec', 'serviceAccountName') === name && field(body, 'status', 'phase') === 'Running',
    );
    const right = `${fullName(binding)} lets ServiceAccount ${account} change this type`;
    return [
      pod
        ? {
            name: fullName(pod.object),
            alive: true,
            text: `${right}, and ${fullName(pod.object)} runs as it`,
          }
        : { name: `ServiceAccount ${account}`, alive: false, text: `${right}, but nothing runs as it` },
    ];
  });
}
