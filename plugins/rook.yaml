# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: rook
description: Rook's Ceph clusters, what is stored in them, and claims on buckets.

rules:
  # Once a CephCluster that is to be wiped is marked, Rook releases these with no clean-up. Ahead of that
  # mark, one that still holds data would never go.
  - name: resources-first
    because: its finalizer needs the CephCluster of its namespace
    source:
      - &dependents { repository: rook/rook, version: v1.20.6, path: pkg/operator/ceph/cluster/dependents.go }
      - { <<: *dependents, path: pkg/operator/ceph/controller/controller_utils.go }
    for:
      kind: &cluster CephCluster.ceph.rook.io
      unless: &wiped { fields: { spec.cleanupPolicy.confirmation: yes-really-destroy-data } }
    before:
      first:
        - &resources
          kind:
            - &pool CephBlockPool.ceph.rook.io
            - &rados-namespace CephBlockPoolRadosNamespace.ceph.rook.io
            - &filesystem CephFilesystem.ceph.rook.io
            - &subvolume-group CephFilesystemSubVolumeGroup.ceph.rook.io
            - &store CephObjectStore.ceph.rook.io
            - &user CephObjectStoreUser.ceph.rook.io
            - &zone CephObjectZone.ceph.rook.io
            - CephObjectZoneGroup.ceph.rook.io
            - CephObjectRealm.ceph.rook.io
            - CephBucketTopic.ceph.rook.io
            - CephBucketNotification.ceph.rook.io
            - CephNFS.ceph.rook.io
            - CephClient.ceph.rook.io
            - CephRBDMirror.ceph.rook.io
            - CephFilesystemMirror.ceph.rook.io
        # The CephCluster's own finalizer does not wait for these.
        - kind: [&account CephObjectStoreAccount.ceph.rook.io, CephNVMeOFGateway.ceph.rook.io]

  - name: claims-first
    because: Rook waits until the volumes in it are gone
    source:
      - &clusters { <<: *dependents, path: pkg/operator/ceph/cluster/controller.go }
      - &guide { <<: *dependents, path: Documentation/Storage-Configuration/ceph-teardown.md }
    for: { kind: [*cluster, *pool, *rados-namespace, *filesystem, *subvolume-group] }
    before:
      first:
        - &volumes
          kind: PersistentVolume
          fields:
            spec.csi.driver: ['*rbd.csi.ceph.com', '*cephfs.csi.ceph.com']
            spec.csi.volumeAttributes.clusterID: ['{namespace}', '{status.info.clusterID}']
        - { kind: PersistentVolumeClaim, via: *volumes, ref: spec.claimRef }

  # Rook's own finalizers wait for the rest of what a pool, filesystem or zone holds, so that needs no order.
  - name: users-first
    because: its finalizer calls the gateway of {object}
    source:
      - &stores { <<: *dependents, path: pkg/operator/ceph/object/dependents.go }
      - { <<: *dependents, path: pkg/operator/ceph/object/account/controller.go }
      - &provisioner { <<: *dependents, path: pkg/operator/ceph/object/bucket/provisioner.go }
    for: { kind: *store }
    before:
      first:
        - { kind: [*user, *account], backRef: spec.store }
        - &buckets
          kind: &bucket-claim ObjectBucketClaim.objectbucket.io
          via:
            kind: &class StorageClass.storage.k8s.io
            fields: { parameters.objectStoreName: '{name}', parameters.objectStoreNamespace: '{namespace}' }
          fields: { spec.storageClassName: '{name}' }

  - name: drivers-last
    because: the CSI drivers delete the volumes that a CephCluster waits for
    source: *guide
    for: { kind: *cluster }
    before:
      then: { kind: '*.csi.ceph.io', namespace: '*' }

  - name: resources-remain
    because: Rook does not let it go before {by}
    source: *dependents
    for: { kind: *cluster }
    breaks:
      objects: { <<: *resources, member: false }
      <<: &waits
        hangs: true
        fix: Name them in the same command.

  - name: volumes-remain
    because: Rook does not let it go before {by}
    source: *clusters
    for: { kind: *cluster, unless: { fields: { spec.cleanupPolicy.allowUninstallWithVolumes: true } } }
    breaks:
      objects:
        - <<: *volumes
          member: false
          has: { kind: PersistentVolumeClaim, ref: spec.claimRef, member: false }
        - <<: *volumes
          member: false
          unless: { fields: { spec.persistentVolumeReclaimPolicy: Delete } }
      <<: *waits
      fix: Delete the claims and their volumes first, or name them in the same command.

  - name: pool-in-use
    because: Rook does not let it go before {by}
    source:
      - { <<: *dependents, path: pkg/operator/ceph/pool/dependents.go }
      - &pools { <<: *dependents, path: pkg/operator/ceph/pool/controller.go }
    for: { kind: *pool }
    breaks:
      <<: *waits
      objects: { kind: *rados-namespace, backRef: spec.blockPoolName, member: false }

  - name: filesystem-in-use
    because: Rook does not let it go before {by}
    source: { <<: *dependents, path: pkg/operator/ceph/file/dependent.go }
    for: { kind: *filesystem }
    breaks:
      <<: *waits
      objects: { kind: *subvolume-group, backRef: spec.filesystemName, member: false }

  - name: store-in-use
    because: Rook does not let it go before {by}
    source: *stores
    # A peer zone's store does not wait, and only Ceph knows which zone is the master.
    for: { kind: *store, unless: &multisite { fields: { spec.zone.name: '*' } } }
    breaks:
      <<: *waits
      objects: [{ kind: *user, backRef: spec.store, member: false }, { <<: *buckets, member: false }]

  - name: zone-in-use
    because: Rook does not let it go before {by}
    source: { <<: *dependents, path: pkg/operator/ceph/object/zone/dependents.go }
    for: { kind: *zone }
    breaks:
      <<: *waits
      objects: { kind: *store, backRef: spec.zone, member: false }

  - name: monitor-state
    because: Rook protects it for as long as {by} exists
    source: *clusters
    for: { kind: [Secret, ConfigMap], fields: { finalizers: &protection ceph.rook.io/disaster-protection } }
    breaks:
      <<: *waits
      objects: { kind: *cluster, member: false }
      fix: Leave it in place. The monitors cannot run without it.

  - name: class-in-use
    because: without it, their finalizers can never finish
    source: &library
      repository: kube-object-storage/lib-bucket-provisioner
      version: d1a8c34382f1
      path: pkg/provisioner/controller.go
    for: { kind: *class }
    breaks:
      objects: { kind: *bucket-claim, backRef: spec.storageClassName, member: false }
      fix: Name the claims in the same command, and they go first.

  # Its claimRef only points back.
  - name: bucket-uses
    because: the bucket can no longer be deleted
    source: [*library, { <<: *library, path: pkg/apis/objectbucket.io/v1alpha1/objectbucket_types.go }]
    for: { kind: ObjectBucket.objectbucket.io }
    uses:
      references: [{ kind: *class, at: spec.storageClassName }]

  - name: wipe-cut-short
    because: Rook starts the Jobs that wipe its disks only after it has gone, and they need {by}
    source: &wiping { <<: *dependents, path: pkg/operator/ceph/cluster/cleanup.go }
    for:
      &wiped-cluster {
        <<: *wiped,
        kind: *cluster,
        unless: &external { fields: { spec.external.enable: true } },
      }
    block:
      by:
        - { kind: Namespace, name: '{namespace}', member: true }
        - { kind: Deployment.apps, name: rook-ceph-operator, member: true }
      hazard: in-use
      fix: Delete the CephCluster first, and the rest once the rook-ceph-cleanup Jobs have finished.

  - name: disks
    because: its cleanup policy has Rook wipe the disks and the data directory of every node
    source: [*clusters, *wiping]
    for: *wiped-cluster
    destroys:
      data: true
      fix: Remove its spec.cleanupPolicy.confirmation first.

  - name: cluster-data
    because: Ceph's daemons and keys are deleted, and all that it stores is lost
    source: *guide
    for: { kind: *cluster, unless: [*wiped, *external] }
    destroys: { data: true }

  - name: pool-data
    because: its pool is deleted from Ceph, once it holds no block images
    source: *pools
    for: { kind: *pool, unless: &forced { annotations: { rook.io/force-deletion: { anyCase: 'true' } } } }
    destroys: { data: false }

  - name: forced
    because: its deletion is forced, so Rook erases the volumes and snapshots in it
    source: [*guide, { <<: *dependents, path: pkg/operator/ceph/controller/cleanup.go }]
    for: { <<: *forced, kind: [*pool, *rados-namespace, *subvolume-group] }
    destroys:
      data: true
      fix: kubectl annotate {object} rook.io/force-deletion-

  - name: filesystem-data
    because: its filesystem is deleted from Ceph, with the files in it
    source: { <<: *dependents, path: pkg/operator/ceph/file/filesystem.go }
    for:
      kind: *filesystem
      fields: { spec.dataPools: { present: true } }
      unless: { fields: { spec.preserveFilesystemOnDelete: true } }
    destroys:
      data: true
      fix: Set its spec.preserveFilesystemOnDelete to true first.

  - name: object-data
    because: its pools are deleted from Ceph
    source:
      - { <<: *dependents, path: pkg/operator/ceph/object/objectstore.go }
      - { <<: *dependents, path: pkg/operator/ceph/object/zone/controller.go }
    for:
      kind: [*store, *zone]
      unless:
        - { fields: { spec.preservePoolsOnDelete: true } }
        - { fields: { spec.gateway.externalRgwEndpoints: { present: true } } }
        - *multisite
    destroys:
      data: true
      fix: Set its spec.preservePoolsOnDelete to true first.

  - name: bucket-data
    because: its bucket and all in it are deleted, as the policy of {by} is Delete
    source: [*library, *provisioner]
    for: { kind: *bucket-claim }
    destroys:
      data: true
      by:
        kind: ObjectBucket.objectbucket.io
        name: 'obc-{namespace}-{name}'
        fields: { spec.reclaimPolicy: Delete }
        # A class that names a bucket only gives access to it.
        unless: { has: { kind: *class, ref: spec.storageClassName, fields: { parameters.bucketName: '*' } } }
      fix: Set spec.reclaimPolicy to Retain on that ObjectBucket first.

  - name: cannot-keep-bucket
    because: its provisioner would delete {by}
    source: *library
    for: { kind: *bucket-claim }
    deletes:
      objects: { kind: ObjectBucket.objectbucket.io, name: 'obc-{namespace}-{name}' }
      fix: Stop keeping that. To spare the bucket itself, set its spec.reclaimPolicy to Retain.

