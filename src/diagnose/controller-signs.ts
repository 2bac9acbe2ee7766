import { every, type Evidence } from '../cluster/evidence.js';
import type { WholeObject } from '../kube/client.js';
import { LEASE, POD } from '../model/kinds.js';
import { field, isTeardownLease, listField, textField, type Json } from '../model/object.js';
import { roughDuration } from '../model/words.js';
import type { Grant } from '../rbac/grants.js';
import { fullName } from './wording.js';

/**
 * Default field manager names of frameworks, HTTP libraries and command-line tools. They do not identify a
 * program.
 */
const ANONYMOUS =
  /^(manager|controller|controller-manager|operator|main|app|default|unknown|node|node-fetch|undici|curl|okhttp|kopf|Go-http-client|OpenAPI-Generator|python.*|fabric8.*|kubectl.*|before-first-apply)$/i;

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
    const all = every(evidence, LEASE, { fieldSelector: 'metadata.namespace!=kube-node-lease' }) ?? [];
    const leases = all.filter(({ object }) => !isTeardownLease(object));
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

export interface Manager {
  readonly name: string;
  /** It wrote the spec as well, so it may only have applied a manifest that lists the finalizer. */
  readonly author: boolean;
}

/** The field manager that put a finalizer on an object. */
export function managerOf(body: Json | undefined, finalizer: string): Manager | undefined {
  const key = `v:${JSON.stringify(finalizer)}`;
  const managers = listField(body, 'metadata', 'managedFields')
    .filter((entry) => field(entry, 'fieldsV1', 'f:metadata', 'f:finalizers', key) !== undefined)
    .map((entry) => ({
      name: textField(entry, 'manager') ?? '',
      author: field(entry, 'fieldsV1', 'f:spec') !== undefined,
    }));
  return managers.find(({ name }) => namesAProgram(name)) ?? managers[0];
}

export function namesAProgram(manager: string): boolean {
  return manager !== '' && !ANONYMOUS.test(manager);
}

export function describeManager({ name, author }: Manager): string {
  return `The finalizer was set by field manager "${name}"${author ? ', which wrote the spec too' : ''}`;
}
