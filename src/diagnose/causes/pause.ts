import { asCommand } from '../../model/kubectl.js';
import { objectName, type KubeObject } from '../../model/object.js';
import type { RuleBlock } from '../../model/rules.js';
import {
  clearedByControlPlane,
  type CauseCheck,
  type DiagnosisContext,
  type FoundCause,
} from '../context.js';
import { kubectlOn } from '../wording.js';
import { aboutFinalizer } from './operator.js';

/** A pause, or anything else that a rule says hangs the finalizer. */
export const paused: CauseCheck = (context, object, finalizer) =>
  describePause(context, object, finalizer, context.pauses.get(object.uid));

/** Controllers commonly honour the pause of the object at the top of a tree for all that is in it. */
export const pausedAbove: CauseCheck = (context, object, finalizer) => {
  const blocks = context.evidence.once('inherited pauses', () => inheritedPauses(context)).get(object.uid);
  const finding = describePause(context, object, finalizer, blocks);
  if (!finding || !blocks?.[0]) return undefined;
  const summary = `it may wait along with ${objectName(blocks[0].object)}: ${finding.summary}`;
  return { ...finding, summary, defers: true };
};

function inheritedPauses({ pauses, tree }: DiagnosisContext): Map<string, readonly RuleBlock[]> {
  const nearest = new Map(pauses);
  for (const [uid, blocks] of nearest) {
    for (const below of tree.below(uid)) if (!nearest.has(below)) nearest.set(below, blocks);
  }
  return nearest;
}

function describePause(
  context: DiagnosisContext,
  object: KubeObject,
  finalizer: string,
  blocks: readonly RuleBlock[] | undefined,
): FoundCause | undefined {
  if (!blocks?.[0] || clearedByControlPlane(context, finalizer)) return undefined;
  const about = aboutFinalizer(context, object, finalizer);
  const commandOf = ({ fix }: RuleBlock): string | undefined => fix && asCommand(context.cluster, fix);
  const matches = blocks.map((block) => {
    const advice = block.fix && !commandOf(block) ? `. ${block.fix}` : '';
    return `Rule ${block.rule} of pack ${block.pack} matches ${objectName(block.object)}${advice}`;
  });
  return {
    ...about,
    cause: 'paused',
    summary: blocks[0].because,
    shared: `rule ${blocks[0].rule} of pack ${blocks[0].pack} says that their finalizer cannot finish`,
    evidence: [...matches, ...about.evidence],
    fixes: blocks.map((block) => commandOf(block) || kubectlOn(context.cluster, 'edit', block.object)),
  };
}
