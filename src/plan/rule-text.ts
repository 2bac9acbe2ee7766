// What a rule says about one object, as a sentence of the plan.
import { asCommand } from '../model/kubectl.js';
import { objectName } from '../model/object.js';
import type { ClusterInfo } from '../model/plan.js';
import type { RuleBlock, RuleBreakage, RuleLoss } from '../model/rules.js';

type Remark = RuleBlock | RuleLoss | RuleBreakage;

export function describeRemark({ object, because, pack, rule }: Remark): string {
  return `${objectName(object)}: ${because} (rule ${pack}/${rule})`;
}

export function fixOf({ fix }: Remark, cluster: ClusterInfo): string | undefined {
  return fix && (asCommand(cluster, fix) ?? fix);
}

export function describeWithFix(remark: Remark, cluster: ClusterInfo): string {
  return [describeRemark(remark), fixOf(remark, cluster) ?? []].flat().join('. ');
}
