import { referencesOf } from './kinds.js';

/** The garbage collector, for Background propagation: an owner counts until it is gone, marked or not. */
export function startCollector(cluster, lagMs) {
  cluster.control(lagMs, () => {
    const exists = ({ uid }) => !cluster.byUid.get(uid).gone;
    // Chosen first, so that each level of a tree takes a pass of its own.
    const dangling = [...cluster.live].filter(
      ({ marked, body }) => !marked && !referencesOf(body).every(exists),
    );
    for (const object of dangling) {
      const ownerReferences = referencesOf(object.body).filter(exists);
      if (ownerReferences.length === 0) cluster.delete('collector', object);
      else cluster.updateMetadata('collector', object, { ownerReferences });
    }
  });
}
