# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: kubernetes
description: What the built-in kinds and controllers need.

rules:
  - name: pod-before-claim
    source: &upstream
      repository: kubernetes/kubernetes
      version: 003e86297d18
      path: pkg/controller/volume/pvcprotection/pvc_protection_controller.go
    because: a claim stays while a Pod mounts it
    for: { kind: PersistentVolumeClaim }
    before:
      step: gone
      first:
        - kind: Pod
          fields: { spec.volumes.persistentVolumeClaim.claimName: '{name}' }
        # The claim of a generic ephemeral volume is owned by its Pod, which does not name it.
        - { kind: Pod, is: owner, fields: { spec.volumes.ephemeral: { present: true } } }

  - name: claim-before-volume
    source: { <<: *upstream, path: pkg/controller/volume/pvprotection/pv_protection_controller.go }
    because: a volume stays while it is bound
    for: { kind: PersistentVolume }
    before:
      first: { kind: PersistentVolumeClaim, ref: spec.claimRef }

  - name: clone-before-source
    source: &clone-controller
      repository: kubernetes-csi/external-provisioner
      version: v6.3.0
      path: pkg/controller/clone_controller.go
    because: a claim stays while a clone of it is pending
    for:
      kind: PersistentVolumeClaim
      fields: { finalizers: provisioner.storage.kubernetes.io/cloning-protection }
    before:
      first:
        kind: PersistentVolumeClaim
        fields:
          spec.dataSource.kind: PersistentVolumeClaim
          spec.dataSource.name: '{name}'
          status.phase: Pending

  # A cloud's controller adds its finalizer before it makes a load balancer, so few Services have to be read.
  # The three rules differ only in the address that they give.
  - name: load-balancer-ip
    source: &balancer-controllers
      - { repository: kubernetes/cloud-provider, version: v0.34.3, path: controllers/service/controller.go }
      - { repository: kubernetes/ingress-gce, version: 03e91e3fce94, path: pkg/utils/common/finalizer.go }
      - { repository: metallb/metallb, version: 009c6a6fca35, path: controller/service.go }
      - &aws-finalizers
        repository: kubernetes-sigs/aws-load-balancer-controller
        version: 1dbb7bdee8ec
        path: pkg/shared_constants/finalizers.go
    because: its load balancer is deleted, and the address {status.loadBalancer.ingress.ip} stops answering
    for:
      - &cloud-balancer
        kind: [Service, Ingress.networking.k8s.io]
        fields:
          finalizers:
            - service.kubernetes.io/load-balancer-cleanup
            - service.k8s.aws/resources
            - ingress.k8s.aws/resources
            - gke.networking.io/l4-ilb-v*
            - gke.networking.io/l4-netlb-v*
            - networking.gke.io/ingress-finalizer*
        unless: &no-ip { fields: { status.loadBalancer.ingress.ip: { present: false } } }
      - kind: Service
        annotations: { metallb.*/ip-allocated-from-pool: { present: true } }
        unless: *no-ip
      - &root-balancer { kind: Service, root: true, fields: { spec.type: LoadBalancer }, unless: *no-ip }
    destroys: { data: false }

  - name: load-balancer-hostname
    source: *balancer-controllers
    because: its load balancer is deleted, and {status.loadBalancer.ingress.hostname} stops answering
    for:
      - <<: *cloud-balancer
        unless: &not-only-hostname
          - &has-ip { fields: { status.loadBalancer.ingress.ip: { present: true } } }
          - fields: { status.loadBalancer.ingress.hostname: { present: false } }
      - { <<: *root-balancer, unless: *not-only-hostname }
    destroys: { data: false }

  - name: load-balancer
    source: *balancer-controllers
    because: its load balancer, which shows no address, is deleted
    for:
      - <<: *cloud-balancer
        unless: &has-address
          - *has-ip
          - fields: { status.loadBalancer.ingress.hostname: { present: true } }
      - { <<: *root-balancer, unless: *has-address }
    destroys: { data: false }

  - name: shared-load-balancer
    source: *aws-finalizers
    because: the load balancer of its group is deleted with the group's last Ingress
    for:
      kind: Ingress.networking.k8s.io
      fields: { finalizers: group.ingress.k8s.aws/* }
      unless:
        has:
          kind: Ingress.networking.k8s.io
          namespace: '*'
          member: false
          annotations:
            alb.ingress.kubernetes.io/group.name: '{annotations[alb.ingress.kubernetes.io/group.name]}'
    destroys: { data: false }

  # The DaemonSet controller stops at the deletion timestamp. This one writes its revision first.
  - name: revisions
    source:
      {
        repository: kubernetes/kubernetes,
        version: 0004b149a571,
        path: pkg/controller/statefulset/stateful_set_control.go,
      }
    because: a StatefulSet writes its revision again even while it is terminating
    for: { kind: StatefulSet.apps }
    recreates:
      until: gone
      objects: { kind: ControllerRevision.apps, is: dependent }

  # They go with the Service even if it has no selector, and whoever else owns them.
  - name: endpoints
    source: &endpoints-controller { <<: *upstream, path: pkg/controller/endpoint/endpoints_controller.go }
    because: it has the name of {object}
    for: &service { kind: Service, gone: false }
    member:
      managed: true
      despiteOwners: true
      objects: &endpoints { kind: Endpoints, name: '{name}' }

  - name: cannot-keep-endpoints
    source: *endpoints-controller
    because: Kubernetes would delete {by}
    for: *service
    deletes:
      objects:
        <<: *endpoints
        has:
          &without-selector { kind: Service, name: '{name}', fields: { spec.selector: { present: false } } }
      fix: Keep the Service too, or stop keeping its Endpoints.

  # Those of a Service with a selector hold nothing of their own, and may first appear during a run.
  - name: generated-endpoints-go
    source: *endpoints-controller
    because: Kubernetes deletes {by} with it, although this plan does not
    for: *service
    block:
      severity: warn
      by: { <<: *endpoints, member: false, unless: { has: *without-selector } }

  - name: endpoints-return
    source: *endpoints-controller
    because: a Service's endpoints are written until it is gone
    for: { kind: Service }
    recreates:
      until: gone
      objects: *endpoints

  # What uses what. A finished Pod or Job needs nothing more, nor does a revision that is scaled down.
  - name: pod-uses
    source: &core-types { <<: *upstream, path: staging/src/k8s.io/api/core/v1/types.go }
    because: &no-start Pods cannot start without it
    for: { kind: Pod, unless: { fields: { status.phase: [Succeeded, Failed] } } }
    uses:
      under: spec
      references: &pod-spec
        - kind: ConfigMap
          at:
            - volumes.configMap
            - volumes.projected.sources.configMap
            - containers.envFrom.configMapRef
            - containers.env.valueFrom.configMapKeyRef
            - initContainers.envFrom.configMapRef
            - initContainers.env.valueFrom.configMapKeyRef
            - ephemeralContainers.envFrom.configMapRef
            - ephemeralContainers.env.valueFrom.configMapKeyRef
        - kind: Secret
          at:
            - volumes.projected.sources.secret
            - containers.envFrom.secretRef
            - containers.env.valueFrom.secretKeyRef
            - initContainers.envFrom.secretRef
            - initContainers.env.valueFrom.secretKeyRef
            - ephemeralContainers.envFrom.secretRef
            - ephemeralContainers.env.valueFrom.secretKeyRef
            - volumes.csi.nodePublishSecretRef
            # cephfs, cinder, flexVolume, iscsi, rbd, scaleIO and storageos
            - volumes[*].secretRef
        - { kind: Secret, at: [volumes.secret, volumes.azureFile], name: secretName }
        - { kind: Secret, at: imagePullSecrets, effect: private images cannot be pulled }
        - kind: PersistentVolumeClaim
          at: volumes.persistentVolumeClaim.claimName
          effect: it stays terminating while a Pod mounts it, and no new Pod can
        - kind: ServiceAccount
          at: serviceAccountName
          effect: tokens stop working, and new Pods are rejected
        - { kind: PriorityClass.scheduling.k8s.io, at: priorityClassName, effect: new Pods are rejected }
        - { kind: RuntimeClass.node.k8s.io, at: runtimeClassName, effect: new Pods are rejected }
        - { kind: Node, at: nodeName, effect: the Pods on it are deleted without an eviction }
        - { kind: CSIDriver.storage.k8s.io, at: volumes.csi.driver }
        - { kind: Endpoints, at: volumes.glusterfs.endpoints }
        - { kind: ClusterTrustBundle.certificates.k8s.io, at: volumes.projected.sources.clusterTrustBundle }
        - { kind: ResourceClaim.resource.k8s.io, at: resourceClaims.resourceClaimName }
        - { kind: ResourceClaimTemplate.resource.k8s.io, at: resourceClaims.resourceClaimTemplateName }
        - {
            kind: StorageClass.storage.k8s.io,
            at: volumes.ephemeral.volumeClaimTemplate.spec.storageClassName,
          }
        - kind: VolumeAttributesClass.storage.k8s.io
          at: volumes.ephemeral.volumeClaimTemplate.spec.volumeAttributesClassName
        - kind: &usual-sources [PersistentVolumeClaim, VolumeSnapshot.snapshot.storage.k8s.io]
          at:
            - volumes.ephemeral.volumeClaimTemplate.spec.dataSource
            - volumes.ephemeral.volumeClaimTemplate.spec.dataSourceRef

  - name: finished-pod-uses
    source: *upstream
    because: it stays terminating until that Pod is deleted, although the Pod has finished
    for: { kind: Pod, fields: { status.phase: [Succeeded, Failed], spec.nodeName: { present: true } } }
    uses:
      references: [{ kind: PersistentVolumeClaim, at: spec.volumes.persistentVolumeClaim.claimName }]

  - name: workload-uses
    source: *core-types
    because: *no-start
    for:
      - kind: [Deployment.apps, StatefulSet.apps, DaemonSet.apps, DeploymentConfig.apps.openshift.io]
      - kind: [ReplicaSet.apps, ReplicationController]
        unless: { fields: { spec.replicas: 0, ownerReferences.controller: true } }
      - kind: Job.batch
        unless:
          - fields: { 'status.conditions[type=Complete].status': 'True' }
          - fields: { 'status.conditions[type=Failed].status': 'True' }
    uses: { under: spec.template.spec, references: *pod-spec }

  - name: cron-job-uses
    source: *core-types
    because: *no-start
    for: { kind: CronJob.batch }
    uses: { under: spec.jobTemplate.spec.template.spec, references: *pod-spec }

  - name: pod-template-uses
    source: *core-types
    because: *no-start
    for: { kind: PodTemplate }
    uses: { under: template.spec, references: *pod-spec }

  - name: stateful-set-uses
    source: { <<: *upstream, path: staging/src/k8s.io/api/apps/v1/types.go }
    because: new replicas get no volume
    for: { kind: StatefulSet.apps }
    uses:
      under: spec
      references:
        - { kind: Service, at: serviceName, effect: its Pods lose their DNS names }
        - { kind: StorageClass.storage.k8s.io, at: volumeClaimTemplates.spec.storageClassName }
        - {
            kind: VolumeAttributesClass.storage.k8s.io,
            at: volumeClaimTemplates.spec.volumeAttributesClassName,
          }
        # The group of a custom resource has a dot.
        - kind: &any-source [PersistentVolumeClaim, '*.*.*']
          at: [volumeClaimTemplates.spec.dataSource, volumeClaimTemplates.spec.dataSourceRef]

  - name: service-account-uses
    source: *core-types
    because: private images cannot be pulled
    for: { kind: ServiceAccount }
    uses:
      references:
        - { kind: Secret, at: imagePullSecrets }
        - { kind: Secret, at: secrets, optional: true, effect: whoever holds that token loses access }

  - name: token-uses
    source: { <<: *upstream, path: pkg/controller/serviceaccount/tokens_controller.go }
    because: Kubernetes deletes its tokens too
    for: { kind: Secret, annotations: { kubernetes.io/service-account.uid: { present: true } } }
    uses:
      references:
        - { kind: ServiceAccount, at: 'annotations[kubernetes.io/service-account.name]', companion: true }

  - name: service-uses
    source: *core-types
    because: the Service loses its last backend
    for: { kind: Service, unless: { fields: { spec.type: ExternalName } } }
    uses:
      references: [{ kind: Pod, at: spec.selector, selector: any, companion: true }]

  - name: plain-service-uses
    source: { <<: *upstream, path: pkg/controller/endpointslicemirroring/reconciler.go }
    because: the Service loses its backends, and nothing writes them again
    for: { kind: Service, fields: { spec.selector: { present: false } } }
    uses:
      references: [{ kind: Endpoints, at: name }]

  - name: policy-uses
    source:
      - &networking-types { <<: *upstream, path: staging/src/k8s.io/api/networking/v1/types.go }
      - { <<: *upstream, path: staging/src/k8s.io/api/policy/v1/types.go }
    because: it is left with no Pod to apply to
    for: { kind: [NetworkPolicy.networking.k8s.io, PodDisruptionBudget.policy] }
    uses:
      references:
        - { kind: Pod, at: [spec.podSelector, spec.selector], selector: any, optional: true, companion: true }

  - name: ingress-uses
    source: *networking-types
    because: requests fail
    for: { kind: Ingress.networking.k8s.io }
    uses:
      references:
        - { kind: Service, at: [spec.defaultBackend.service, spec.rules.http.paths.backend.service] }
        - { kind: '*.*.*', at: [spec.defaultBackend.resource, spec.rules.http.paths.backend.resource] }
        - { kind: Secret, at: spec.tls.secretName, effect: its hosts lose their certificate }
        - kind: IngressClass.networking.k8s.io
          at: [spec.ingressClassName, 'annotations[kubernetes.io/ingress.class]']
          effect: its controller may stop serving them

  - name: ingress-class-uses
    source: *networking-types
    because: the class loses its settings
    for: { kind: IngressClass.networking.k8s.io }
    uses:
      references: [{ kind: [ConfigMap, Secret, '*.*.*'], at: spec.parameters }]

  - name: claim-uses
    source: *core-types
    because: claims can no longer be provisioned or resized
    for: { kind: PersistentVolumeClaim }
    uses:
      under: spec
      references:
        - { kind: StorageClass.storage.k8s.io, at: storageClassName }
        - { kind: VolumeAttributesClass.storage.k8s.io, at: volumeAttributesClassName }
        - { kind: PersistentVolume, at: volumeName, effect: it stays terminating while the claim is bound }

  # A source is read once, when the volume is made.
  - name: pending-claim-uses
    source: *core-types
    because: the claim stays Pending
    for: { kind: PersistentVolumeClaim, unless: { fields: { status.phase: [Bound, Lost] } } }
    uses:
      references:
        - { kind: *any-source, at: [spec.dataSource, spec.dataSourceRef] }
        - { kind: *usual-sources, at: spec.dataSourceRef, anyNamespace: true }

  # A volume's claimRef only points back. What becomes of the volume is a question of data loss.
  - name: volume-uses
    source: *core-types
    because: the volume can no longer be attached, mounted or resized
    for: { kind: PersistentVolume }
    uses:
      under: spec
      references:
        - { kind: CSIDriver.storage.k8s.io, at: csi.driver }
        - kind: StorageClass.storage.k8s.io
          at: storageClassName
          optional: true
          effect: the volume can no longer be resized
        - { kind: VolumeAttributesClass.storage.k8s.io, at: volumeAttributesClassName }
        - kind: Secret
          at:
            - csi.controllerPublishSecretRef
            - csi.controllerExpandSecretRef
            - csi.nodeStageSecretRef
            - csi.nodePublishSecretRef
            - csi.nodeExpandSecretRef
            - cephfs.secretRef
            - cinder.secretRef
            - flexVolume.secretRef
            - iscsi.secretRef
            - rbd.secretRef
        - { kind: Secret, at: azureFile, name: secretName, namespace: secretNamespace }

  - name: storage-class-uses
    source:
      - &storage-types { <<: *upstream, path: staging/src/k8s.io/api/storage/v1/types.go }
      - { <<: *clone-controller, path: pkg/controller/controller.go }
    because: no volume of that class can be made or deleted
    for: { kind: StorageClass.storage.k8s.io }
    uses:
      references:
        - { kind: CSIDriver.storage.k8s.io, at: provisioner }
        - kind: Secret
          at: parameters
          name: csi.storage.k8s.io/provisioner-secret-name
          namespace: csi.storage.k8s.io/provisioner-secret-namespace

  # The volume leads on to its claim, class, driver and Secrets.
  - name: attachment-uses
    source: *storage-types
    because: the volume is still attached
    for: { kind: VolumeAttachment.storage.k8s.io }
    uses:
      under: spec
      references:
        - { kind: PersistentVolume, at: source.persistentVolumeName }
        - { kind: Node, at: nodeName }
        - { kind: CSIDriver.storage.k8s.io, at: [attacher, source.inlineVolumeSpec.csi.driver] }
        - { kind: StorageClass.storage.k8s.io, at: source.inlineVolumeSpec.storageClassName, optional: true }
        - { kind: Secret, at: 'source.inlineVolumeSpec.csi[*SecretRef]' }

  - name: csi-node-uses
    source: *storage-types
    because: the driver is still registered there
    for: { kind: CSINode.storage.k8s.io }
    uses:
      references: [{ kind: CSIDriver.storage.k8s.io, at: spec.drivers.name, optional: true }]

  - name: storage-capacity-uses
    source: *storage-types
    because: its capacity is still reported
    for: { kind: CSIStorageCapacity.storage.k8s.io }
    uses:
      references: [{ kind: StorageClass.storage.k8s.io, at: storageClassName, optional: true }]

  - name: runtime-class-uses
    source: { <<: *upstream, path: staging/src/k8s.io/api/node/v1/types.go }
    because: no Node is left for Pods of that class
    for: { kind: RuntimeClass.node.k8s.io }
    uses:
      references: [{ kind: Node, at: scheduling.nodeSelector, selector: any }]

  - name: binding-uses
    source: &rbac-types { <<: *upstream, path: staging/src/k8s.io/api/rbac/v1/types.go }
    because: &no-rights its subjects lose those rights
    for: { kind: RoleBinding.rbac.authorization.k8s.io }
    uses:
      references:
        - kind: [Role.rbac.authorization.k8s.io, ClusterRole.rbac.authorization.k8s.io]
          at: roleRef
          companion: true
        - &bound-accounts { kind: ServiceAccount, at: subjects, reverse: true }
        - &named-accounts
          kind: ServiceAccount
          at: subjects
          anyNamespace: true
          optional: true
          companion: true
          effect: a new account of that name would get its rights

  - name: cluster-binding-uses
    source: *rbac-types
    because: *no-rights
    for: { kind: ClusterRoleBinding.rbac.authorization.k8s.io }
    uses:
      references:
        - { kind: ClusterRole.rbac.authorization.k8s.io, at: roleRef, companion: true }
        - *bound-accounts
        - *named-accounts

  - name: aggregation-uses
    source: *rbac-types
    because: it loses the rules that it aggregates from there
    for: { kind: ClusterRole.rbac.authorization.k8s.io }
    uses:
      references:
        - kind: ClusterRole.rbac.authorization.k8s.io
          at: aggregationRule.clusterRoleSelectors
          selector: each
          optional: true

  - name: autoscaler-uses
    source: { <<: *upstream, path: staging/src/k8s.io/api/autoscaling/v2/types.go }
    because: it has nothing left to scale
    for: { kind: HorizontalPodAutoscaler.autoscaling }
    uses:
      references:
        - { kind: ['*.apps', ReplicationController, '*.*.*'], at: spec.scaleTargetRef, companion: true }
        - { kind: '*', at: spec.metrics.object.describedObject, effect: it has no metric to scale by }

  - name: webhook-uses
    source: &admission-types { <<: *upstream, path: staging/src/k8s.io/api/admissionregistration/v1/types.go }
    because: every request that the webhook sees is rejected
    for: { kind: '*WebhookConfiguration.admissionregistration.k8s.io' }
    uses:
      references:
        - { kind: Service, at: 'webhooks[failurePolicy=Fail].clientConfig.service', deleteToo: true }
        - kind: Service
          at: 'webhooks[failurePolicy=Ignore].clientConfig.service'
          optional: true
          effect: the requests that the webhook sees go unchecked

  - name: policy-binding-uses
    source: *admission-types
    because: the policy is no longer enforced
    for: { kind: ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io }
    uses:
      references:
        - {
            kind: ValidatingAdmissionPolicy.admissionregistration.k8s.io,
            at: spec.policyName,
            companion: true,
          }

  - name: conversion-uses
    source:
      {
        repository: kubernetes/apiextensions-apiserver,
        version: v0.34.3,
        path: pkg/apis/apiextensions/v1/types.go,
      }
    because: its objects can no longer be read at every version
    for: { kind: CustomResourceDefinition.apiextensions.k8s.io }
    uses:
      references: [{ kind: Service, at: spec.conversion.webhook.clientConfig.service }]

  - name: api-service-uses
    source:
      { repository: kubernetes/kube-aggregator, version: v0.34.3, path: pkg/apis/apiregistration/v1/types.go }
    because: that API goes down, and then no Namespace can finish terminating
    for: { kind: APIService.apiregistration.k8s.io }
    uses:
      references: [{ kind: Service, at: spec.service, deleteToo: true }]

  - name: resource-claim-uses
    source: { repository: kubernetes/api, version: v0.34.3, path: resource/v1/types.go }
    because: no device can be allocated
    for: { kind: [ResourceClaim.resource.k8s.io, ResourceClaimTemplate.resource.k8s.io] }
    uses:
      references:
        - kind: DeviceClass.resource.k8s.io
          at:
            [
              spec.devices.requests.exactly.deviceClassName,
              spec.spec.devices.requests.exactly.deviceClassName,
            ]

  - name: flow-schema-uses
    source: { repository: kubernetes/api, version: v0.34.3, path: flowcontrol/v1/types.go }
    because: its requests fall to another priority level
    for: { kind: FlowSchema.flowcontrol.apiserver.k8s.io }
    uses:
      references:
        - {
            kind: PriorityLevelConfiguration.flowcontrol.apiserver.k8s.io,
            at: spec.priorityLevelConfiguration,
          }

  # Someone who may not read CRDs cannot tell these from custom kinds, which are read by the API conventions.
  - name: nothing-more-used
    source: { <<: *upstream, path: pkg/controlplane/instance.go }
    because: the other built-in kinds name nothing that they need
    for:
      kind:
        - '*.admissionregistration.k8s.io'
        - '*.certificates.k8s.io'
        - '*.coordination.k8s.io'
        - '*.discovery.k8s.io'
        - '*.flowcontrol.apiserver.k8s.io'
        - '*.networking.k8s.io'
        - '*.rbac.authorization.k8s.io'
        - '*.resource.k8s.io'
        - '*.scheduling.k8s.io'
        - '*.storage.k8s.io'
    uses: { references: [] }

  - name: default-storage-class
    source: { <<: *upstream, path: pkg/volume/util/storageclass.go }
    because: it is the default, so new claims that name no class may stay Pending
    for:
      - {
          kind: StorageClass.storage.k8s.io,
          annotations: { storageclass.kubernetes.io/is-default-class: 'true' },
        }
      - kind: StorageClass.storage.k8s.io
        annotations: { storageclass.beta.kubernetes.io/is-default-class: 'true' }
    breaks: {}

  - name: default-ingress-class
    source: *networking-types
    because: it is the default, so new Ingresses that name no class may not be served
    for:
      kind: IngressClass.networking.k8s.io
      annotations: { ingressclass.kubernetes.io/is-default-class: 'true' }
    breaks: {}

  - name: default-priority-class
    source: { <<: *upstream, path: plugin/pkg/admission/priority/admission.go }
    because: it is the default, so new Pods that name no class get priority 0
    for: { kind: PriorityClass.scheduling.k8s.io, fields: { globalDefault: true } }
    breaks: {}

  - name: built-in
    source:
      - { <<: *upstream, path: plugin/pkg/auth/authorizer/rbac/bootstrappolicy/policy.go }
      - { <<: *upstream, path: pkg/apis/scheduling/v1/helpers.go }
      - { <<: *upstream, path: staging/src/k8s.io/apiserver/pkg/apis/flowcontrol/bootstrap/default.go }
    because: it is part of Kubernetes itself
    for:
      - { kind: '*.rbac.authorization.k8s.io', labels: { kubernetes.io/bootstrapping: rbac-defaults } }
      - { kind: PriorityClass.scheduling.k8s.io, name: system-* }
      - kind: '*.flowcontrol.apiserver.k8s.io'
        annotations: { apf.kubernetes.io/autoupdate-spec: { present: true } }
      - kind: APIService.apiregistration.k8s.io
        labels: { kube-aggregator.kubernetes.io/automanaged: onstart }
      - { kind: Service, namespace: default, name: kubernetes }
      - { kind: ServiceCIDR.networking.k8s.io, name: kubernetes }
      - { kind: ConfigMap, namespace: kube-public, name: cluster-info }
    block: { hazard: protected }

passive:
  kind:
    - Secret
    - ConfigMap
    - PersistentVolumeClaim
    - PersistentVolume
    - ServiceAccount
    - '*.rbac.authorization.k8s.io'
    - NetworkPolicy.networking.k8s.io
    - StorageClass.storage.k8s.io
    - VolumeAttributesClass.storage.k8s.io
    - ResourceClaim.resource.k8s.io
    - PriorityClass.scheduling.k8s.io
    - Lease.coordination.k8s.io
    - '*Template.*'

regenerated:
  - { kind: ServiceAccount, name: default }
  - { kind: ConfigMap, name: kube-root-ca.crt }
  - { kind: [Event, Event.events.k8s.io] }

scan:
  never:
    - Event
    - Event.events.k8s.io
    - ComponentStatus
    - '*.metrics.k8s.io'
    - '*.custom.metrics.k8s.io'
    - '*.external.metrics.k8s.io'
  # The built-in admin role cannot list these, on some or all versions.
  ifAllowed:
    - PodTemplate
    - IngressClass.networking.k8s.io
    - CSIStorageCapacity.storage.k8s.io
    - ResourceClaim.resource.k8s.io
    - ResourceClaimTemplate.resource.k8s.io
    - PodSchedulingContext.resource.k8s.io
    - LeaseCandidate.coordination.k8s.io
    - PodCertificateRequest.certificates.k8s.io

finalizers:
  - name: kubernetes.io/pvc-protection
    source: { <<: *upstream, path: pkg/controller/volume/pvcprotection/pvc_protection_controller.go }
    controlPlane: true
    clearedBy: the controller manager, once no Pod uses the claim
    leaks: a Pod may lose the volume that it is writing to
  - name: kubernetes.io/pv-protection
    source: { <<: *upstream, path: pkg/controller/volume/pvprotection/pv_protection_controller.go }
    controlPlane: true
    clearedBy: the controller manager, once the volume is not bound
    leaks: a claim may lose its volume
  - name: kubernetes.io/pv-controller
    source: { <<: *upstream, path: pkg/controller/volume/persistentvolume/pv_controller.go }
    controlPlane: true
    clearedBy: the controller manager
    cleansUp: the storage behind the volume
    leaks: the storage behind the volume
  - name: batch.kubernetes.io/job-tracking
    source: { <<: *upstream, path: pkg/controller/job/job_controller.go }
    controlPlane: true
    clearedBy: the Job controller, once it has counted the Pod
    leaks: the Job may count its Pods wrongly
  - name: foregroundDeletion
    source: { <<: *upstream, path: pkg/controller/garbagecollector/garbagecollector.go }
    controlPlane: true
    clearedBy: the garbage collector, once the dependents that block it are gone
    leaks: dependents may outlive the object
  - name: orphan
    source: { <<: *upstream, path: pkg/controller/garbagecollector/garbagecollector.go }
    controlPlane: true
    clearedBy: the garbage collector, once it has detached the dependents
    leaks: dependents that were meant to stay are deleted
  - name: customresourcecleanup.apiextensions.k8s.io
    source:
      {
        repository: kubernetes/apiextensions-apiserver,
        version: v0.34.3,
        path: pkg/controller/finalizer/crd_finalizer.go,
      }
    controlPlane: true
    clearedBy: the API server, once every instance is gone
    cleansUp: the instances of the type
    leaks: instances stay in etcd, and return if the type does
  - name: kubernetes
    source:
      {
        repository: kubernetes/kubernetes,
        version: 00bdb3fade2e,
        path: pkg/controller/namespace/deletion/namespaced_resources_deleter.go,
      }
    controlPlane: true
    clearedBy: the Namespace controller, once the Namespace is empty
    cleansUp: everything in the Namespace
    leaks: objects stay in etcd, and return if the Namespace does
  - name: kubernetes.io/vac-protection
    source:
      {
        repository: kubernetes/kubernetes,
        version: 2e85553abb11,
        path: pkg/controller/volume/vacprotection/vac_protection_controller.go,
      }
    controlPlane: true
    clearedBy: the controller manager, once no volume or claim uses the class
  - name: networking.k8s.io/service-cidr-finalizer
    source: { <<: *upstream, path: pkg/controller/servicecidrs/servicecidrs_controller.go }
    controlPlane: true
    clearedBy: the controller manager, once no Service has an address that only this range covers
  - name: resource.kubernetes.io/delete-protection
    source: { <<: *upstream, path: pkg/controller/resourceclaim/controller.go }
    controlPlane: true
    clearedBy: the controller manager, once no Pod uses the claim
    leaks: a device may stay allocated
  - name: service.kubernetes.io/load-balancer-cleanup
    source:
      { repository: kubernetes/cloud-provider, version: v0.34.3, path: controllers/service/controller.go }
    clearedBy: the cloud controller manager
    cleansUp: the load balancer
    leaks: the load balancer and its address, which may still be billed
  - name: external-provisioner.volume.kubernetes.io/finalizer
    source:
      {
        repository: kubernetes-sigs/sig-storage-lib-external-provisioner,
        version: v13.0.0,
        path: controller/controller.go,
      }
    clearedBy: the provisioner of the volume's CSI driver
    cleansUp: the storage behind the volume
    leaks: the storage behind the volume, which may still be billed
  - name: provisioner.storage.kubernetes.io/cloning-protection
    source: *clone-controller
    clearedBy: the provisioner of the claim's CSI driver, once no clone of the claim is pending
    leaks: a clone that is being made may lose its source
  - name: external-attacher/*
    source:
      { repository: kubernetes-csi/external-attacher, version: v4.12.0, path: pkg/controller/csi_handler.go }
    clearedBy: the attacher of the volume's CSI driver, once the volume is detached
    cleansUp: the volume's attachment to its node
    leaks: the volume may stay attached to a node
