# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: strimzi
description: Strimzi's Kafka clusters, node pools and topics.

rules:
  # The Topic Operator is a dependent of the Kafka, and the brokers are dependents of the node pools.
  - name: topics-first
    because: finalizing a topic or a rebalance needs a running Kafka cluster
    source:
      - &topic-operator
        repository: strimzi/strimzi-kafka-operator
        version: 1.2.0
        path: topic-operator/src/main/java/io/strimzi/operator/topic/BatchingTopicController.java
      - &rebalancing
        <<: *topic-operator
        path: cluster-operator/src/main/java/io/strimzi/operator/cluster/operator/assembly/KafkaAutoRebalancingReconciler.java
    for: &kafka { kind: &kafka-kind Kafka.kafka.strimzi.io }
    before:
      first:
        - &topics
          kind: &topic KafkaTopic.kafka.strimzi.io
          labels: &of-kafka { strimzi.io/cluster: '{name}' }
          fields: { finalizers: &topic-finalizer strimzi.io/topic-operator }
        - kind: KafkaRebalance.kafka.strimzi.io
          labels: *of-kafka
          fields: { finalizers: &rebalance-finalizer strimzi.io/auto-rebalancing }

  - name: topics-before-brokers
    because: finalizing a topic needs the brokers
    source: *topic-operator
    for: &pool { kind: &pool-kind KafkaNodePool.kafka.strimzi.io }
    before:
      first: { <<: *topics, labels: &same-kafka { strimzi.io/cluster: '{labels[strimzi.io/cluster]}' } }

  - name: dependents-return
    because: Strimzi reconciles a resource until it is gone, even while it is terminating
    source:
      - <<: *topic-operator
        path: cluster-operator/src/main/java/io/strimzi/operator/cluster/operator/assembly/AbstractOperator.java
      - <<: *topic-operator
        path: user-operator/src/main/java/io/strimzi/operator/user/UserController.java
    for:
      kind:
        - *kafka-kind
        - *pool-kind
        - KafkaConnect.kafka.strimzi.io
        - KafkaMirrorMaker2.kafka.strimzi.io
        - KafkaBridge.kafka.strimzi.io
        - &user KafkaUser.kafka.strimzi.io
    recreates:
      until: gone
      objects: { is: dependent, unless: { kind: '*.kafka.strimzi.io' } }

  - name: topics-remain
    because: no Topic Operator would be left to clear their finalizers
    source: *topic-operator
    for: *kafka
    breaks:
      objects: { <<: *topics, member: false }
      fix: Name the topics in the same command, and they go first.

  - name: partitions-remain
    because: its nodes leave {by}, and nothing moves their partitions first
    source:
      <<: *topic-operator
      path: documentation/modules/configuring/proc-managing-storage-node-pools.adoc
    for: { <<: *pool, fields: { spec.roles: broker } }
    block:
      by: { <<: &its-kafka { <<: *kafka, name: '{labels[strimzi.io/cluster]}' }, member: false }
      hazard: data-loss
      fix: If it still has any, move them with a KafkaRebalance in the mode remove-brokers.

  - name: quorum-remains
    because: it loses controllers of its quorum
    source:
      &quorum { <<: *topic-operator, path: documentation/modules/configuring/con-config-node-pool-roles.adoc }
    for: { <<: *pool, fields: { spec.roles: controller } }
    breaks: { objects: *its-kafka }

  - name: metadata-log
    because: its ephemeral storage has the cluster's metadata, without which the topics on {by} are lost
    source: *quorum
    for:
      - { <<: *pool, fields: { spec.roles: controller, spec.storage.type: ephemeral } }
      - <<: *pool
        fields: { spec.roles: controller, spec.storage.volumes.type: ephemeral }
        unless: { fields: { spec.storage.volumes.type: persistent-claim } }
    destroys:
      data: true
      by: { kind: PersistentVolumeClaim, labels: *same-kafka, member: false }

  - name: topic-data
    because: its topic and all the messages in it are deleted from Kafka
    source: *topic-operator
    for: &managed-topic { kind: *topic, unless: { annotations: { strimzi.io/managed: 'false' } } }
    destroys:
      data: true
      fix: kubectl annotate {object} strimzi.io/managed=false --overwrite

  - name: pools-stay
    because: '{object} does not own it, so it stays with its Pods and claims'
    source:
      <<: *topic-operator
      path: cluster-operator/src/main/java/io/strimzi/operator/cluster/model/nodepools/NodePoolUtils.java
    for: *kafka
    leaves:
      objects: { kind: *pool-kind, labels: *of-kafka }

  - name: users-stay
    because: it names {object}, which does not delete it
    source:
      <<: *topic-operator
      path: cluster-operator/src/main/java/io/strimzi/operator/cluster/operator/assembly/KafkaAssemblyOperator.java
    for: *kafka
    leaves:
      objects: { kind: [*topic, *user], labels: *of-kafka }

  - name: claims-stay
    because: left behind by {object}, with its data, as deleteClaim is not set
    source: &claim-source
      <<: *topic-operator
      path: cluster-operator/src/main/java/io/strimzi/operator/cluster/model/PersistentVolumeClaimUtils.java
    for:
      <<: *pool
      unless: &topics-go { has: { <<: *managed-topic, labels: *same-kafka, member: true } }
    leaves:
      objects: &claims
        kind: PersistentVolumeClaim
        labels: { <<: *same-kafka, strimzi.io/pool-name: '{name}' }

  - name: emptied-claims-stay
    because: left behind by {object}, but without the messages of the topics that go
    source: [*claim-source, *topic-operator]
    for: { <<: [*pool, *topics-go] }
    leaves: { objects: *claims }

  # The operator goes by this annotation, so detaching the claim does not keep it.
  - name: cannot-keep-claims
    because: Strimzi would delete {by}
    source: &claim-removal
      <<: *topic-operator
      path: cluster-operator/src/main/java/io/strimzi/operator/cluster/operator/assembly/PvcReconciler.java
    for: { <<: *pool, has: { <<: *its-kafka, member: false } }
    deletes:
      objects: &deleted-claims { <<: *claims, annotations: { strimzi.io/delete-claim: 'true' } }
      fix: Set deleteClaim to false in the pool's storage first, and wait until the claim is annotated so.

  - name: kafka-before-pool
    because: while its Kafka exists, Strimzi deletes the claims of a pool that has gone, kept or not
    source: *claim-removal
    for: { <<: *pool, has: { <<: *deleted-claims, member: false } }
    before: { first: *its-kafka }

  - name: labels-copied
    because: the operator copies its labels to its Pods, which restarts them, and to claims that may stay
    source:
      {
        <<: *topic-operator,
        path: operator-common/src/main/java/io/strimzi/operator/common/model/Labels.java,
      }
    for:
      kind:
        - *kafka-kind
        - KafkaNodePool.kafka.strimzi.io
        - KafkaConnect.kafka.strimzi.io
        - KafkaMirrorMaker2.kafka.strimzi.io
        - KafkaBridge.kafka.strimzi.io
    undisturbed: { labelsOnly: true }

finalizers:
  - name: *topic-finalizer
    source:
      - *topic-operator
      - {
          <<: *topic-operator,
          path: topic-operator/src/main/java/io/strimzi/operator/topic/KubernetesHandler.java,
        }
    clearedBy: the Topic Operator, if the brokers are up and delete.topic.enable is not false
    workloadLabels: { app.kubernetes.io/name: entity-operator }
    cleansUp: the topic in Kafka
    leaks: the topic and its messages stay in Kafka
  - name: *rebalance-finalizer
    source: *rebalancing
    clearedBy: the Cluster Operator, once the rebalance has ended and only while its Kafka exists
    workloadLabels: { strimzi.io/kind: cluster-operator }
    leaks: the operator loses track of a rebalance that is under way
