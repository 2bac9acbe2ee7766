import { groupBy, reachable } from '../model/collections.js';
import { API_SERVICE, POD, SERVICE, WEBHOOK_CONFIGURATIONS } from '../model/kinds.js';
import { CRD, field, isKind, typeName, type GroupKind, type KubeObject } from '../model/object.js';
import { matchesSelector } from '../model/selector.js';
import type { Snapshot } from '../model/snapshot.js';
import type { ResolvedMembers } from '../plan/members.js';
import { LOCAL_LABEL } from './aggregated.js';
import { serviceOf, webhooksIn, type ServiceName } from './configuration.js';
import { admissionRequest, webhookSees } from './matching.js';

/** The members that the API server calls while it handles requests. */
export interface Backends {
  /** UIDs: the Services, their Pods, and what owns those. */
  readonly uids: ReadonlySet<string>;
  /** The name of a webhook that a member serves, and that could reject an update of this object. */
  webhookSeeing(object: KubeObject): string | undefined;
}

/** `goneFirst` has the UIDs of the webhook configurations that will have gone before any other write. */
export function findBackends(
  snapshot: Snapshot,
  membership: ResolvedMembers,
  goneFirst: ReadonlySet<string>,
): Backends {
  const live = [...membership.members.values()].filter(({ gone }) => !gone);
  const servers = groupBy(
    live.filter((object) => isKind(object, POD) || isKind(object, SERVICE)),
    ({ namespace }) => namespace,
  );
  if (servers.size === 0) return { uids: new Set(), webhookSeeing: () => undefined };

  const serving = new Set<string>();
  const isServed = (name: ServiceName | undefined): boolean => {
    const type = snapshot.type(SERVICE);
    const candidates = name && servers.get(name.namespace);
    const service = type && candidates && snapshot.find({ type, ...name });
    if (!service) return false;
    const matchLabels = field(snapshot.body(service), 'spec', 'selector');
    const selected = (object: KubeObject): boolean =>
      isKind(object, POD) &&
      Object.keys(matchLabels ?? {}).length > 0 &&
      matchesSelector({ matchLabels }, object.labels);
    const backends = candidates.filter((object) => object.uid === service.uid || selected(object));
    for (const { uid } of backends) serving.add(uid);
    return backends.length > 0;
  };

  const webhooks = WEBHOOK_CONFIGURATIONS.flatMap((kind) => listAll(snapshot, kind))
    .filter(({ uid }) => !goneFirst.has(uid))
    .flatMap((object) => webhooksIn({ object, body: snapshot.body(object) }))
    .filter(({ service }) => isServed(service));
  if (live.some((object) => isKind(object, SERVICE))) otherCallees(snapshot, live).forEach(isServed);

  const owners = (uid: string): string[] =>
    (membership.linksTo.get(uid) ?? []).filter(({ via }) => via === 'owner').map(({ from }) => from.uid);
  return {
    uids: reachable(serving, owners),
    webhookSeeing: (object) =>
      webhooks.find(
        (webhook) =>
          webhook.failsClosed && webhookSees(webhook, admissionRequest(snapshot, 'UPDATE', object)),
      )?.name,
  };
}

function listAll(snapshot: Snapshot, kind: GroupKind): readonly KubeObject[] {
  const type = snapshot.type(kind);
  return type ? snapshot.list(type) : [];
}

/** The Services behind aggregated APIs, and behind the conversion of the members' own types. */
function otherCallees(snapshot: Snapshot, members: readonly KubeObject[]): (ServiceName | undefined)[] {
  const types = new Set(members.map(({ type }) => typeName(type)));
  const aggregated = listAll(snapshot, API_SERVICE).filter(({ labels }) => !labels[LOCAL_LABEL]);
  const definitions = listAll(snapshot, CRD).filter(({ name }) => types.has(name));
  return [
    ...aggregated.map((object) => serviceOf(field(snapshot.body(object), 'spec'))),
    ...definitions.map((crd) =>
      serviceOf(field(snapshot.body(crd), 'spec', 'conversion', 'webhook', 'clientConfig')),
    ),
  ];
}
