import { bodyOf, type Evidence } from '../cluster/evidence.js';
import { append } from '../model/collections.js';
import type { Controller } from '../model/diagnosis.js';
import { isBuiltIn } from '../model/kinds.js';
import { typeName, type KubeObject } from '../model/object.js';
import type { FinalizerFacts } from '../model/rules.js';
import { grantsAt, grantsKey, type Grant } from '../rbac/grants.js';
import {
  accountSigns,
  describeManager,
  leaseSigns,
  managerOf,
  namesAProgram,
  type ControllerSign,
} from './controller-signs.js';
import { fullName, someObjects } from './wording.js';
import { describeWorkload, isLabelled, isUp, workloadsNear, type Workload } from './workloads.js';

export const NOBODY: Controller = {
  name: 'unknown',
  confidence: 'unknown',
  health: 'unknown',
  workloads: [],
};

/** Who clears a finalizer, and what that rests on. */
export interface Identity {
  readonly controller: Controller;
  /** Empty where none was found. */
  readonly workloads: readonly Workload[];
  readonly evidence: readonly string[];
}

interface ControllerFacts {
  readonly object: KubeObject;
  readonly finalizer: string;
  readonly facts?: FinalizerFacts;
  /** The field manager that set the finalizer, where its name is of any use. */
  readonly program?: string;
  readonly author: boolean;
  readonly grants: readonly Grant[];
}

interface Match {
  readonly workloads: readonly Workload[];
  readonly confidence: Controller['confidence'];
  readonly because: string;
}

/**
 * A controller that is part of Kubernetes. The control plane is often not visible as workloads, so its health is
 * unknown.
 */
export function builtIn(name: string): Controller {
  return { name, confidence: 'certain', health: 'unknown', workloads: [] };
}

/** Gives the same object for all those of one type with one finalizer, so that 50,000 of them need only one read. */
export function sampleOf(evidence: Evidence, object: KubeObject, finalizer: string): KubeObject {
  return evidence.once(`sample ${typeName(object.type)} ${finalizer}`, () => object);
}

export function identify(
  evidence: Evidence,
  object: KubeObject,
  finalizer: string,
  facts: FinalizerFacts | undefined,
): Identity {
  if (facts?.controlPlane) return { controller: builtIn(facts.clearedBy), workloads: [], evidence: [] };
  return evidence.once(`identity ${grantsKey(evidence, object)} ${finalizer}`, () => {
    const manager = managerOf(bodyOf(evidence, sampleOf(evidence, object, finalizer)), finalizer);
    const program = manager && namesAProgram(manager.name) ? manager.name : undefined;
    const grants = grantsAt(evidence, object);
    const about = { object, finalizer, facts, program, author: manager?.author ?? false, grants };
    const match = byPack(evidence, about) ?? byName(evidence, about) ?? byRights(evidence, about);
    const identity = match ? fromWorkloads(match) : fromSigns(evidence, about);
    const known = [
      ...(facts ? [`Pack ${facts.pack} says that ${facts.clearedBy} clears this finalizer`] : []),
      ...(manager ? [describeManager(manager)] : []),
    ];
    return { ...identity, evidence: [...known, ...identity.evidence] };
  });
}

function byPack(evidence: Evidence, about: ControllerFacts): Match | undefined {
  const wanted = about.facts?.workloadLabels;
  if (!wanted) return undefined;
  const { found, complete } = workloadsNear(evidence, about.object.namespace);
  const labelled = evidence.once(`labelled ${about.finalizer} ${complete || about.object.namespace}`, () =>
    found.filter((one) => isLabelled(one, wanted)),
  );
  if (labelled.length === 0) return undefined;
  const workloads = prefer(labelled, hasGrant(about.grants));
  const confidence = workloads.length === 1 ? 'certain' : 'likely';
  return { workloads, confidence, because: 'has the labels that the pack gives' };
}

function byName(evidence: Evidence, about: ControllerFacts): Match | undefined {
  const { object, program, author, grants } = about;
  const called = program ? workloadsBy(evidence, object, 'aliases').get(program) : undefined;
  if (!called) return undefined;
  const workloads = prefer(called, hasGrant(grants));
  const allowed = workloads.every(hasGrant(grants));
  // A field manager that also wrote the spec, and has no specific right on the type, is probably a deployment
  // tool. Those do not clear finalizers.
  if (author && !allowed && relevantGrants(about).length > 0) return undefined;
  return {
    workloads,
    confidence: workloads.length === 1 ? 'likely' : 'possible',
    because: `goes by that name${allowed ? `, and its ServiceAccount may change ${typeName(object.type)}` : ''}`,
  };
}

