// Custom types that no rule pack knows, for tests of the order alone.
import { customType } from './objects.js';

export const Parent = customType('family.example.com', 'Parent');
export const Child = customType('family.example.com', 'Child', { plural: 'children' });
export const FAMILY = [Parent, Child];
/** A third type, for an object of a type that a plan does not have. */
export const Chore = customType('family.example.com', 'Chore');

export const CLEAN_UP = 'family.example.com/clean-up';

/** The requests that could change something, out of `cluster.requests()`. Reviews and dry runs cannot. */
export function writesAmong(requests) {
  return requests.filter(
    ({ verb, objectRef, requestObject, requestURI }) =>
      !['get', 'list', 'watch'].includes(verb) &&
      !/^(authorization|authentication)\.k8s\.io$/.test(objectRef?.apiGroup) &&
      // The API server ignores the query of a delete that has a body.
      !(verb === 'delete' && requestObject ? requestObject.dryRun : requestURI.includes('dryRun=All')),
  );
}

/** Runs `action`, and gives its result together with the requests and writes that the audit log gained. */
export async function audited(cluster, action) {
  const earlier = new Set(cluster.requests().map((request) => request.auditID));
  const result = await action();
  const requests = cluster.requests().filter((request) => !earlier.has(request.auditID));
  if (requests.length === 0) throw new Error(`The audit log shows no request:\n${result.output}`);
  const writes = writesAmong(requests).map(({ verb, requestURI }) => `${verb} ${requestURI}`);
  return Object.assign(result, { requests, writes });
}

/** An object's entry in the output of `-o json`. */
export function entryOf({ objects }, { metadata }) {
  return objects.find((entry) => entry.uid === metadata.uid);
}
