# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: volume-snapshots
description: CSI volume snapshots and group snapshots.

# A content is no member of its snapshot, as a volume is none of its claim. The snapshot's finalizer waits for it.
rules:
  - name: restore-first
    because: a snapshot stays while a claim waits to be restored from it
    source: &controller
      repository: kubernetes-csi/external-snapshotter
      version: v8.6.0
      path: pkg/common-controller/snapshot_controller.go
    for: &snapshot { kind: &snapshot-kind VolumeSnapshot.snapshot.storage.k8s.io }
    before:
      first: &restoring
        kind: PersistentVolumeClaim
        backRef: spec.dataSource
        fields: { status.phase: Pending }

  - name: group-restore-first
    because: a group snapshot stays while a claim waits to be restored from it
    source: &groups { <<: *controller, path: pkg/common-controller/groupsnapshot_controller_helper.go }
    for: &group { kind: VolumeGroupSnapshot.groupsnapshot.storage.k8s.io }
    before:
      first: { <<: *restoring, via: &parts { kind: *snapshot-kind, is: dependent } }

  - name: group-first
    because: the snapshots of a group stay until the group is gone
    source: *controller
    for: *group
    before: { then: *parts }

  - name: restoring
    because: it stays while {by} waits to be restored from it
    source: *controller
    for: *snapshot
    breaks:
      objects: { <<: *restoring, member: false }
      hangs: true
      fix: Wait until the claim is bound, or name it in the same command.

  - name: part-of-group
    because: it stays as long as its group, {by}
    source: *controller
    for: *snapshot
    breaks:
      objects: { <<: *group, is: owner, member: false }
      hangs: true
      fix: kubectl safe-delete {by}

  - name: bound
    because: it stays as long as {by} is bound to it
    source: &sidecar { <<: *controller, path: pkg/sidecar-controller/snapshot_controller.go }
    for: { kind: &content-kind VolumeSnapshotContent.snapshot.storage.k8s.io }
    breaks:
      objects: { <<: *snapshot, ref: spec.volumeSnapshotRef, member: false }
      hangs: true
      fix: kubectl safe-delete {by}

  - name: being-taken
    because: it stays until {by} has been taken of it
    source: *controller
    for:
      kind: PersistentVolumeClaim
      fields: { finalizers: &as-source snapshot.storage.kubernetes.io/pvc-as-source-protection }
    breaks:
      objects:
        <<: *snapshot
        member: false
        fields: { spec.source.persistentVolumeClaimName: '{name}' }
        unless: { fields: { status.readyToUse: true } }
      hangs: true
      fix: Wait until the snapshot is ready, or name it in the same command.

  # The claim and the class are read once, when the snapshot is taken.
  - name: unready-snapshot-uses
    because: the snapshot cannot be taken
    source: &types { <<: *controller, path: client/apis/volumesnapshot/v1/types.go }
    for: { <<: *snapshot, unless: &ready { fields: { status.readyToUse: true } } }
    uses:
      under: spec
      references:
        - { kind: PersistentVolumeClaim, at: source.persistentVolumeClaimName }
        - { kind: &class VolumeSnapshotClass.snapshot.storage.k8s.io, at: volumeSnapshotClassName }

  - name: unready-group-uses
    because: the snapshots cannot be taken
    source: { <<: *controller, path: client/apis/volumegroupsnapshot/v1/types.go }
    for: { <<: *group, unless: *ready }
    uses:
      under: spec
      references:
        - { kind: PersistentVolumeClaim, at: source.selector, selector: each }
        - { kind: VolumeGroupSnapshotClass.groupsnapshot.storage.k8s.io, at: volumeGroupSnapshotClassName }

  - name: snapshot-uses
    because: nothing can be restored from the snapshot
    source: *types
    for: [*snapshot, *group]
    uses:
      references:
        - kind: *content-kind
          at: [spec.source.volumeSnapshotContentName, status.boundVolumeSnapshotContentName]
        - kind: &group-content-kind VolumeGroupSnapshotContent.groupsnapshot.storage.k8s.io
          at: [spec.source.volumeGroupSnapshotContentName, status.boundVolumeGroupSnapshotContentName]

  # A content's reference to its snapshot only points back.
  - name: content-uses
    because: the snapshot can no longer be deleted from the storage system
    source: &annotations { <<: *controller, path: pkg/utils/util.go }
    for: { kind: [*content-kind, *group-content-kind], fields: { spec.deletionPolicy: Delete } }
    uses:
      references:
        - kind: Secret
          at: annotations
          name: snapshot.storage.kubernetes.io/deletion-secret-name
          namespace: snapshot.storage.kubernetes.io/deletion-secret-namespace
        - kind: Secret
          at: annotations
          name: groupsnapshot.storage.kubernetes.io/deletion-secret-name
          namespace: groupsnapshot.storage.kubernetes.io/deletion-secret-namespace

  - name: default-class
    because: it is its driver's default, so a snapshot that names no class cannot be taken
    source: *annotations
    for: { kind: *class, annotations: { snapshot.storage.kubernetes.io/is-default-class: 'true' } }
    breaks: {}

  - name: snapshot-data
    because: its snapshot is deleted from the storage system, as the policy of {by} is Delete
    source: *controller
    for: *snapshot
    destroys:
      data: true
      by: &deleted-content
        <<: &content { kind: *content-kind, ref: status.boundVolumeSnapshotContentName }
        fields: { spec.deletionPolicy: Delete, spec.volumeSnapshotRef.uid: '{uid}' }
      fix: &retain Set spec.deletionPolicy to Retain on that content first.

  - name: cannot-keep-content
    because: the snapshot controller would delete {by}
    source: *controller
    for: *snapshot
    deletes: { objects: *deleted-content, fix: *retain }

  # Contents are of cluster scope, so the admin of one namespace cannot read their policy.
  - name: unread-snapshot-data
    because: its content cannot be read, so its snapshot may be deleted from the storage system
    source: *controller
    for:
      <<: *snapshot
      fields: { deletionTimestamp: { present: false }, status.readyToUse: true }
      unless: { has: *content }
    destroys: { data: true }

  - name: group-data
    because: its snapshots are deleted from the storage system, as the policy of {by} is Delete
    source: *groups
    for: *group
    destroys:
      data: true
      by: &deleted-group-content
        <<: &group-content
          kind: *group-content-kind
          ref: status.boundVolumeGroupSnapshotContentName
        fields: { spec.deletionPolicy: Delete, spec.volumeGroupSnapshotRef.uid: '{uid}' }
      fix: *retain

  - name: cannot-keep-group-content
    because: the snapshot controller would delete {by}
    source: *groups
    for: *group
    deletes: { objects: *deleted-group-content, fix: *retain }

  - name: content-data
    because: its snapshot is deleted from the storage system
    source:
      [*sidecar, &group-sidecar { <<: *controller, path: pkg/sidecar-controller/groupsnapshot_helper.go }]
    for:
      kind: [*content-kind, *group-content-kind]
      fields: { spec.deletionPolicy: Delete }
    destroys:
      data: true
      fix: Set its spec.deletionPolicy to Retain first.

  - name: retained
    because: its policy is Retain, so it outlives {object}
    source: [*controller, *groups]
    for: [*snapshot, *group]
    leaves:
      objects:
        - { <<: *content, fields: { spec.deletionPolicy: Retain } }
        - { <<: *group-content, fields: { spec.deletionPolicy: Retain } }

