# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: kubernetes
description: What the built-in kinds and controllers need.

rules:
  - name: pod-before-claim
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
    because: a volume stays while it is bound
    for: { kind: PersistentVolume }
    before:
      first: { kind: PersistentVolumeClaim, ref: spec.claimRef }

  # The DaemonSet controller stops at the deletion timestamp. This one writes its revision first.
  - name: revisions
    because: a StatefulSet writes its revision again even while it is terminating
    for: { kind: StatefulSet.apps }
    recreates:
      until: gone
      objects: { kind: ControllerRevision.apps, is: dependent }

  - name: endpoints
    because: it has the name of {object}
    for: { kind: Service, gone: false }
    member:
      managed: true
      objects: &endpoints { kind: Endpoints, name: '{name}' }

  - name: endpoints-return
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
    controlPlane: true
    clearedBy: the controller manager, once no Pod uses the claim
    leaks: a Pod may lose the volume that it is writing to
  - name: kubernetes.io/pv-protection
    controlPlane: true
    clearedBy: the controller manager, once the volume is not bound
    leaks: a claim may lose its volume
  - name: kubernetes.io/pv-controller
    controlPlane: true
    clearedBy: the controller manager
    cleansUp: the storage behind the volume
    leaks: the storage behind the volume
  - name: batch.kubernetes.io/job-tracking
    controlPlane: true
    clearedBy: the Job controller, once it has counted the Pod
    leaks: the Job may count its Pods wrongly
  - name: foregroundDeletion
    controlPlane: true
    clearedBy: the garbage collector, once the dependents that block it are gone
    leaks: dependents may outlive the object
  - name: orphan
    controlPlane: true
    clearedBy: the garbage collector, once it has detached the dependents
    leaks: dependents that were meant to stay are deleted
  - name: customresourcecleanup.apiextensions.k8s.io
    controlPlane: true
    clearedBy: the API server, once every instance is gone
    cleansUp: the instances of the type
    leaks: instances stay in etcd, and return if the type does
  - name: kubernetes
    controlPlane: true
    clearedBy: the Namespace controller, once the Namespace is empty
    cleansUp: everything in the Namespace
    leaks: objects stay in etcd, and return if the Namespace does
  - name: kubernetes.io/vac-protection
    controlPlane: true
    clearedBy: the controller manager, once no volume or claim uses the class
  - name: networking.k8s.io/service-cidr-finalizer
    controlPlane: true
    clearedBy: the controller manager, once no Service has an address in the range
  - name: resource.kubernetes.io/delete-protection
    controlPlane: true
    clearedBy: the controller manager, once no Pod uses the claim
    leaks: a device may stay allocated
  - name: service.kubernetes.io/load-balancer-cleanup
    clearedBy: the cloud controller manager
    cleansUp: the load balancer
    leaks: the load balancer and its address, which may still be billed
  - name: external-provisioner.volume.kubernetes.io/finalizer
    clearedBy: the provisioner of the volume's CSI driver
    cleansUp: the storage behind the volume
    leaks: the storage behind the volume, which may still be billed
  - name: external-attacher/*
    clearedBy: the attacher of the volume's CSI driver
    cleansUp: the volume's attachment to its node
    leaks: the volume may stay attached to a node
