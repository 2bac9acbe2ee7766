import { failedConversionIn, failedWebhookIn } from '../../admission/faults.js';
import { bodyOf } from '../../cluster/evidence.js';
import { kubectl } from '../../model/kubectl.js';
import {
  CRD,
  isKind,
  listField,
  NAMESPACE,
  NAMESPACE_FINALIZER,
  type KubeObject,
} from '../../model/object.js';
import { count, some } from '../../model/words.js';
import { deadApiServices } from '../api-services.js';
import {
  childrenOf,
  type CauseCheck,
  type CauseDetails,
  type DiagnosisContext,
  type FoundCause,
} from '../context.js';
import { builtIn, NOBODY } from '../controller.js';
import { badConditions, describeCondition, type Condition } from '../reports.js';
import { kubectlOn, safeDeleteCommands, someObjects } from '../wording.js';
import { withFault } from './webhook.js';

/** The entry of a Namespace's `spec.finalizers` to deal with first. */
export function specFinalizerOf({ evidence }: DiagnosisContext, object: KubeObject): string | undefined {
  if (!isKind(object, NAMESPACE)) return undefined;
  const body = bodyOf(evidence, object);
  const finalizers = listField(body, 'spec', 'finalizers').filter((name) => typeof name === 'string');
  return !body || finalizers.includes(NAMESPACE_FINALIZER) ? NAMESPACE_FINALIZER : finalizers[0];
}

export function namespaceWaits(
  context: DiagnosisContext,
  namespace: KubeObject,
  finalizer: string,
): FoundCause {
  const { evidence, cluster } = context;
  const conditions = badConditions(bodyOf(evidence, namespace));
  const { contents, complete } = contentsOf(context, namespace);
  const empty = complete && contents.length === 0;
  const known = {
    controller: builtIn('the namespace controller'),
    evidence: conditions.map((one) => `Namespace/${namespace.name} has condition ${describeCondition(one)}`),
    fixes: [kubectlOn(cluster, 'describe', namespace)],
    ifForced: empty
      ? 'anything that an unreachable API stores for this Namespace stays, and reappears if the name is used again'
      : 'its contents stay in storage with no Namespace, and reappear if the name is used again',
    offerStrip: empty,
  };
  const fault =
    finalizer === NAMESPACE_FINALIZER &&
    (deadApi(context, known, conditions) ?? failedCall(context, namespace, known, conditions));
  if (fault) return fault;
  if (empty) {
    const summary = `it is empty, but nobody has taken ${finalizer} off its spec.finalizers`;
    const controller = finalizer === NAMESPACE_FINALIZER ? known.controller : NOBODY;
    return { ...known, cause: 'namespace-contents', summary, controller, lastResort: true };
  }
  return {
    ...known,
    cause: 'namespace-contents',
    summary:
      contents.length > 0
        ? `Namespace ${namespace.name} still holds ${someObjects(contents)}`
        : `Namespace ${namespace.name} may still hold objects that could not be read`,
    shared: 'these Namespaces are not empty yet',
    defers: true,
  };
}

/**
 * The namespace controller does not finish while discovery fails for any API, since that API may have objects in
 * the Namespace.
 */
function deadApi(
  { evidence, cluster }: DiagnosisContext,
  known: CauseDetails,
  conditions: Condition[],
): FoundCause | undefined {
  const faults = deadApiServices(evidence, cluster);
  const reported = conditions.some((condition) => condition.type === 'NamespaceDeletionDiscoveryFailure');
  if (faults.length === 0 && !reported) return undefined;
  const subject = some(faults.map((fault) => fault.subject)) || 'an aggregated API';
  return {
    ...faults.slice(0, 3).reduceRight(withFault, {
      ...known,
      fixes: faults.length > 0 ? [] : [kubectl(cluster, undefined, 'get', 'apiservices')],
    }),
    cause: 'dead-apiservice',
    lastResort: true,
    summary: `${subject} does not answer, so the namespace controller cannot tell that the Namespace is empty`,
  };
}

function failedCall(
  { evidence, cluster }: DiagnosisContext,
  container: KubeObject,
  known: CauseDetails,
  conditions: Condition[],
): FoundCause | undefined {
  const messages = conditions.map((condition) => condition.message).join('\n');
  const conversion = failedConversionIn(evidence, cluster, messages);
  if (conversion) {
    const summary = `the ${conversion.subject} fails, so those objects can be neither listed nor deleted`;
    return { ...withFault(known, conversion), cause: 'dead-conversion-webhook', summary };
  }
  const webhook = failedWebhookIn(evidence, cluster, messages, container);
  if (!webhook) return undefined;
  const summary = `${webhook.subject} cannot be called, and rejects the deletion of the contents`;
  return { ...withFault(known, webhook), cause: 'dead-webhook', summary };
}

/** Conditions lag, and a plan can miss late arrivals, so only a fresh list of every type shows emptiness. */
function contentsOf(
  context: DiagnosisContext,
  namespace: KubeObject,
): { contents: KubeObject[]; complete: boolean } {
  const members = childrenOf(context.tree, namespace).filter((child) => child.namespace === namespace.name);
  if (members.length > 0) return { contents: members, complete: false };
  const lists = context.evidence.types
    .filter((type) => type.namespaced && type.verbs.includes('list') && context.rules.scan(type) !== 'never')
    .map((type) => context.evidence.list({ type, namespace: namespace.name }));
  return { contents: lists.flatMap((list) => list ?? []), complete: !lists.includes(undefined) };
}

export const instancesLeft: CauseCheck = (context, crd, finalizer) => {
  if (!isKind(crd, CRD) || finalizer !== 'customresourcecleanup.apiextensions.k8s.io') return undefined;
  const conditions = badConditions(bodyOf(context.evidence, crd));
  const instances = childrenOf(context.tree, crd);
  const known = {
    controller: builtIn('the API server'),
    evidence: conditions.map((one) => `${crd.type.kind}/${crd.name} has condition ${describeCondition(one)}`),
    fixes: [
      kubectl(context.cluster, undefined, 'get', crd.name, '-A'),
      ...safeDeleteCommands(context.cluster, [crd]),
    ],
    ifForced:
      'its instances stay in storage unseen and uncleaned, and reappear if the CRD is installed again',
    offerStrip: false,
  };
  return (
    failedCall(context, crd, known, conditions) ?? {
      ...known,
      cause: 'crd-instances',
      summary:
        instances.length > 0
          ? `${crd.name} has ${count(instances.length, 'instance')} left: ${someObjects(instances)}`
          : `the API server has not yet confirmed that ${crd.name} has no instances left`,
      shared: 'these CRDs wait for their instances to go',
      defers: true,
    }
  );
};
