// The part of an object that a restore answers for, without what differs between any two creations of it.
import { groupKindOf } from '../../model/body.js';
import { field, isObject, listField, textField, type Json, type JsonObject } from '../../model/object.js';
import { drop, restorable } from '../restorable.js';
import { dropAddresses } from './addresses.js';
import { hasOwnStatus } from './field-managers.js';
import { hasFinished } from './left-out.js';

/** Copies of the manifest, and the control plane's bookkeeping. */
const PASSING_KEY =
  /last-applied|^deprecated\.daemonset\.|^kubernetes\.io\/legacy-token-|^(deployment|pv|volume|endpoints|control-plane|autoscaling)\.((alpha|beta)\.)?kubernetes\.io\//;

/** `saved` decides what is left out, so that both sides lack the same. */
export function comparable(original: JsonObject, saved: JsonObject): JsonObject {
  const body = restorable(original);
  const entriesOf = (map: string): JsonObject =>
    Object.fromEntries(
      Object.entries(field(body, 'metadata', map) ?? {}).filter(([key]) => !PASSING_KEY.test(key)),
    );
  body.metadata = { labels: entriesOf('labels'), annotations: entriesOf('annotations') };
  if (hasOwnStatus(saved)) body.status = original.status;

  switch (groupKindOf(body)) {
    case '/ConfigMap':
    case '/Secret':
      // So that each key is named.
      body.data ??= {};
      break;
    case '/Service':
      dropAddresses(body);
      break;
    case '/PersistentVolumeClaim':
      drop(body, ['spec'], ['volumeName']);
      break;
    case '/Pod':
      nameTokenVolumeAlike(body.spec);
      break;
    case 'batch/Job':
      // It stays suspended where its status could not be put back.
      if (hasFinished(saved)) drop(body, ['spec'], ['suspend']);
      break;
    case 'coordination.k8s.io/Lease':
      delete body.spec;
      break;
    case 'rbac.authorization.k8s.io/ClusterRole':
      if (body.aggregationRule) delete body.rules;
      break;
  }
  return body;
}

/** The name of the volume with a ServiceAccount's token is generated. */
function nameTokenVolumeAlike(spec: Json | undefined): void {
  const containers = ['containers', 'initContainers'].flatMap((key) => listField(spec, key));
  const uses = [
    ...listField(spec, 'volumes'),
    ...containers.flatMap((one) => listField(one, 'volumeMounts')),
  ];
  for (const use of uses)
    if (isObject(use) && textField(use, 'name')?.startsWith('kube-api-access-')) use.name = 'kube-api-access';
}