finalizers:
  - name:
      - snapshot.storage.kubernetes.io/volumesnapshot-bound-protection
      - groupsnapshot.storage.kubernetes.io/volumegroupsnapshot-bound-protection
    source: [*controller, *groups]
    clearedBy: the snapshot controller, once a content whose policy is Delete is gone
    workloadLabels: &labels { app.kubernetes.io/name: snapshot-controller }
    cleansUp: the content, and the snapshot on the storage system
    leaks: the content and its snapshot stay, and may still be billed
  - name: snapshot.storage.kubernetes.io/volumesnapshot-as-source-protection
    source: *controller
    clearedBy: the snapshot controller, once no Pending claim is restored from the snapshot
    workloadLabels: *labels
    leaks: a restore that is under way may fail
  - name: snapshot.storage.kubernetes.io/volumesnapshot-in-group-protection
    source: *controller
    clearedBy: the snapshot controller, once the group snapshot is gone
    workloadLabels: *labels
    leaks: the group snapshot loses one of its snapshots
  - name: *as-source
    source: *controller
    clearedBy: the snapshot controller, once each snapshot of the claim is ready
    workloadLabels: *labels
    leaks: a snapshot that is being taken may fail
  - name:
      - snapshot.storage.kubernetes.io/volumesnapshotcontent-bound-protection
      - groupsnapshot.storage.kubernetes.io/volumegroupsnapshotcontent-bound-protection
    source: [*sidecar, *group-sidecar]
    clearedBy: the snapshotter of the CSI driver, once the snapshot that it is bound to has been deleted
    cleansUp: the snapshot on the storage system, if the policy is Delete
    leaks: the snapshot stays on the storage system, and may still be billed
