import { finalizersOf, ORPHAN, referencesOf } from './kinds.js';

/** The garbage collector, for Background propagation: an owner counts until it is gone, marked or not. */
export function startCollector(cluster, lagMs) {
  cluster.control(lagMs, () => {
    for (const owner of cluster.live) if (finalizersOf(owner.body).includes(ORPHAN)) orphan(cluster, owner);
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

function orphan(cluster, owner) {
  for (const object of cluster.live) {
    const ownerReferences = referencesOf(object.body).filter(({ uid }) => uid !== owner.uid);
    if (ownerReferences.length < referencesOf(object.body).length)
      cluster.updateMetadata('collector', object, { ownerReferences });
  }
  cluster.removeFinalizer('collector', owner, ORPHAN);
}
