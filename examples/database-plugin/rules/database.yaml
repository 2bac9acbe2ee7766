apiVersion: safe-delete.dev/v1
kind: RulePack
name: database
rules:
  - name: backups
    because: it is a backup of {object}
    for: &database { kind: Database.db.example.com }
    member:
      objects: &backups
        kind: Backup.db.example.com
        fields: { spec.database: '{name}' }

  - name: password
    because: it holds the password of {object}
    for: *database
    member:
      objects: &password { kind: Secret, name: '{name}-password' }

  - name: password-last
    because: a backup's finalizer logs in with it
    for: *database
    before: { first: *backups, then: *password }

  - name: legal-hold
    because: it is under a legal hold
    for: { kind: Backup.db.example.com, labels: { db.example.com/legal-hold: 'true' } }
    keep: true

  - name: replicas
    because: it is the primary of {by}
    for: *database
    block:
      by: { kind: Database.db.example.com, backRef: spec.primary, member: false }
      fix: kubectl safe-delete {by}

finalizers:
  - name: db.example.com/archive
    clearedBy: the database operator
    workloadLabels: { app: db-operator }
    cleansUp: the backup's files in object storage
    leaks: the files stay, and are billed
