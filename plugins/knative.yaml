# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: knative
description: Knative Serving and Eventing, their operator, and the Kafka extension.

rules:
  - name: operator-leads
    because: the Knative operator deletes it
    source: &operator
      repository: knative/operator
      version: knative-v1.23.0
      path: pkg/reconciler/common/install.go
    for: &installations
      kind:
        - &knative-serving KnativeServing.operator.knative.dev
        - &knative-eventing KnativeEventing.operator.knative.dev
    delegate: { objects: { is: dependent } }

  # The operator goes by its manifest. It deletes nothing while another installation stays.
  - name: cannot-keep
    because: the Knative operator would delete {by}
    source: *operator
    for:
      <<: *installations
      fields: { finalizers: '*.operator.knative.dev' }
      unless: { has: { resource: '{resource}', namespace: '*', member: false } }
    deletes:
      objects: { is: dependent }
      fix: Stop keeping that, and save a copy of it.

  # A hold keeps the Deployments' owner in place, but not the operator from deleting them.
  - name: serving-last
    because: once {object} is marked, the operator deletes the controllers that clear finalizers
    source: &serving-installed { <<: *operator, path: pkg/reconciler/knativeserving/knativeserving.go }
    for: { kind: *knative-serving }
    before:
      first:
        kind:
          - '*.serving.knative.dev'
          - '*.autoscaling.internal.knative.dev'
          - &ingress Ingress.networking.internal.knative.dev
          - ServerlessService.networking.internal.knative.dev
        namespace: '*'
        unless: { fields: { ownerReferences.uid: '{uid}' } }

  - name: eventing-last
    because: once {object} is marked, the operator deletes the controllers that clear finalizers
    source: &eventing-installed { <<: *operator, path: pkg/reconciler/knativeeventing/knativeeventing.go }
    for: { kind: *knative-eventing }
    before:
      first:
        kind:
          - '*.eventing.knative.dev'
          - '*.messaging.knative.dev'
          - '*.sources.knative.dev'
          - '*.flows.knative.dev'
        namespace: '*'
        unless: { fields: { ownerReferences.uid: '{uid}' } }

  - name: cluster-scoped
    because: the operator also deletes its ClusterRoles and webhook configurations, which this plan may not show
    source: [*serving-installed, *eventing-installed]
    for:
      <<: *installations
      unless:
        - &remote { fields: { spec.clusterProfileRef: { present: true } } }
        # They stay for another installation.
        - has: { resource: '{resource}', namespace: '*', member: false, unless: *remote }
    block: { severity: warn }

  - name: remote
    because: the operator uninstalls it from the cluster {spec.clusterProfileRef.name}, which this plan cannot show
    source: { <<: *operator, path: pkg/reconciler/common/multicluster.go }
    for: { <<: [*installations, *remote] }
    block: { hazard: blind-spots }

  - name: ingresses-first
    because: the networking layer clears the finalizers of Knative's Ingresses
    source: &kourier
      repository: knative-extensions/net-kourier
      version: knative-v1.23.0
      path: pkg/reconciler/ingress/ingress.go
    for: &networking
      kind: Deployment.apps
      name: net-*-controller
      labels: { app.kubernetes.io/name: knative-serving }
    before:
      first: &ingresses
        kind: *ingress
        namespace: '*'
        fields: { finalizers: ingresses.networking.internal.knative.dev }

  - name: ingresses-remain
    because: nothing may be left to clear their finalizers
    source: *kourier
    for: *networking
    breaks:
      objects: { <<: *ingresses, member: false }
      fix: Name their Knative Services in the same command, and they go first.

  - name: broker-topic
    because: &topic its Kafka topic is deleted, with the events in it
    source: &kafka
      repository: knative-extensions/eventing-kafka-broker
      version: knative-v1.23.0
      path: control-plane/pkg/reconciler/broker/broker.go
    for:
      kind: Broker.eventing.knative.dev
      annotations:
        eventing.knative.dev/broker.class: [Kafka, KafkaNamespaced]
        kafka.eventing.knative.dev/external.topic: { present: false }
    destroys: { data: true }

  - name: topic
    because: *topic
    source: &kafka-topics
      - { <<: *kafka, path: control-plane/pkg/reconciler/channel/channel.go }
      - { <<: *kafka, path: control-plane/pkg/reconciler/sink/kafka_sink.go }
    for:
      - kind: KafkaChannel.messaging.knative.dev
      # A sink deletes only a topic that it created.
      - kind: KafkaSink.eventing.knative.dev
        fields: { 'status.annotations[eventing.knative.dev/topic.owner]': kafkasink-controller }
    destroys: { data: true }

  - name: offsets
    because: its Kafka consumer group is deleted, with the record of which events it has read
    source: &kafka-group { <<: *kafka, path: control-plane/pkg/reconciler/consumergroup/consumergroup.go }
    for: { kind: KafkaSource.sources.knative.dev }
    destroys: { data: false }