finalizers:
  - name: cephcluster.ceph.rook.io
    source: *clusters
    clearedBy: the Rook operator, once the Ceph resources of its namespace and its volumes are gone
    workloadLabels: &operator { app: rook-ceph-operator }
    cleansUp: the protection of the monitors' Secret and ConfigMap, and the disks if the cleanup policy says so
    leaks: volumes that are still mounted hang, and the disks are not wiped
  - name: ceph*.ceph.rook.io
    source: [{ <<: *dependents, path: pkg/operator/ceph/controller/finalizer.go }, *pools]
    clearedBy: the Rook operator, while Ceph is healthy and once nothing in Ceph depends on it
    workloadLabels: *operator
    cleansUp: what it stands for in Ceph
    leaks: its pools, users or keys stay in Ceph
  - name: *protection
    source: *clusters
    clearedBy: the Rook operator, when it finalizes the CephCluster
    workloadLabels: *operator
    leaks: a CephCluster that still runs loses its monitors' keys and addresses
  # Other provisioners use this library too, so no workload is named.
  - name: objectbucket.io/finalizer
    source: *library
    clearedBy: the provisioner of the claim's StorageClass, when the ObjectBucketClaim is deleted
    cleansUp: the bucket's user, and the bucket if the policy is Delete
    leaks: the bucket and its user stay
  - name: csi.ceph.com/cleanup
    source:
      repository: ceph/ceph-csi-operator
      version: v1.0.4
      path: internal/controller/clientprofile_controller.go
    clearedBy: the Ceph CSI operator, while the profile's CephConnection exists
    workloadLabels: { control-plane: ceph-csi-op-controller-manager }
    cleansUp: the profile's entry in the drivers' configuration
    leaks: the entry stays in the drivers' configuration
