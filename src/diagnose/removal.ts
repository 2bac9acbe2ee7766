// What dry runs of a finalizer's removal show. A few objects stand for all of their type with that finalizer.
import { hasStatus } from '../kube/api-error.js';
import { groupBy, uniqueBy } from '../model/collections.js';
import { denialIn } from '../admission/denial.js';
import { messageOf } from '../model/error.js';
import { isMarked, ownFinalizers, typeName, type KubeObject } from '../model/object.js';
import { kubectlOn } from './wording.js';
import type { DiagnosisContext } from './context.js';
import { denierOf, failedWebhookIn, mutatorOf, type Fault } from '../admission/faults.js';
import { shorten } from '../model/words.js';

const MOST_SAMPLES = 5;
const MOST_DRY_RUNS = 40;

/** What stands in the way of the removal. `invalid`: the API server's own validation, which is the same for all. */
export interface Obstacle extends Fault {
  readonly is: 'denied' | 'invalid' | 'unreachable';
  readonly reason: string;
  /** The object that the dry run was of. */
  readonly sample: KubeObject;
}

export function obstacleTo(
  context: DiagnosisContext,
  object: KubeObject,
  finalizer: string,
): Obstacle | undefined {
  const key = keyOf(object, finalizer);
  const trials = context.evidence.once(`removals ${key}`, () =>
    (samplesOf(context).get(key) ?? []).map((sample) => ({
      sample,
      found: tryOn(context, sample, finalizer),
    })),
  );
  const own = trials.find(({ sample }) => sample.uid === object.uid);
  if (own) return own.found;
  // Admission often differs by namespace. Where the samples disagree, nothing is known of the rest.
  const near = trials.filter(({ sample }) => sample.namespace === object.namespace);
  const [first, ...others] = near.length > 0 ? near : trials;
  return others.every(({ found }) => found?.subject === first?.found?.subject) ? first?.found : undefined;
}

function keyOf({ type }: KubeObject, finalizer: string): string {
  return `${typeName(type)} ${finalizer}`;
}

function samplesOf({ evidence, tree }: DiagnosisContext): Map<string, KubeObject[]> {
  return evidence.once('removal samples', () => {
    const waits = [...tree.live.values()]
      .filter(isMarked)
      .flatMap((object) => ownFinalizers(object).map((finalizer) => ({ object, finalizer })));
    const groups = [...groupBy(waits, (wait) => keyOf(wait.object, wait.finalizer))].slice(0, MOST_DRY_RUNS);
    const each = Math.min(MOST_SAMPLES, Math.floor(MOST_DRY_RUNS / groups.length));
    return new Map(
      groups.map(([key, alike]) => [key, mostVaried(alike.map(({ object }) => object)).slice(0, each)]),
    );
  });
}

/** Webhooks and policies select by namespace and by labels. */
function mostVaried(objects: readonly KubeObject[]): KubeObject[] {
  const byNamespace = uniqueBy(objects, ({ namespace }) => namespace ?? '');
  const byLabels = uniqueBy(objects, ({ labels }) => JSON.stringify(labels));
  return [...new Set([byNamespace, byLabels, objects].flatMap((some) => some.slice(0, MOST_SAMPLES)))];
}

function tryOn(context: DiagnosisContext, sample: KubeObject, finalizer: string): Obstacle | undefined {
  const { evidence, cluster } = context;
  const trial = context.tryRemoval({ object: sample, finalizer });
  if (trial?.is === 'undone')
    return {
      ...mutatorOf(evidence, cluster, sample),
      is: 'denied',
      sample,
      reason: 'it puts the finalizer back',
    };
  if (trial?.is !== 'failed') return undefined;

  const message = messageOf(trial.error);
  const denial = denialIn(message);
  if (denial)
    return {
      ...denierOf(evidence, cluster, denial, sample),
      is: 'denied',
      sample,
      reason: shorten(denial.reason),
    };
  const webhook = failedWebhookIn(evidence, cluster, message, sample);
  // Cut the webhook's URL out of the message, because its path often holds a secret token.
  if (webhook)
    return {
      ...webhook,
      is: 'unreachable',
      sample,
      reason: shorten(message.replace(/^.*"https:[^"]*": /s, '')),
    };
  // Any other failure says nothing of the controller: a missing right, or a webhook that takes no dry run.
  if (!hasStatus(trial.error, 422)) return undefined;
  const fixes = [kubectlOn(cluster, 'edit', sample)];
  return { is: 'invalid', subject: 'the API server', evidence: [], fixes, sample, reason: shorten(message) };
}
