import type { Discovery } from '../kube/client.js';
import { SafeDeleteError } from '../model/error.js';
import { answersTo, groupOf, typeName, type ResourceType } from '../model/object.js';
import type { Manifest } from './manifests.js';
import { isDeletable } from './types.js';

/** Where the kinds of the retired `extensions` group went. Their objects moved with them. */
const MOVED = new Map([
  ['DaemonSet', 'apps'],
  ['Deployment', 'apps'],
  ['ReplicaSet', 'apps'],
  ['Ingress', 'networking.k8s.io'],
  ['NetworkPolicy', 'networking.k8s.io'],
]);

/** The version does not matter: an object is the same at each, so one that is no longer served still finds it. */
export function typeOf(manifest: Manifest, { types, failed }: Discovery): ResourceType {
  const { kind, apiVersion } = manifest;
  const written = groupOf(apiVersion);
  const group = (written === 'extensions' ? MOVED.get(kind) : undefined) ?? written;
  const fail = (problem: string, suggestion: string): never => {
    throw new SafeDeleteError(`${manifest.locate()}: ${problem}`, [suggestion]);
  };

  const served = types.filter((type) => answersTo(type, { kind, group }));
  const type = served.find(isDeletable);
  if (type) return type;
  if (served[0]) fail(`the server does not delete ${typeName(served[0])}`, 'Take it out of the manifest.');

  // Neither of these shows that the object is gone, so they must not pass under --ignore-not-found.
  const silent = failed.find(({ subject }) => groupOf(subject) === group);
  if (silent) fail(`${silent.subject} did not answer: ${silent.cause}`, 'See why: kubectl get apiservices');
  const misspelled = types.find(
    (type) => type.group === group && type.kind.toLowerCase() === kind.toLowerCase(),
  );
  if (misspelled) fail(`the server has no kind ${kind}`, `Did you mean ${misspelled.kind}?`);

  return unserved(manifest, group);
}

/** Stands for a type whose CRD has gone, as it has when the same manifests are deleted again. It has no verbs. */
function unserved({ kind, apiVersion, namespace }: Manifest, group: string): ResourceType {
  const singular = kind.toLowerCase();
  return {
    group,
    kind,
    version: apiVersion.slice(apiVersion.indexOf('/') + 1),
    singular,
    plural: `${singular.replace(/(?<=s|x|ch|sh)$/, 'e').replace(/(?<![aeiou])y$/, 'ie')}s`,
    shortNames: [],
    categories: [],
    namespaced: namespace !== undefined,
    verbs: [],
  };
}
