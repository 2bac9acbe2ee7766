# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: cloudnative-pg
description: CloudNativePG's clusters, and the databases, roles and replication that are declared in them.

rules:
  # Under a live Cluster the primary would drop them, even from a volume that is retained, and a Cluster
  # that is down or hibernated would never clear them. An order that the user has annotated stands.
  - name: cluster-first
    because: once its Cluster is gone, the operator releases it and drops nothing
    source: &release
      repository: cloudnative-pg/cloudnative-pg
      version: v1.30.0
      path: internal/controller/finalizers_delete.go
    for:
      <<: &cluster { kind: &cluster-kind Cluster.postgresql.cnpg.io }
      unless: &in-wave { annotations: { argocd.argoproj.io/sync-wave: '*' } }
    before:
      then:
        - kind:
            - &database Database.postgresql.cnpg.io
            - &role DatabaseRole.postgresql.cnpg.io
            - &publication Publication.postgresql.cnpg.io
          backRef: spec.cluster
          unless: &ordered [*in-wave, &dependent { annotations: { config.kubernetes.io/depends-on: '*' } }]
        - kind: &subscription Subscription.postgresql.cnpg.io
          backRef: spec.cluster
          unless: [*in-wave, *dependent, &dropped { fields: { spec.subscriptionReclaimPolicy: delete } }]

  # Any Cluster in the namespace may be the publisher, so each waits for all the subscriptions.
  - name: subscriptions-first
    because: dropping a subscription needs both its Cluster and its publisher
    source: &subscriptions
      <<: *release
      path: internal/management/controller/subscription_controller.go
    for: { <<: *cluster, fields: { status.readyInstances: { present: true } } }
    before:
      first: { <<: *dropped, kind: *subscription }

  - name: stopped-cluster-first
    because: its Cluster has no instance that could drop it
    source: *release
    for: { <<: *cluster, fields: { status.readyInstances: { present: false } }, unless: *in-wave }
    before:
      then: { kind: *subscription, backRef: spec.cluster, unless: *ordered }

  # Later releases stop at a Cluster's deletion timestamp, but none does at a Pooler's.
  - name: dependents-return
    because: the operator may reconcile it until it is gone, even while it is terminating
    source:
      - { <<: *release, version: v1.28.0, path: internal/controller/cluster_controller.go }
      - { <<: *release, path: internal/controller/pooler_controller.go }
    for: { kind: [*cluster-kind, &pooler Pooler.postgresql.cnpg.io] }
    recreates:
      until: gone
      objects: { is: dependent, unless: { kind: '*.postgresql.cnpg.io' } }

  - name: database-data
    because: its database, {spec.name}, is dropped from {by}
    source: &databases
      <<: *release
      path: internal/management/controller/database_controller.go
    for: { kind: *database, fields: { spec.databaseReclaimPolicy: delete } }
    destroys:
      <<: &while-primary-runs
        by: { <<: *cluster, ref: spec.cluster, unless: { fields: { spec.replica.enabled: true } } }
        until: gone
      data: true
      fix: Set its spec.databaseReclaimPolicy to retain first.

  - name: role-dropped
    because: its role, {spec.name}, is dropped from {by}
    source: { <<: *release, path: internal/management/controller/databaserole_controller.go }
    for: { kind: *role, fields: { spec.databaseRoleReclaimPolicy: delete } }
    destroys:
      <<: *while-primary-runs
      data: false
      fix: Set its spec.databaseRoleReclaimPolicy to retain first.

  - name: publication-dropped
    because: its publication, {spec.name}, is dropped from {by}
    source: { <<: *release, path: internal/management/controller/publication_controller.go }
    for: { kind: *publication, fields: { spec.publicationReclaimPolicy: delete } }
    destroys:
      <<: *while-primary-runs
      data: false
      fix: Set its spec.publicationReclaimPolicy to retain first.

  - name: subscription-dropped
    because: its subscription is dropped from {by}
    source: *subscriptions
    for: { <<: *dropped, kind: *subscription }
    destroys:
      <<: *while-primary-runs
      data: false
      fix: Set its spec.subscriptionReclaimPolicy to retain first.

  - name: no-primary
    because: only the primary of {by} can clear its finalizer, and no instance is ready
    source: [*databases, *subscriptions]
    for: { kind: [*database, *role, *publication, *subscription], fields: { finalizers: cnpg.io/delete* } }
    block:
      by:
        <<: *cluster
        ref: spec.cluster
        member: false
        fields: { status.readyInstances: { present: false } }
      severity: warn
      hangs: true
      fix: Bring the Cluster up, or name it in the same command.

  - name: others-stay
    because: it names {object}, which does not delete it
    source:
      - *release
      - { <<: *release, path: docs/src/connection_pooling.md }
      - { <<: *release, path: internal/controller/scheduledbackup_controller.go }
    for: *cluster
    leaves:
      objects:
        kind:
          - *database
          - *role
          - *publication
          - *subscription
          - *pooler
          - Backup.postgresql.cnpg.io
          - ScheduledBackup.postgresql.cnpg.io
        backRef: spec.cluster

finalizers:
  - name: [cnpg.io/deleteDatabase, cnpg.io/deleteRole, cnpg.io/deletePublication, cnpg.io/deleteSubscription]
    source: [{ <<: *release, path: pkg/utils/finalizers.go }, *release, *databases]
    clearedBy: the primary instance of its Cluster, or the CloudNativePG operator when the Cluster goes
    workloadLabels: &operator { app.kubernetes.io/name: cloudnative-pg }
    cleansUp: what it declares in PostgreSQL, if its reclaim policy is delete
    leaks: what it declares stays in PostgreSQL
  - name: cnpg.io/cleanupPlugin
    source: { <<: *release, path: internal/controller/plugin_controller.go }
    clearedBy: the CloudNativePG operator
    workloadLabels: *operator
    cleansUp: the operator's connection to the plugin
    leaks: the operator goes on calling the plugin until it restarts
