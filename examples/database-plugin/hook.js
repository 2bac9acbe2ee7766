/** @type {import('kubectl-safe-delete').RulesHook} */
export default function rules() {
  return ['rules'];
}
