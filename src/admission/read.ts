// Preflight's reads. They bypass the inventory, so that a failure is not a blind spot, and the run does not watch what
// they find.
import { readWholes } from '../cluster/bodies.js';
import type { Inventory } from '../cluster/inventory.js';
import type { KubeClient, WholeObject } from '../kube/client.js';
import { groupOf, type KubeObject } from '../model/object.js';
import type { Plan } from '../model/plan.js';
import { matchesSelector } from '../model/selector.js';
import { POLICY } from '../protection/denial.js';
import {
  ADMISSION_GROUP,
  enforcedPolicies,
  webhooksIn,
  type ParamRef,
  type Policy,
  type Webhook,
} from './configuration.js';
import { bindingsFor } from './matching.js';
import type { Params } from './policies.js';

/** The webhooks and policies of a cluster. */
export interface Admission {
  readonly webhooks: readonly Webhook[];
  readonly validating: readonly Policy[];
  readonly mutating: readonly Policy[];
  /** Some could not be read, so any request may meet one. */
  readonly incomplete: boolean;
}

/** The plan knows what the protection policy will say, from its records. So that costs no read. */
function isForeign({ type, name }: KubeObject): boolean {
  if (type.kind === 'ValidatingAdmissionPolicyBinding') return !name.startsWith(POLICY);
  return type.kind !== 'ValidatingAdmissionPolicy' || name !== POLICY;
}

/** The scan has listed these types already, so a cluster without any costs no request. */
export async function readAdmission(client: KubeClient, inventory: Inventory): Promise<Admission> {
  let incomplete = false;
  const read = async (kind: string): Promise<WholeObject[]> => {
    const { type, known, listable } = await inventory.answer((snapshot) => {
      const type = snapshot.type({ group: ADMISSION_GROUP, kind });
      return {
        type,
        known: type ? snapshot.list(type).filter(isForeign) : [],
        listable: type && snapshot.canList(type),
      };
    });
    if (!type) return [];
    const found = known.length > 0 ? await readWholes(client, { type }, known) : undefined;
    incomplete ||= !(found?.complete ?? listable);
    return found?.wholes ?? [];
  };
  const readPolicies = async (kind: string): Promise<Policy[]> =>
    enforcedPolicies(...(await Promise.all([read(kind), read(`${kind}Binding`)])));

  const [validating, mutating, ...configurations] = await Promise.all([
    readPolicies('ValidatingAdmissionPolicy'),
    readPolicies('MutatingAdmissionPolicy'),
    read('MutatingWebhookConfiguration'),
    read('ValidatingWebhookConfiguration'),
  ]);
  return { webhooks: configurations.flat().flatMap(webhooksIn), validating, mutating, incomplete };
}

/** Lists the parameters of the bindings that see a member. One that cannot be listed is left out. */
export async function readParams(
  client: KubeClient,
  inventory: Inventory,
  policies: readonly Policy[],
  plan: Plan,
): Promise<Map<ParamRef, Params>> {
  const members = new Set(plan.members.map(({ object }) => object.uid));
  const namespacesOf = new Map<ParamRef, Set<string | undefined>>();
  for (const policy of policies.filter(({ bindings }) => bindings.some(({ paramRef }) => paramRef))) {
    for (const { object } of plan.members) {
      const bindings = (['UPDATE', 'DELETE'] as const).flatMap((operation) =>
        bindingsFor(policy, { operation, object }),
      );
      for (const ref of bindings.flatMap(({ paramRef }) => paramRef ?? []))
        namespacesOf.set(ref, (namespacesOf.get(ref) ?? new Set()).add(ref.namespace ?? object.namespace));
    }
  }

  const params = new Map<ParamRef, Params>();
  const read = async (ref: ParamRef, namespaces: Set<string | undefined>): Promise<void> => {
    const type = await inventory.answer((snapshot) =>
      snapshot.type({ group: groupOf(ref.apiVersion), kind: ref.kind }),
    );
    const namespace = type?.namespaced && namespaces.size === 1 ? [...namespaces][0] : undefined;
    const fieldSelector = ref.name && `metadata.name=${ref.name}`;
    const listing = type && (await client.list({ type, namespace, fieldSelector }).catch(() => undefined));
    const found = listing?.objects
      .filter(({ labels }) => matchesSelector(ref.selector, labels))
      .map((object) => ({ namespace: object.namespace, isMember: members.has(object.uid) }));
    if (found) params.set(ref, { namespace, found });
  };
  await Promise.all([...namespacesOf].map(([ref, namespaces]) => read(ref, namespaces)));
  return params;
}
