# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: zalando-postgres
description: The clusters of Zalando's Postgres operator.

# By default the operator sets no owner reference and no finalizer, and cleans up once a cluster has gone. What it
# deletes depends on its configuration. Where that is not to be seen, everything is left to the operator.
# A selector with only `unless: [A, B]` fits what is neither.
rules:
  - name: parts
    because: the operator deletes it with {object}
    source: &deletion
      - &cluster { repository: zalando/postgres-operator, version: v2.0.1, path: pkg/cluster/cluster.go }
      - { <<: *cluster, path: pkg/cluster/resources.go }
      - { <<: *cluster, path: pkg/controller/postgresql.go }
      - { <<: *cluster, path: pkg/util/config/config.go }
    for: &cleaned-up
      <<: &postgresql { kind: '*.acid.zalan.do', resource: postgresqls.acid.zalan.do }
      has: &configurations
        - &crd { kind: OperatorConfiguration.acid.zalan.do, namespace: '*' }
        - &map
          kind: ConfigMap
          namespace: '*'
          name: '*postgres-operator*'
          fields: { data.cluster_name_label: '*' }
      unless: &unsure
        unless:
          unless:
            - annotations: { acid.zalan.do/controller: '*' }
            # With these set, the operator ignores the deletion of a cluster that lacks the annotations.
            - has:
                - { <<: *crd, fields: { 'configuration.kubernetes[delete_annotation_*_key]': '*' } }
                - { <<: *map, fields: { 'data[delete_annotation_*_key]': '*' } }
    member:
      managed: true
      objects: &parts
        - {
            kind: StatefulSet.apps,
            name: '{name}',
            labels: &own { application: spilo, cluster-name: '{name}' },
          }
        - kind: [Service, Endpoints, ConfigMap]
          name: ['{name}-config', '{name}-leader', '{name}-sync', '{name}-failover']
          labels: *own
        - { kind: [Service, Endpoints], name: ['{name}', '{name}-repl'], labels: *own }
        - kind: PodDisruptionBudget.policy
          name: ['postgres-{name}-pdb', 'postgres-{name}-critical-op-pdb']
          labels: *own
        - kind: [Deployment.apps, Service]
          name: ['{name}-pooler', '{name}-pooler-repl']
          labels: { application: db-connection-pooler, cluster-name: '{name}' }
        - { kind: CronJob.batch, name: 'logical-backup-{name}', labels: { cluster-name: '{name}' } }

  - name: claims
    because: the operator deletes it with {object}
    source: &volumes [*cluster, { <<: *cluster, path: pkg/cluster/volumes.go }]
    for: &erasing
      <<: *cleaned-up
      unless:
        - *unsure
        - &keeps-claims
          has:
            - <<: *crd
              fields: &crd-keeps { configuration.kubernetes.enable_persistent_volume_claim_deletion: false }
            - { <<: *map, fields: &map-keeps { data.enable_persistent_volume_claim_deletion: 'false' } }
    member:
      managed: true
      objects: &claims { kind: PersistentVolumeClaim, labels: *own }

  - name: credentials
    because: the operator deletes it with {object}
    source: *deletion
    for: &forgetting
      <<: *cleaned-up
      unless:
        - *unsure
        - has:
            - { <<: *crd, fields: { configuration.kubernetes.enable_secrets_deletion: false } }
            - { <<: *map, fields: { data.enable_secrets_deletion: 'false' } }
    member:
      managed: true
      objects: &credentials
        kind: Secret
        name: '*.{name}.credentials*'
        labels: { application: [spilo, db-connection-pooler], cluster-name: '{name}' }

  # A hold would keep the cluster from going, and the operator would go on repairing it.
  - name: cluster-first
    because: the operator makes it again until the cluster has gone
    source: { <<: *cluster, path: pkg/cluster/sync.go }
    for: *postgresql
    recreates:
      objects: [is: below, labels: *own]
      until: gone

  - name: cannot-keep
    because: &would-delete the operator would delete {by}
    source: *deletion
    for: *cleaned-up
    deletes: { objects: *parts }

  - name: cannot-keep-claims
    because: *would-delete
    source: *volumes
    for: *erasing
    deletes:
      objects: *claims
      fix: Use --keep-data, or set enable_persistent_volume_claim_deletion to false in the operator's configuration.

  - name: cannot-keep-credentials
    because: *would-delete
    source: *deletion
    for: *forgetting
    deletes:
      objects: *credentials
      fix: Set enable_secrets_deletion to false in the operator's configuration.

  # A claim that is a member has a hazard of its own.
  - name: claims-unsure
    because: the operator deletes {by} and the database on it, unless it is configured otherwise
    source: *volumes
    for:
      <<: *postgresql
      unless:
        <<: *keeps-claims
        unless:
          has:
            - { <<: *crd, unless: { fields: *crd-keeps } }
            - { <<: *map, unless: { fields: *map-keeps } }
    destroys:
      data: true
      by:
        - &at-risk
          <<: *claims
          member: false
          fields: { spec.volumeName: '*' }
          unless:
            has:
              kind: PersistentVolume
              ref: spec.volumeName
              fields: { spec.persistentVolumeReclaimPolicy: Retain }
        # The labels can be configured.
        - <<: *at-risk
          name: pgdata-{name}-*
          labels: { '*': '{name}', cluster-name: { present: false } }
      fix: To spare the data, set the reclaim policy of its volumes to Retain first.

finalizers:
  - name: postgres-operator.acid.zalan.do
    source: *cluster
    clearedBy: Zalando's Postgres operator
    workloadLabels: { app.kubernetes.io/name: postgres-operator }
    cleansUp: the cluster's StatefulSet, Services, Secrets and claims
    leaks: Postgres runs on, with nothing to manage it