finalizers:
  - name: [knativeservings.operator.knative.dev, knativeeventings.operator.knative.dev]
    source: *operator
    clearedBy: the Knative operator
    workloadLabels: { name: knative-operator }
    cleansUp: all that it installed, except CRDs
    leaks: ClusterRoles, and webhook configurations that nothing serves

  - name: routes.serving.knative.dev
    source: &serving
      repository: knative/serving
      version: knative-v1.23.0
      path: pkg/reconciler/labeler/labeler.go
    clearedBy: the Knative Serving controller
    workloadLabels: &serving-controller
      app.kubernetes.io/name: knative-serving
      app.kubernetes.io/component: controller
    cleansUp: the marks that say which Revisions get traffic
    leaks: its Revisions still count as routed

  - name: domainmappings.serving.knative.dev
    source: { <<: *serving, path: pkg/reconciler/domainmapping/reconciler.go }
    clearedBy: the Knative Serving controller
    workloadLabels: *serving-controller
    cleansUp: the ClusterDomainClaim, where Knative creates those
    leaks: the claim, so that no other namespace can use the domain

  # No workloadLabels: the networking layers share none that Serving's other Deployments lack.
  - name: ingresses.networking.internal.knative.dev
    source: *kourier
    clearedBy: the controller of Knative's networking layer, such as net-kourier-controller

  - name: subscriptions.messaging.knative.dev
    source: &eventing
      repository: knative/eventing
      version: knative-v1.22.2
      path: pkg/reconciler/subscription/subscription.go
    clearedBy: the Knative Eventing controller
    workloadLabels: &eventing-controller { app: eventing-controller }
    cleansUp: its entry among the channel's subscribers
    leaks: the channel may go on delivering to the subscriber

  - name: [apiserversources.sources.knative.dev, pingsources.sources.knative.dev]
    source:
      - { <<: *eventing, path: pkg/reconciler/apiserversource/apiserversource.go }
      - { <<: *eventing, path: pkg/reconciler/pingsource/pingsource.go }
    clearedBy: the Knative Eventing controller
    workloadLabels: *eventing-controller

  - name: sinkbindings.sources.knative.dev
    source: { <<: *eventing, path: pkg/reconciler/sinkbinding/controller.go }
    clearedBy: the Knative Eventing webhook, once this is the first finalizer
    workloadLabels: { app: eventing-webhook }
    cleansUp: the sink's address in the workload that it binds
    leaks: the workload goes on sending to the sink

  - name: brokers.eventing.knative.dev
    source: *kafka
    clearedBy: the controller of the Broker's class, such as kafka-controller
    workloadLabels: &kafka-controller { app: kafka-controller }
    cleansUp: a Kafka Broker's topic, and its finalizer on the Secret that it logs in with
    leaks: the topic, and a finalizer on that Secret which nothing will clear

  - name: kafka.eventing/*
    source: *kafka
    clearedBy: Knative's Kafka controller, once the Broker with this UID is deleted
    workloadLabels: *kafka-controller
    leaks: the Broker can no longer log in, or delete its topic

  - name: [kafkachannels.messaging.knative.dev, kafkasinks.eventing.knative.dev]
    source: *kafka-topics
    clearedBy: Knative's Kafka controller, which has to reach Kafka
    workloadLabels: *kafka-controller
    cleansUp: the topic that it created
    leaks: the topic

  - name:
      - kafkasources.sources.knative.dev
      - kafka.*triggers.eventing.knative.dev
      - consumer*.internal.kafka.eventing.knative.dev
    source: [*kafka-group, { <<: *kafka, path: control-plane/pkg/reconciler/trigger/controller.go }]
    clearedBy: Knative's Kafka controller
    workloadLabels: *kafka-controller
    cleansUp: its consumers, and their group in Kafka
    leaks: the consumer group, and consumers that may go on delivering
