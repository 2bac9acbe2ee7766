# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: openebs-cstor
description: OpenEBS cStor pools that a StoragePoolClaim makes.

rules:
  - name: pools
    because: labelled as part of {object}
    source:
      - &claim-controller
        repository: openebs/maya
        version: v2.12.2
        path: cmd/maya-apiserver/cstor-operator/spc/handler.go
      - &pool-template { <<: *claim-controller, path: pkg/install/v1alpha1/cstor_pool.go }
    for: &claim { kind: StoragePoolClaim.openebs.io }
    member:
      managed: true
      objects:
        - &pools
          kind: &pool CStorPool.openebs.io
          labels: &of-claim { openebs.io/storage-pool-claim: '{name}' }
        - { kind: Deployment.apps, labels: { <<: *of-claim, app: cstor-pool } }

  # A live claim takes the device claims that it owns. One that has finished with a device takes its finalizer off.
  - name: devices-left-behind
    because: '{object} never released it'
    source:
      - *claim-controller
      - { <<: *claim-controller, path: pkg/algorithm/nodeselect/v1alpha1/select_node.go }
    for: { <<: *claim, gone: true, fields: { spec: { present: false } } }
    member:
      managed: true
      objects:
        kind: &device BlockDeviceClaim.openebs.io
        labels: *of-claim
        fields: { finalizers: storagepoolclaim.openebs.io/finalizer }

  - name: other-devices
    because: '{object} does not own it, and deleting it would wipe the device'
    source: *claim-controller
    for: *claim
    leaves:
      objects: &devices { kind: *device, labels: *of-claim }

  - name: volume-targets
    because: it serves a volume, and goes with that
    source: { <<: *claim-controller, path: pkg/install/v1alpha1/cstor_volume.go }
    for: *claim
    leaves:
      objects: { kind: Deployment.apps, labels: { <<: *of-claim, openebs.io/target: cstor-target } }

  # The webhook that guards a claim finds the volume replicas through its pools.
  - name: claim-leads
    because: the claim's webhook and controller go first
    source: [*claim-controller, &webhook { <<: *claim-controller, path: pkg/webhook/spc.go }]
    for: *claim
    delegate:
      objects: [*pools, *devices]

  - name: pools-first
    because: a pool's own Pod destroys it, on the claimed devices
    source:
      - *claim-controller
      - &pool-controller
        <<: *claim-controller
        path: cmd/cstor-pool-mgmt/controller/pool-controller/handler.go
    for: *claim
    before:
      first: *pools
      then: *devices

  # A pool that owns its Deployment needs no rule for this.
  - name: pool-before-pod
    because: a pool's own Pod clears its finalizer
    source: [*pool-controller, *pool-template]
    for: { kind: *pool }
    before:
      then: { kind: Deployment.apps, name: '{name}', fields: { ownerReferences: { present: false } } }

  - name: replicas
    because: it still holds {by}
    source: *webhook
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

  - name: cannot-keep
    because: its controller would delete {by}
    source: *claim-controller
    for: *claim
    deletes:
      objects: *pools
      fix: Stop keeping that, or name it in the same command.

  # A replica that stays refuses the run, and one that goes is reported by the next rule.
  - name: pool-on-disks
    because: the pool is destroyed on its disks
    source: *pool-controller
    for: { kind: *pool }
    destroys: { data: false }

  - name: replica-data
    because: its copy of the volume is erased from the pool
    source: { <<: *claim-controller, path: cmd/cstor-pool-mgmt/controller/replica-controller/handler.go }
    for: { kind: *replica }
    destroys: { data: true }

  - name: device-wiped
    because: its block device is released and wiped
    source: &wiping
      - &device-controller
        repository: openebs/node-disk-manager
        version: v2.1.0
        path: pkg/controllers/blockdeviceclaim/blockdeviceclaim_controller.go
      - { <<: *device-controller, path: pkg/cleaner/jobcontroller.go }
    for: &of-former-pool
      <<: &wiped { kind: *device, fields: { finalizers: openebs.io/bdc-protection } }
      unless:
        - unless:
            - labels: { openebs.io/storage-pool-claim: '*' }
            - fields: { ownerReferences.kind: StoragePoolClaim }
        - has:
            - { <<: *claim, is: owner, member: false }
            - kind: *pool
              labels: { openebs.io/storage-pool-claim: '{labels[openebs.io/storage-pool-claim]}' }
              member: false
    destroys: { data: false }

  # It backs a local volume, or a pool that stays.
  - name: device-data
    because: its block device is released and wiped, with the data on it
    source: *wiping
    for: { <<: *wiped, unless: *of-former-pool }
    destroys: { data: true }

finalizers:
  - name: openebs.io/pool-protection
    source: *pool-controller
    clearedBy: the pool's own Pod
    cleansUp: the pool on its disks
    leaks: the pool and its data stay on the disks
  - name: storagepoolclaim.openebs.io/finalizer
    source: [*claim-controller, { <<: *claim-controller, path: tests/artifacts/openebs-ci.yaml }]
    clearedBy: the OpenEBS API server, while the StoragePoolClaim is terminating
    workloadLabels: { openebs.io/component-name: maya-apiserver }
    cleansUp: the pools, before their block devices are released
    leaks: block devices may stay claimed
  - name: openebs.io/bdc-protection
    source: *device-controller
    clearedBy: the node disk operator
    cleansUp: the claim on the block device, which is then wiped
    leaks: the block device stays claimed, with its data
    waitsToBeLast: true
