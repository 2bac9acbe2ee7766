// What a workload's Pod template says besides its references: which selectors will match, and which Services it calls.
import { SERVICE } from '../model/kinds.js';
import { field, isKind, isObject, listField, textField } from '../model/object.js';
import type { GroupKind, Json, JsonObject, KubeObject, ResourceType } from '../model/object.js';
import type { Reference } from '../model/references.js';

const CALLERS = ['Deployment', 'StatefulSet', 'DaemonSet', 'CronJob'];

const PART = '[a-z0-9-]{1,63}';
/** `orders.shop.svc` anywhere, `orders` or `orders.shop` as the host of a URL, and those two before a port. */
const HOSTS = [
  `(?<![\\w-])(${PART})\\.(${PART})\\.svc(?![\\w-])`,
  `(?://|@)(${PART})(?:\\.(${PART}))?(?=:\\d|/|$)`,
  `(?:^|,)(${PART})(?:\\.(${PART}))?:\\d+(?=,|$)`,
].map((pattern) => new RegExp(pattern, 'g'));

export function hasPodTemplate({ group, kind }: GroupKind): boolean {
  if (group === 'apps') return kind !== 'ControllerRevision';
  return group === 'batch' || ['ReplicationController', 'DeploymentConfig'].includes(kind);
}

/** An ExternalName Service passes calls on. Pods, ReplicaSets and Jobs only repeat their owners, and are too many to list. */
export function mayCallServices(type: ResourceType): boolean {
  return isKind({ type }, SERVICE) || (hasPodTemplate(type) && CALLERS.includes(type.kind));
}

function templateOf(body: JsonObject): Json | undefined {
  return field(field(body, 'spec', 'jobTemplate') ?? body, 'spec', 'template');
}

export function podLabelsOf({ type }: KubeObject, body: JsonObject): KubeObject['labels'] | undefined {
  const labels = hasPodTemplate(type) ? field(templateOf(body), 'metadata', 'labels') : undefined;
  return isObject(labels) ? (labels as KubeObject['labels']) : undefined;
}

/** A value may hold a password, so nothing is taken from it but what looks like a Service's name. */
export function servicesCalledBy(object: KubeObject, body: JsonObject, service: ResourceType): Reference[] {
  if (!mayCallServices(object.type)) return [];
  const variables = ['containers', 'initContainers']
    .flatMap((key) => listField(templateOf(body), 'spec', key))
    .flatMap((container) => listField(container, 'env'))
    .map((variable) => {
      const [key = '', value = ''] = [textField(variable, 'name'), textField(variable, 'value')];
      return { at: `env ${key}`, text: key.endsWith('HOST') && !value.includes('/') ? `//${value}` : value };
    });
  const alias = { at: 'spec.externalName', text: textField(body, 'spec', 'externalName') ?? '' };
  return [...variables, alias].flatMap(({ at, text }) =>
    HOSTS.flatMap((host) => [...text.matchAll(host)]).map(([, name = '', namespace]) => ({
      field: at,
      types: [service],
      name,
      namespace: namespace ?? object.namespace,
      optional: true,
      likely: true,
    })),
  );
}
