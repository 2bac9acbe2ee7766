import type { KubeClient, WholeObject } from '../kube/client.js';
import { ADMISSION_GROUP, policySees, webhookSees, type AdmissionRequest, type Policy } from './requests.js';
import { field, listField, textField, type Json, type KubeObject } from '../model/object.js';
import type { Inventory } from '../cluster/inventory.js';
import { readWholes } from './read.js';

export interface ConfiguredWebhook {
  readonly name: string;
  readonly configuration: KubeObject;
  readonly spec: Json;
}

/** The webhooks and policies of a cluster. */
export interface Guards {
  readonly webhooks: readonly ConfiguredWebhook[];
  readonly validating: readonly Policy[];
  readonly mutating: readonly Policy[];
  /** Some could not be read, so any request may meet one. */
  readonly incomplete: boolean;
}

/** The scan has listed these types already, so a cluster without any costs no request. */
export async function readGuards(client: KubeClient, inventory: Inventory): Promise<Guards> {
  let incomplete = false;
  const read = async (kind: string): Promise<WholeObject[]> => {
    const { type, known, listable } = await inventory.answer((snapshot) => {
      const type = snapshot.type({ group: ADMISSION_GROUP, kind });
      return { type, known: type ? snapshot.list(type) : [], listable: type && snapshot.canList(type) };
    });
    if (!type) return [];
    const found = known.length > 0 ? await readWholes(client, { type }, known) : undefined;
    incomplete ||= !(found?.complete ?? listable);
    return found?.wholes ?? [];
  };
  const readPolicies = async (kind: string, enforces: (binding: Json) => boolean): Promise<Policy[]> => {
    const [policies, bindings] = await Promise.all([read(kind), read(`${kind}Binding`)]);
    const enforcing = bindings.map(({ body }) => body.spec ?? {}).filter(enforces);
    return policies
      .map(({ object: { name }, body }) => ({
        name,
        spec: body.spec ?? {},
        bindings: enforcing.filter((binding) => field(binding, 'policyName') === name),
      }))
      .filter((policy) => policy.bindings.length > 0);
  };

  const [validating, mutating, ...configurations] = await Promise.all([
    readPolicies('ValidatingAdmissionPolicy', (binding) =>
      listField(binding, 'validationActions').includes('Deny'),
    ),
    readPolicies('MutatingAdmissionPolicy', () => true),
    read('MutatingWebhookConfiguration'),
    read('ValidatingWebhookConfiguration'),
  ]);
  const webhooks = configurations.flat().flatMap(({ object, body }) =>
    listField(body, 'webhooks').map((spec) => ({
      name: textField(spec, 'name') ?? '',
      configuration: object,
      spec,
    })),
  );
  return { webhooks, validating, mutating, incomplete };
}

export function isUnguarded({ webhooks, validating, mutating, incomplete }: Guards): boolean {
  return !incomplete && webhooks.length + validating.length + mutating.length === 0;
}

export function maySee(guards: Guards, request: AdmissionRequest): boolean {
  return (
    guards.incomplete ||
    guards.webhooks.some(({ spec }) => webhookSees(spec, request)) ||
    [...guards.validating, ...guards.mutating].some((policy) => policySees(policy, request))
  );
}
