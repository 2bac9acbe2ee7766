// Whether deploy/protection.yaml has been applied.
import { ADMISSION_GROUP } from '../admission/configuration.js';
import type { Cluster } from '../cluster/cluster.js';
import { ACCOUNT } from '../model/kinds.js';
import { typeByKind } from '../model/object.js';
import { isProtectionDenial, POLICY } from './denial.js';

const BINDINGS = [POLICY, `${POLICY}-namespaced`, `${POLICY}-cluster`];

/**
 * Whether the policy is installed, or `undefined` if that cannot be told. For a user who may not list policies, it sends
 * a dry run to `namespace` if that is given, of a create that the policy denies for this purpose.
 */
export async function isPolicyInstalled(
  { client, inventory, discovery }: Cluster,
  namespace?: string,
): Promise<boolean | undefined> {
  const listed = await inventory.answer((snapshot) => {
    const has = (kind: string, names: readonly string[]): boolean | undefined => {
      const type = snapshot.type({ group: ADMISSION_GROUP, kind });
      if (!type) return false;
      return snapshot.canList(type) ? names.every((name) => snapshot.find({ type, name })) : undefined;
    };
    const [policy, bindings] = [
      has('ValidatingAdmissionPolicy', [POLICY]),
      has('ValidatingAdmissionPolicyBinding', BINDINGS),
    ];
    return policy && bindings;
  });
  const type = typeByKind(discovery.types, ACCOUNT);
  if (listed !== undefined || !type || namespace === undefined) return listed;
  const probe = { apiVersion: 'v1', kind: ACCOUNT.kind, metadata: { name: `${POLICY}-probe` } };
  return client.create({ type, namespace }, probe, { dryRun: true }).then(
    () => false,
    (error: unknown) => isProtectionDenial(error) || undefined,
  );
}
