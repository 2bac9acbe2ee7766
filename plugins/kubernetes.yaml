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
    because: Kubernetes would delete {by}, which this plan keeps
    for: *service
    block:
      by:
        <<: *endpoints
        member: false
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
