# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: config-connector
description: Config Connector's Google Cloud resources, their CRDs, and its operator.

rules:
  - name: definition-first
    because: Config Connector leaves a cloud resource in place only if its CRD is terminating already
    source: &defender
      repository: GoogleCloudPlatform/k8s-config-connector
      version: v1.155.1
      path: pkg/controller/deletiondefender/controller.go
    for: &definitions
      kind: &crd CustomResourceDefinition.apiextensions.k8s.io
      labels: { cnrm.cloud.google.com/managed-by-kcc: 'true' }
    delegate: { objects: { resource: '{name}' } }

  - name: cloud-resource
    because: its resource in Google Cloud is deleted
    source: &controller { <<: *defender, path: pkg/controller/tf/controller.go }
    for:
      kind: &resources '*.*.cnrm.cloud.google.com'
      fields: { finalizers: &finalizer cnrm.cloud.google.com/finalizer }
      unless:
        - &abandoned
          annotations: { cnrm.cloud.google.com/deletion-policy: abandon }
        - &uninstalled
          fields: { finalizers: &defends cnrm.cloud.google.com/deletion-defender }
          # A CRD that goes with anything else may be deleted by a tool that takes the instances first.
          has:
            - { kind: *crd, name: '{resource}', root: true }
            - kind: *crd
              name: '{resource}'
              member: true
              has: { kind: &operator-kind ConfigConnector.core.cnrm.cloud.google.com, member: true }
        # Any kind that is not listed here may hold data.
        - kind: &without-data
            - Compute*Address.compute.cnrm.cloud.google.com
            - Compute*HealthCheck.compute.cnrm.cloud.google.com
            - ComputeBackendService.compute.cnrm.cloud.google.com
            - ComputeFirewall*.compute.cnrm.cloud.google.com
            - ComputeForwardingRule.compute.cnrm.cloud.google.com
            - ComputeInstance*.compute.cnrm.cloud.google.com
            - ComputeNetwork*.compute.cnrm.cloud.google.com
            - ComputeRoute*.compute.cnrm.cloud.google.com
            - ComputeSubnetwork.compute.cnrm.cloud.google.com
            - ComputeTarget*.compute.cnrm.cloud.google.com
            - ComputeURLMap.compute.cnrm.cloud.google.com
            - ContainerNodePool.container.cnrm.cloud.google.com
            - '*.iam.cnrm.cloud.google.com'
    destroys:
      data: true
      fix: &abandon kubectl annotate --overwrite {object} cnrm.cloud.google.com/deletion-policy=abandon

  - name: cloud-infrastructure
    because: its resource in Google Cloud is deleted
    source: *controller
    for:
      &destroyed {
        kind: *without-data,
        fields: { finalizers: *finalizer },
        unless: [*abandoned, *uninstalled],
      }
    destroys: { data: false, fix: *abandon }

  # An abandoned parent does not wait: once it has gone, its children's cloud resources are left too.
  - name: children-first
    because: a child's finalizer waits for its parent to be ready, which a terminating one is not
    source: [*controller, { <<: *defender, path: pkg/controller/lifecyclehandler/handler.go }]
    for:
      <<: *destroyed
      kind:
        - BigtableInstance.bigtable.cnrm.cloud.google.com
        - CertificateManagerCertificateMap.certificatemanager.cnrm.cloud.google.com
        - ComputeRouter.compute.cnrm.cloud.google.com
        - ContainerCluster.container.cnrm.cloud.google.com
        - IAMServiceAccount.iam.cnrm.cloud.google.com
        - SecretManagerSecret.secretmanager.cnrm.cloud.google.com
        - SpannerInstance.spanner.cnrm.cloud.google.com
        - SQLInstance.sql.cnrm.cloud.google.com
        - StorageBucket.storage.cnrm.cloud.google.com
    before:
      first:
        kind: *resources
        namespace: '*'
        fields: { group: '{group}' }
        unless: { fields: { kind: '{kind}' } }
        backRef:
          - spec.bucketRef
          - spec.clusterRef
          - spec.instanceRef
          - spec.mapRef
          - spec.routerRef
          - spec.secretRef
          - spec.serviceAccountRef

  - name: paused
    because: '{by} pauses its finalizer'
    source: [*controller, { <<: *defender, path: pkg/controller/resourceactuation/resourceactuation.go }]
    for: { kind: *resources, fields: { finalizers: *finalizer }, unless: *uninstalled }
    block:
      severity: warn
      hangs: true
      by:
        - kind: *operator-kind
          fields: { spec.mode: cluster, spec.actuationMode: Paused }
        # A context has the operator's finalizer only in namespaced mode, where its own setting wins.
        - kind: &context-kind ConfigConnectorContext.core.cnrm.cloud.google.com
          fields:
            finalizers: &operator configconnector.cnrm.cloud.google.com/finalizer
            spec.actuationMode: Paused
        - kind: *context-kind
          fields: { finalizers: *operator, spec.actuationMode: { present: false } }
          has: { kind: *operator-kind, fields: { spec.actuationMode: Paused } }
      fix: kubectl patch {by} --type=merge -p '{{"spec":{{"actuationMode":"Reconciling"}}}}'

  # The operator goes by the label, so it also deletes the CRDs that were installed by hand.
  - name: uninstall
    because: the finalizer of {object} deletes it
    source: &uninstall
      <<: *defender
      path: operator/pkg/controllers/configconnector/configconnector_controller.go
    for: &installation { kind: *operator-kind, fields: { finalizers: *operator } }
    member:
      managed: true
      despiteOwners: true
      objects:
        - &system-definitions
          kind: *crd
          labels: { cnrm.cloud.google.com/system: { present: true } }
          unless:
            name:
              - servicemappings.core.cnrm.cloud.google.com
              - gameservicesrealms.gameservices.cnrm.cloud.google.com
        - &validating
          kind: ValidatingWebhookConfiguration.admissionregistration.k8s.io
          name: [validating-webhook.cnrm.cloud.google.com, abandon-on-uninstall.cnrm.cloud.google.com]
        - &mutating
          kind: MutatingWebhookConfiguration.admissionregistration.k8s.io
          name: mutating-webhook.cnrm.cloud.google.com

  - name: kept-definition
    because: its finalizer would delete {by}
    source: *uninstall
    for: *installation
    deletes:
      objects: *system-definitions
      fix: kubectl label {by} cnrm.cloud.google.com/system-

  - name: kept-webhooks
    because: its finalizer would delete {by}
    source: *uninstall
    for: *installation
    deletes: { objects: [*validating, *mutating], fix: Stop keeping that. }

  - name: operator-leads
    because: Config Connector's operator deletes it
    source: *uninstall
    for: *installation
    delegate:
      objects:
        - *system-definitions
        - &managers
          kind: [StatefulSet.apps, Pod]
          labels: &manager-labels { cnrm.cloud.google.com/component: cnrm-controller-manager }

  - name: managers-first
    because: the operator deletes no CRD while a Pod that could delete cloud resources runs
    source: *uninstall
    for: *installation
    before: { first: *managers, then: *system-definitions }

  # A hold would keep its Pods until their turn, which comes after the finalizer that is waiting for them.
  - name: manager-without-hold
    because: the operator deletes the StatefulSet, and waits for the garbage collector to take its Pods
    source: *uninstall
    for:
      kind: StatefulSet.apps
      labels: *manager-labels
      has: { <<: *installation, member: true }
    recreates: { until: gone, objects: { kind: Pod, is: dependent } }

  - name: context-in-use
    because: its finalizer waits for {by} to go
    source: &context
      <<: *defender
      path: operator/pkg/controllers/configconnectorcontext/configconnectorcontext_controller.go
    for: &contexts { kind: *context-kind, fields: { finalizers: *operator } }
    breaks:
      hangs: true
      objects:
        kind: *resources
        member: false
        unless: { kind: ['*.core.cnrm.cloud.google.com', '*.customize.core.cnrm.cloud.google.com'] }
      fix: kubectl describe {by}

  - name: manager-namespace
    because: its finalizer deletes {by}, with all that is in it
    source: *context
    for: *contexts
    destroys:
      data: true
      by: &manager-namespace
        kind: Namespace
        name: '{spec.managerNamespace}'
        labels: { cnrm.cloud.google.com/managed-by-kcc: 'true' }
        member: false
      fix: kubectl label {by} cnrm.cloud.google.com/managed-by-kcc-

  - name: kept-manager-namespace
    because: its finalizer would delete {by}
    source: *context
    for: *contexts
    deletes:
      objects: *manager-namespace
      fix: kubectl label namespace {spec.managerNamespace} cnrm.cloud.google.com/managed-by-kcc-

  - name: webhooks
    because: Config Connector registered it at run time, and only its operator removes it
    source: [{ <<: *defender, path: pkg/webhook/register.go }, *uninstall]
    for: { kind: Service, namespace: cnrm-system, name: [cnrm-validating-webhook, abandon-on-uninstall] }
    leaves: { objects: [*validating, *mutating] }

finalizers:
  - name: *finalizer
    source: *controller
    clearedBy: Config Connector's controller manager
    workloadLabels: *manager-labels
    cleansUp: the resource in Google Cloud, unless it is abandoned
    leaks: the resource in Google Cloud, which may still be billed
  - name: *defends
    source: *defender
    clearedBy: Config Connector's deletion defender
    workloadLabels: { cnrm.cloud.google.com/component: cnrm-deletiondefender }
    leaks: the resource in Google Cloud is deleted even if its CRD is terminating
  - name: *operator
    source: [*uninstall, *context]
    clearedBy: Config Connector's operator
    workloadLabels: { cnrm.cloud.google.com/component: configconnector-operator }
    cleansUp: the controller managers and, for a ConfigConnector, the CRDs and webhooks
    leaks: webhooks stay registered, and a controller manager may go on running
