// The releases of a plan or a result, for programs.
import type { HelmEntry, ObjectReference, TeardownDocument } from '../model/documents.js';
import type { HelmPlan } from './model.js';
import { apiVersionOf, type KubeObject } from '../model/object.js';

/** `helm` is absent where there are several, so that a program which expects one does not take a part for the whole. */
export function helmFields(
  helm: HelmPlan | undefined,
  reference: (object: KubeObject) => ObjectReference,
): Pick<TeardownDocument<unknown, unknown>, 'helm' | 'releases'> {
  if (!helm) return {};
  const { keepHistory, variables, staying, failure } = helm;
  const releases = helm.releases.map(({ records, hooks, ...release }): HelmEntry => {
    const concerns = (one: { release?: string }): boolean => (one.release ?? release.name) === release.name;
    return {
      ...release,
      keepHistory,
      variables,
      records: records.map(reference),
      hooks: hooks.map(({ ref: { type, namespace, name }, ...hook }) => ({
        object: { apiVersion: apiVersionOf(type), kind: type.kind, namespace, name },
        ...hook,
      })),
      staying: staying
        .filter(concerns)
        .map(({ object, reason, command }) => ({ object: reference(object), reason, command })),
      failure:
        failure && concerns(failure) ? { message: failure.message, details: failure.details } : undefined,
    };
  });
  return { helm: releases.length === 1 ? releases[0] : undefined, releases };
}
