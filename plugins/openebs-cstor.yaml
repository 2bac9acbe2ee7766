# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: openebs-cstor
description: OpenEBS cStor pools that a StoragePoolClaim makes.

rules:
  - name: pools
    because: labelled as part of {object}
    for: &claim { kind: StoragePoolClaim.openebs.io }
    member:
      managed: true
      objects:
        - &pools
          kind: &pool CStorPool.openebs.io
          labels: &of-claim { openebs.io/storage-pool-claim: '{name}' }
        - &devices { kind: BlockDeviceClaim.openebs.io, labels: *of-claim }
        - { kind: Deployment.apps, labels: *of-claim }

  # The webhook that guards a claim finds the volume replicas through its pools.
  - name: claim-leads
    because: the claim's webhook and controller go first
    for: *claim
    delegate:
      objects: [*pools, *devices]

  - name: pools-first
    because: a pool's own Pod destroys it, on the claimed devices
    for: *claim
    before:
      first: *pools
      then: *devices

  # A pool that owns its Deployment needs no rule for this.
  - name: pool-before-pod
    because: a pool's own Pod clears its finalizer
    for: { kind: *pool }
    before:
      then: { kind: Deployment.apps, name: '{name}', fields: { ownerReferences: { present: false } } }

  - name: replicas
    because: it still holds {by}
    for: { kind: *pool }
    block:
      by:
        - {
            kind: &replica CStorVolumeReplica.openebs.io,
            labels: { cstorpool.openebs.io/name: '{name}' },
            member: false,
          }
        - { kind: *replica, labels: { cstorpool.openebs.io/uid: '{uid}' }, member: false }
      fix: Delete the volumes, or move their replicas to another pool.

finalizers:
  - name: openebs.io/pool-protection
    clearedBy: the pool's own Pod
    cleansUp: the pool on its disks
    leaks: the pool and its data stay on the disks
  - name: storagepoolclaim.openebs.io/finalizer
    clearedBy: the OpenEBS API server
    workloadLabels: { openebs.io/component-name: maya-apiserver }
    cleansUp: the pools and the claims on their block devices
    leaks: block devices may stay claimed