function byRights(evidence: Evidence, about: ControllerFacts): Match | undefined {
  const { object, facts, program } = about;
  const byAccount = workloadsBy(evidence, object, 'account');
  const accounts = new Set(relevantGrants(about).map((grant) => grant.account));
  const workloads = [...accounts].flatMap((account) => byAccount.get(account) ?? []);
  if (workloads.length === 0) return undefined;
  // A name or labels that point elsewhere suggest that a second controller put the finalizer there.
  const contradicted = facts?.workloadLabels ?? (program && !workloads[0]!.account.includes(program));
  return {
    workloads,
    confidence: workloads.length === 1 && !contradicted ? 'likely' : 'possible',
    because: `runs as a ServiceAccount that may change ${typeName(object.type)}`,
  };
}

/**
 * Many accounts may change built-in types such as Secrets, so a right on one counts only if the account's name
 * matches the finalizer or its field manager.
 */
function relevantGrants({ object, finalizer, program, grants }: ControllerFacts): readonly Grant[] {
  const names = [program, finalizer.includes('/') ? finalizer.split(/[./]/)[0] : undefined];
  const alike = (grant: Grant): boolean =>
    names.some((name) => name !== undefined && grant.account.split('/')[1]!.startsWith(name));
  if (isBuiltIn(object.type)) return grants.filter(alike);
  return prefer(prefer(grants, alike), (grant) => grant.reconciles);
}

function fromWorkloads({ workloads, confidence, because }: Match): Identity {
  const up = workloads.filter(isUp).length;
  const others = workloads.length > 1;
  const shown = [...workloads].sort((a, b) => Number(isUp(a)) - Number(isUp(b)));
  const objects = shown.map((workload) => workload.object);
  return {
    workloads: shown,
    controller: {
      name: `${others ? 'one of ' : ''}${someObjects(objects)}`,
      confidence,
      health: up === 0 ? 'down' : up === workloads.length ? 'healthy' : 'unknown',
      workloads: objects.map((object) => object.uid),
    },
    evidence: shown
      .slice(0, 3)
      .flatMap((one) => [`${fullName(one.object)} ${because}`, ...describeWorkload(one)]),
  };
}

/** No workload was found. That alone proves nothing, since an operator may run outside the cluster. */
function fromSigns(evidence: Evidence, about: ControllerFacts): Identity {
  const { object, finalizer, facts, program, author } = about;
  const { complete } = workloadsNear(evidence, object.namespace);
  const domains = finalizer.includes('/') ? [finalizer.split('/')[0]!] : [];
  const signs: ControllerSign[] = [
    ...leaseSigns(
      evidence,
      program,
      domains.filter((domain) => !/(^|\.)kubernetes\.io$/.test(domain)),
    ),
    ...(complete ? accountSigns(evidence, relevantGrants(about)) : []),
  ];
  const best = signs.find((sign) => sign.alive) ?? signs[0];
  const name = facts?.clearedBy ?? (author ? (best?.name ?? program) : (program ?? best?.name));
  return {
    workloads: [],
    controller: {
      name: name ?? NOBODY.name,
      confidence: facts ? 'certain' : program && best && !author ? 'likely' : name ? 'possible' : 'unknown',
      health: best?.alive ? 'healthy' : best && complete ? 'down' : 'unknown',
      workloads: [],
    },
    evidence: signs.slice(0, 3).map((sign) => sign.text),
  };
}

function workloadsBy(
  evidence: Evidence,
  near: KubeObject,
  key: 'account' | 'aliases',
): Map<string, Workload[]> {
  const { found, complete } = workloadsNear(evidence, near.namespace);
  return evidence.once(`workloads by ${key} ${complete || near.namespace}`, () => {
    const index = new Map<string, Workload[]>();
    for (const one of found) for (const name of new Set([one[key]].flat())) append(index, name, one);
    return index;
  });
}

function hasGrant(grants: readonly Grant[]): (workload: Workload) => boolean {
  const accounts = new Set(grants.map((grant) => grant.account));
  return (workload) => accounts.has(workload.account);
}

/** Those that pass the test, unless none does. */
export function prefer<T>(items: readonly T[], test: (item: T) => boolean): readonly T[] {
  const passed = items.filter(test);
  return passed.length > 0 ? passed : items;
}
