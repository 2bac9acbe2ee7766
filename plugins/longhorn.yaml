# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: longhorn
description: Longhorn's volumes and backups, and the guards on its uninstall.

rules:
  # Under a live Volume a deleted replica is rebuilt, and the webhook refuses to delete the last one.
  - name: volume-leads
    because: Longhorn takes the engines and replicas of a terminating Volume down in order
    source:
      - &volumes
        repository: longhorn/longhorn-manager
        version: v1.12.1
        path: controller/volume_controller.go
      - { <<: *volumes, path: webhook/resources/replica/validator.go }
    for: &volume { kind: Volume.longhorn.io }
    delegate:
      objects: { is: dependent, unless: &attachment { kind: VolumeAttachment.longhorn.io } }

  - name: attachment-last
    because: a Volume's attachment stays until the Volume is gone
    source: { <<: *volumes, path: controller/volume_attachment_controller.go }
    for: *volume
    before:
      then: { <<: *attachment, is: dependent }

  - name: claim-first
    because: a Volume is in use while its claim exists
    source: *volumes
    for: *volume
    before:
      first: &claim
        kind: PersistentVolumeClaim
        namespace: '{status.kubernetesStatus.namespace}'
        name: '{status.kubernetesStatus.pvcName}'
        fields: { spec.volumeName: '{status.kubernetesStatus.pvName}' }

  - name: volumes-first
    because: Volumes run on Longhorn's images, nodes and instance managers
    source: &uninstall { <<: *volumes, path: controller/uninstall_controller.go }
    for:
      kind:
        - &image BackingImage.longhorn.io
        - EngineImage.longhorn.io
        - InstanceManager.longhorn.io
        - &node Node.longhorn.io
    before: { first: *volume }

  # The webhook refuses an image that replicas use. Its dependents have no such guard.
  - name: image-leads
    because: Longhorn removes the copies of a terminating BackingImage
    source:
      - { <<: *volumes, path: controller/backing_image_controller.go }
      - { <<: *volumes, path: webhook/resources/backingimage/validator.go }
    for: { kind: *image }
    delegate:
      objects: { is: dependent }

  - name: target-leads
    because: a backup stays in the backup store only if its BackupTarget is terminating already
    source:
      - &targets { <<: *volumes, path: controller/backup_target_controller.go }
      - &remote { <<: *volumes, path: controller/utils.go }
    for: &target { kind: BackupTarget.longhorn.io }
    delegate:
      objects: &backups
        kind:
          - &backup Backup.longhorn.io
          - &backup-volume BackupVolume.longhorn.io
          - &image-backup BackupBackingImage.longhorn.io
          - &system-backup SystemBackup.longhorn.io

  - name: default-target
    because: Longhorn does not let it be deleted, so {by} would be erased from the backup store
    source: [*uninstall, { <<: *volumes, path: webhook/resources/backuptarget/validator.go }]
    for:
      <<: *target
      name: default
      annotations: { longhorn.io/delete-backup-target-from-longhorn: { present: false } }
      fields: &available { spec.backupTargetURL: '*', status.available: true }
      has: &manager { kind: DaemonSet.apps, name: longhorn-manager }
    block:
      by: { <<: *backups, member: true }
      fix: Uninstall with Longhorn's own uninstall Job, or empty this target's spec.backupTargetURL first.

  - name: unconfirmed
    because: it forbids uninstalling Longhorn, which would erase {by}
    source: *uninstall
    for:
      kind: Setting.longhorn.io
      name: deleting-confirmation-flag
      fields: { value: 'false' }
      has: *manager
    block:
      by: { <<: *volume, member: true }
      fix: Set its value to "true", and run Longhorn's own uninstall Job first.

  - name: uninstall-job
    because: Longhorn is not uninstalled yet, and only its uninstall Job may delete {by}
    source: [*uninstall, { <<: *volumes, path: webhook/resources/node/validator.go }]
    for: *manager
    block:
      by: { kind: *node, annotations: { longhorn.io/delete-node-from-longhorn: { present: false } } }
      hazard: in-use
      fix: Set deleting-confirmation-flag to "true", and run that Job first, as `helm uninstall` does.

  - name: claim-goes-too
    because: Longhorn would delete the PersistentVolume and {by}
    source: *volumes
    for: *volume
    deletes:
      objects: *claim
      hazard: in-use
      fix: Name the claim in the same command, and it goes first.

  - name: cannot-keep-parts
    because: &would-delete Longhorn would delete {by}
    source: *volumes
    for: *volume
    deletes:
      objects:
        - { is: dependent, kind: [Engine.longhorn.io, Replica.longhorn.io, Snapshot.longhorn.io] }
        - { kind: PersistentVolume, name: '{status.kubernetesStatus.pvName}' }
      fix: Keep the Volume too, or back it up first.

  - name: cannot-keep-backups
    because: *would-delete
    source: *targets
    for: *target
    deletes:
      objects: { is: dependent, kind: [*backup-volume, *image-backup] }
      fix: Stop keeping that. What it stands for stays in the backup store.

  - name: volume-data
    because: its replicas and snapshots are erased from the disks, whatever the reclaim policy
    source: *volumes
    for: *volume
    destroys: { data: true }

  - name: image-data
    because: &image-erased its file is erased from every disk
    source: &images { <<: *volumes, path: controller/backing_image_controller.go }
    for: { kind: *image, unless: &fetched { fields: { spec.sourceType: [download, restore] } } }
    destroys: { data: true }

  - name: fetched-image
    because: *image-erased
    source: *images
    for: { <<: *fetched, kind: *image }
    destroys: { data: false }

  - name: snapshot-data
    because: its snapshot is removed from {by}
    source: { <<: *volumes, path: controller/snapshot_controller.go }
    for: { kind: Snapshot.longhorn.io }
    destroys:
      data: true
      by: { <<: *volume, ref: spec.volume, member: false }

  - name: orphan-data
    because: the replica directory that it stands for is erased from the disk
    source: { <<: *volumes, path: controller/orphan_controller.go }
    for: { kind: Orphan.longhorn.io, fields: { spec.orphanType: replica } }
    destroys: { data: true }

  - name: backup-data
    because: it is erased from the backup store of {by}
    source: *remote
    for:
      kind: [*backup, *backup-volume, *image-backup]
      labels: &erased { longhorn.io/delete-custom-resource-only: { present: false } }
      unless: { has: &its-volume { kind: *backup-volume, is: owner } }
    destroys:
      data: true
      by: &its-store
        <<: &store { <<: *target, fields: *available }
        name: ['{spec.backupTargetName}', '{labels[backup-target]}']
      until: marked
      fix: &spare kubectl label {object} longhorn.io/delete-custom-resource-only=true

  # A BackupVolume that goes without that label erases all its backups, and is reported in their place.
  - name: single-backup-data
    because: it is erased from the backup store
    source: { <<: *volumes, path: controller/backup_controller.go }
    for:
      kind: *backup
      labels: *erased
      has: *its-store
      unless: { has: { <<: *its-volume, member: true, labels: *erased } }
    destroys: { data: true, by: *its-volume, until: marked, fix: *spare }

  - name: system-backup-data
    because: it is erased from the backup store of {by}
    source: [*remote, { <<: *volumes, path: controller/system_backup_controller.go }]
    for: { kind: *system-backup, labels: *erased }
    destroys:
      data: true
      by: { <<: *store, name: default }
      until: marked
      fix: *spare

finalizers:
  - name: longhorn.io
    source: [*volumes, *targets]
    clearedBy: Longhorn's manager
    workloadLabels: { app: longhorn-manager }
    cleansUp: its processes and data on the nodes, or its files in the backup store
    leaks: processes go on running on the nodes, and data stays on the disks or in the backup store
