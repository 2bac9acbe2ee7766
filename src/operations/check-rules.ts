import { join } from 'node:path';
import { ApiError } from '../kube/api-error.js';
import type { ConnectionOptions } from '../kube/client.js';
import { readCatalog } from '../kube/schemas.js';
import { EXIT, SafeDeleteError } from '../model/error.js';
import type { ResourceType } from '../model/object.js';
import type { Catalog, RuleCheck } from '../model/rule-check.js';
import { lintPacks } from '../rules/lint/lint.js';
import { loadPacks } from '../rules/load.js';
import type { Packs } from '../rules/provenance.js';
import { ruleCheckReport } from '../ui/rule-check.js';
import type { Inspection, Setting } from './operation.js';

export interface CheckRulesRequest extends Setting {
  readonly operation: 'check-rules';
}

/** Checks the user's packs, against the cluster if there is one. */
export async function prepareRuleCheck({
  packs: paths,
  config,
  connection,
}: CheckRulesRequest): Promise<Inspection> {
  const packs = await loadPacks(paths, config);
  if (packs.own.length === 0) {
    throw new SafeDeleteError('There is no rule pack of yours to check', [
      'Name one: kubectl safe-delete --check-rules --rules FILE',
      `Or put it in ${join(config.configDir, 'rules')}.`,
    ]);
  }
  const check = await checkAgainstCluster(packs, connection);
  const hasErrors = check.findings.some(({ severity }) => severity === 'error');
  return { report: ruleCheckReport(check), finish: () => (hasErrors ? EXIT.error : EXIT.ok) };
}

async function checkAgainstCluster(packs: Packs, connection: ConnectionOptions): Promise<RuleCheck> {
  try {
    const { cluster, catalog } = await readCatalog(connection, (served) => schemasNeeded(packs, served));
    return { ...lintPacks(packs, catalog), cluster };
  } catch (error) {
    // A user who names a context, cluster or user wants that one, so a wrong name is an error and not a reason to check
    // offline.
    const isNamed = (connection.context ?? connection.cluster ?? connection.user) !== undefined;
    if (!(error instanceof (isNamed ? ApiError : SafeDeleteError))) throw error;
    return { ...lintPacks(packs), offline: error.message };
  }
}

/** A first pass without schemas shows which ones the check asks for. */
function schemasNeeded(packs: Packs, served: Omit<Catalog, 'schemaOf'>): Set<ResourceType> {
  const asked = new Set<ResourceType>();
  lintPacks(packs, {
    ...served,
    schemaOf(type) {
      asked.add(type);
      return { shape: {}, versions: new Map() };
    },
  });
  return asked;
}
