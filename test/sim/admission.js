// The policies that stand for a scenario's `admission`. The simulated server enforces that in faults.js.
import { ADMISSION, HOLD, TYPES } from './kinds.js';

const holds = (object) => `'${HOLD}' in ${object}.metadata.?finalizers.orValue([])`;

/** Only the user who runs the command is denied. */
export function policiesOf({ denyDelete, denyHold }, objects) {
  if (!denyDelete && !denyHold) return [];
  const { group, plural } = TYPES[denyHold ?? objects.find(({ name }) => name === denyDelete).kind];
  const type = { apiGroups: [group], apiVersions: ['v1'], resources: [plural] };
  const [rule, admits] = denyHold
    ? [{ operations: ['UPDATE'] }, `!(${holds('object')}) || ${holds('oldObject')}`]
    : [{ operations: ['DELETE'], resourceNames: [denyDelete] }, "request.userInfo.username != 'admin'"];
  const policy = {
    matchConstraints: { resourceRules: [{ ...type, ...rule }] },
    validations: [{ expression: admits, reason: 'Forbidden' }],
  };
  const binding = { policyName: 'guard', validationActions: ['Deny'] };
  return [
    { kind: ADMISSION.policy, name: 'guard', bystander: true, content: { spec: policy } },
    { kind: ADMISSION.binding, name: 'guard-binding', bystander: true, content: { spec: binding } },
  ];
}
