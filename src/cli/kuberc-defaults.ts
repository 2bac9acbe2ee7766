// kubectl applies a kuberc's defaults to its own commands, and not to plugins. Someone whose `kubectl delete` acts on
// another namespace, or only pretends, would expect the same here.
import { loadDeleteDefaults } from '../kube/kuberc.js';
import { usageError } from '../model/error.js';
import type { Request } from '../operations/perform.js';
import type { GivenFlag } from './command-line.js';
import type { FlagName } from './flags.js';

/** The flags that choose the cluster, the user or the objects, or whether anything is deleted. */
const DECISIVE: readonly FlagName[] = [
  'kubeconfig',
  'context',
  'cluster',
  'server',
  'user',
  'token',
  'client-certificate',
  'as',
  'as-group',
  'as-uid',
  'namespace',
  'selector',
  'field-selector',
  'dry-run',
  'cascade',
];

/** Throws unless the command line settles each such flag for which `kubectl delete` has a default. */
export function checkKubercDefaults(given: readonly GivenFlag[], request: Request): void {
  if (request.operation !== 'teardown') return;
  const { targets, planFile, savePlanTo } = request;
  if (planFile !== undefined || targets.helm) return;
  const { path, defaults } = loadDeleteDefaults();
  if (targets.allNamespaces) defaults.delete('namespace');
  if (defaults.get('dry-run') === 'none' || savePlanTo !== undefined) defaults.delete('dry-run');
  if (!/^(orphan|0|f|false)$/i.test(defaults.get('cascade') ?? '')) defaults.delete('cascade');

  const open = DECISIVE.filter((flag) => defaults.get(flag) && !given.some(({ name }) => name === flag));
  if (open.length === 0) return;
  // The values are left out, since one may be a token.
  const flags = open.map((flag) => `--${flag}`).join(' and ');
  throw usageError(
    `The kuberc ${path} gives kubectl delete a default for ${flags}, which kubectl does not pass to plugins`,
    `Give ${flags} on the command line.${open.includes('dry-run') ? ' --dry-run=none is a real run.' : ''}`,
  );
}
