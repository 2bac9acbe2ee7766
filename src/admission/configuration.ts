// Webhooks and admission policies, parsed. Nothing else reads their bodies.
import { field, listField, textField, type Json, type JsonObject, type KubeObject } from '../model/object.js';

export const ADMISSION_GROUP = 'admissionregistration.k8s.io';

/** Which requests a webhook, a policy or a binding is for. */
export interface Filter {
  readonly rules: readonly Json[];
  readonly excluded: readonly Json[];
  /** By default a rule for one version of a type covers its other versions too. */
  readonly exact: boolean;
  readonly objectSelector?: Json;
  readonly namespaceSelector?: Json;
}

export interface ServiceName {
  readonly namespace: string;
  readonly name: string;
}

export interface Webhook {
  /** Unique only within its configuration. */
  readonly name: string;
  readonly configuration: KubeObject;
  readonly filter: Filter;
  readonly isMutating: boolean;
  /** It has `matchConditions`, which may pass over a request that its filter takes. */
  readonly isConditional: boolean;
  readonly failsClosed: boolean;
  readonly clientConfig?: Json;
  /** Absent where it is called by URL. */
  readonly service?: ServiceName;
  /** As it stands in the server's messages. */
  readonly host: string;
}

export interface Policy {
  readonly name: string;
  readonly filter: Filter;
  /** Those that enforce it. */
  readonly bindings: readonly Binding[];
  readonly failsClosed: boolean;
  readonly conditions: readonly string[];
  readonly variables: readonly { readonly name: string; readonly expression: string }[];
  readonly validations: readonly string[];
}

export interface Binding {
  readonly filter: Filter;
  readonly paramRef?: ParamRef;
}

/** The objects that a binding gives its policy as `params`. Without a `namespace`, they are in the request's. */
export interface ParamRef {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name?: string;
  readonly selector?: Json;
  /** If there is none, the binding fails. Otherwise it is skipped. */
  readonly isRequired: boolean;
}

interface Whole {
  readonly object: KubeObject;
  readonly body: JsonObject | undefined;
}

export function webhooksIn({ object, body }: Whole): Webhook[] {
  return listField(body, 'webhooks').map((webhook) => {
    const clientConfig = field(webhook, 'clientConfig');
    const service = serviceOf(clientConfig);
    const urlHost = textField(clientConfig, 'url')?.split('/')[2] ?? '';
    return {
      name: textField(webhook, 'name') ?? '',
      configuration: object,
      filter: filterOf(webhook, 'rules'),
      isMutating: object.type.kind === 'MutatingWebhookConfiguration',
      isConditional: listField(webhook, 'matchConditions').length > 0,
      failsClosed: field(webhook, 'failurePolicy') !== 'Ignore',
      clientConfig,
      service,
      host: service ? `${service.name}.${service.namespace}.svc` : urlHost,
    };
  });
}

/** The policies that can change or deny a request. A binding that only warns or audits does not count. */
export function enforcedPolicies(policies: readonly Whole[], bindings: readonly Whole[]): Policy[] {
  const enforcing = bindings
    .map(({ body }) => field(body, 'spec'))
    .filter(
      (spec) => !field(spec, 'validationActions') || listField(spec, 'validationActions').includes('Deny'),
    );
  const expressionOf = (entry: Json): string => textField(entry, 'expression') ?? '';
  return policies
    .map(({ object: { name }, body }): Policy => {
      const spec = field(body, 'spec');
      return {
        name,
        filter: filterOf(field(spec, 'matchConstraints')),
        bindings: enforcing
          .filter((binding) => field(binding, 'policyName') === name)
          .map((binding) => ({
            filter: filterOf(field(binding, 'matchResources')),
            paramRef: paramRefOf(field(spec, 'paramKind'), field(binding, 'paramRef')),
          })),
        failsClosed: field(spec, 'failurePolicy') !== 'Ignore',
        conditions: listField(spec, 'matchConditions').map(expressionOf),
        variables: listField(spec, 'variables').map((entry) => ({
          name: textField(entry, 'name') ?? '',
          expression: expressionOf(entry),
        })),
        validations: listField(spec, 'validations').map(expressionOf),
      };
    })
    .filter((policy) => policy.bindings.length > 0);
}

/** `config` is a webhook's `clientConfig`, or an APIService's `spec`. */
export function serviceOf(config: Json | undefined): ServiceName | undefined {
  const namespace = textField(config, 'service', 'namespace');
  const name = textField(config, 'service', 'name');
  return namespace && name ? { namespace, name } : undefined;
}

function filterOf(source: Json | undefined, rules = 'resourceRules'): Filter {
  return {
    rules: listField(source, rules),
    excluded: listField(source, 'excludeResourceRules'),
    exact: field(source, 'matchPolicy') === 'Exact',
    objectSelector: field(source, 'objectSelector'),
    namespaceSelector: field(source, 'namespaceSelector'),
  };
}

function paramRefOf(kind: Json | undefined, ref: Json | undefined): ParamRef | undefined {
  if (!kind || !ref) return undefined;
  return {
    apiVersion: textField(kind, 'apiVersion') ?? '',
    kind: textField(kind, 'kind') ?? '',
    namespace: textField(ref, 'namespace'),
    name: textField(ref, 'name'),
    selector: field(ref, 'selector'),
    isRequired: field(ref, 'parameterNotFoundAction') === 'Deny',
  };
}
