# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: cluster-api
description: Cluster API, v1beta1 and v1beta2.

rules:
  - name: references
    because: '{object} refers to it'
    source: &cluster-controller
      repository: kubernetes-sigs/cluster-api
      version: v1.14.0
      path: core/reconcilers/cluster/cluster_controller.go
    for: &cluster { kind: Cluster.cluster.x-k8s.io }
    member:
      managed: true
      objects:
        - &infrastructure { ref: spec.infrastructureRef }
        - &control-plane { ref: spec.controlPlaneRef }

  - name: machine-references
    because: '{object} refers to it'
    source: &machine-controller
      <<: *cluster-controller
      path: core/reconcilers/machine/machine_controller.go
    for: { kind: Machine.cluster.x-k8s.io }
    member:
      managed: true
      objects: &machine-parts { ref: [spec.infrastructureRef, spec.bootstrap.configRef] }

  # The controller looks for the label on these kinds only. Users put it on their own objects too.
  - name: cluster-name
    because: labelled as part of {object}
    source: *cluster-controller
    for: *cluster
    member:
      managed: true
      objects:
        kind: &machines
          - MachineDeployment.cluster.x-k8s.io
          - MachineSet.cluster.x-k8s.io
          - MachinePool.cluster.x-k8s.io
          - Machine.cluster.x-k8s.io
        labels: &of-cluster { cluster.x-k8s.io/cluster-name: '{name}' }

  # The references of a Cluster that went before the run are unknown, but what they named has the label.
  - name: left-behind
    because: labelled as part of {object}, and no live Cluster uses it
    source:
      - { <<: *cluster-controller, path: core/reconcilers/cluster/cluster_controller_phases.go }
      - { <<: *cluster-controller, path: exp/topology/desiredstate/desired_state.go }
    for: &former-cluster { <<: *cluster, gone: true, fields: { spec: { present: false } } }
    member:
      managed: true
      objects:
        - kind: &provided
            - '*ControlPlane.controlplane.cluster.x-k8s.io'
            - '*Cluster.infrastructure.cluster.x-k8s.io'
            - '*Machine.infrastructure.cluster.x-k8s.io'
            - '*MachinePool.infrastructure.cluster.x-k8s.io'
            - '*Config.bootstrap.cluster.x-k8s.io'
          namespace: '{namespace}'
          labels: *of-cluster
          unless: { has: { <<: *cluster, backRef: [spec.infrastructureRef, spec.controlPlaneRef] } }
        - { kind: MachineHealthCheck.cluster.x-k8s.io, labels: *of-cluster }
        - kind: &templates '*Template.*.cluster.x-k8s.io'
          labels: { <<: *of-cluster, topology.cluster.x-k8s.io/owned: { present: true } }

  - name: not-yet-labelled
    because: its spec.clusterName names {object}
    source:
      - *machine-controller
      - <<: *cluster-controller
        path: core/reconcilers/machinehealthcheck/machinehealthcheck_controller.go
    for: *cluster
    member:
      managed: true
      objects:
        kind: Machine*.cluster.x-k8s.io
        labels: { cluster.x-k8s.io/cluster-name: { present: false } }
        fields: { spec.clusterName: '{name}' }

  # The type tells a generated Secret from one that the user supplied. The kubeadm control plane adopts by it.
  - name: secrets
    because: generated for {object}
    source: &secret-sources
      - { <<: *cluster-controller, path: util/secret/certificates.go }
      - &kubeadm-controller
        <<: *cluster-controller
        path: controlplane/kubeadm/reconcilers/kubeadmcontrolplane/kubeadmcontrolplane_controller.go
    for:
      - { <<: *cluster, fields: { spec.controlPlaneRef.kind: KubeadmControlPlane } }
      - *former-cluster
    member:
      managed: true
      objects:
        kind: Secret
        name: &generated ['{name}-kubeconfig', '{name}-ca', '{name}-etcd', '{name}-sa', '{name}-proxy']
        fields: { type: cluster.x-k8s.io/secret }
        # A label outweighs the name.
        unless: &of-another
          labels: { cluster.x-k8s.io/cluster-name: '*' }
          unless: { labels: *of-cluster }

  - name: supplied-secrets
    because: the user may have supplied it, and Cluster API leaves such a Secret
    source: *secret-sources
    for: *cluster
    leaves:
      objects: &secrets
        - { kind: Secret, name: *generated, unless: *of-another }
        - { kind: Secret, name: '{name}-apiserver-etcd-client', unless: *of-another }

  - name: only-labelled
    because: it has the label of {object}, but Cluster API does not delete by that
    source: *cluster-controller
    for: *cluster
    leaves:
      objects:
        namespace: '{namespace}'
        labels: *of-cluster
        fields: { ownerReferences: { present: false } }
        unless:
          # A management cluster can carry another's label.
          - *cluster
          - { kind: Secret, name: *generated }
          - { kind: Secret, name: '{name}-apiserver-etcd-client' }

  # This keep and the next spare what is only reached. A root goes, as it would with kubectl.
  - name: shared
    because: Clusters share it
    source:
      - { <<: *cluster-controller, path: docs/book/src/reference/api/owner-references.md }
      - { <<: *cluster-controller, path: docs/book/src/developer/providers/contracts/clusterctl.md }
    for:
      root: false
      kind:
        - ClusterClass.cluster.x-k8s.io
        - ClusterResourceSet.addons.cluster.x-k8s.io
        - '*Identity.infrastructure.cluster.x-k8s.io'
    keep: { unlessInside: true }

  - name: template-in-use
    because: another Cluster or a ClusterClass uses it
    source:
      - { <<: *cluster-controller, path: api/core/v1beta1/clusterclass_types.go }
      - { <<: *cluster-controller, path: api/core/v1beta2/clusterclass_types.go }
      - &machine-set-controller
        <<: *cluster-controller
        path: core/reconcilers/machineset/machineset_controller.go
    for:
      root: false
      kind: *templates
      has:
        - kind:
            - MachineDeployment.cluster.x-k8s.io
            - MachineSet.cluster.x-k8s.io
            - MachinePool.cluster.x-k8s.io
            - '*ControlPlane.controlplane.cluster.x-k8s.io'
            - ClusterClass.cluster.x-k8s.io
          member: false
          backRef:
            - spec.template.spec.infrastructureRef
            - spec.template.spec.bootstrap.configRef
            - spec.machineTemplate.infrastructureRef
            - spec.machineTemplate.spec.infrastructureRef
            - spec.infrastructure.ref
            - spec.infrastructure.templateRef
            - spec.controlPlane.ref
            - spec.controlPlane.templateRef
            - spec.controlPlane.machineInfrastructure.ref
            - spec.controlPlane.machineInfrastructure.templateRef
            - spec.workers.machineDeployments.template[*].ref
            - spec.workers.machineDeployments[*].templateRef
            - spec.workers.machinePools.template[*].ref
            - spec.workers.machinePools[*].templateRef
    keep: { unlessInside: true }

  # Machines skip draining only under a terminating Cluster, and each deletes its own virtual machine.
  - name: cluster-leads
    because: the Cluster's controller deletes it
    source: [*cluster-controller, *machine-controller]
    for: *cluster
    delegate:
      objects: &led
        - *infrastructure
        - *control-plane
        - { is: below, kind: *machines }
        - { is: below, kind: *provided }

  # The controller keeps to the next two orders by itself. They are for what it has left behind.
  - name: workers-first
    because: workers go before the control plane
    source: *cluster-controller
    for: *cluster
    before:
      first:
        is: below
        kind: *machines
        unless:
          - labels: { cluster.x-k8s.io/control-plane: { present: true } }
          - fields: { ownerReferences.apiVersion: controlplane.cluster.x-k8s.io/* }
      then:
        - *control-plane
        - &any-control-plane { is: below, kind: '*ControlPlane.controlplane.cluster.x-k8s.io' }

  - name: infrastructure-last
    because: machines and the control plane run on the infrastructure
    source: *cluster-controller
    for: *cluster
    before:
      first: [{ is: below, kind: *machines }, *control-plane, *any-control-plane]
      then: [*infrastructure, { is: below, kind: '*Cluster.infrastructure.cluster.x-k8s.io' }]

  - name: secrets-last
    because: the controllers need it to the end
    source: *secret-sources
    for: *cluster
    before: { first: *led, then: *secrets }

  - name: class-last
    because: a ClusterClass cannot be deleted while a Cluster uses it
    source: { <<: *cluster-controller, path: core/webhooks/admission/clusterclass.go }
    for: *cluster
    before:
      then:
        - { kind: &class ClusterClass.cluster.x-k8s.io, ref: [spec.topology.classRef, spec.topology.class] }
        - { kind: *class, namespace: '{spec.topology.classNamespace}', name: '{spec.topology.class}' }

  - name: cannot-keep
    because: &would-delete its controller would delete {by}
    source: *cluster-controller
    for: *cluster
    deletes:
      objects:
        - *infrastructure
        - *control-plane
        - { kind: *machines, labels: *of-cluster }
      fix: &stop-keeping Stop keeping that, or name it in the same command.

  # In releases where a MachineDeployment or a MachineSet has no finalizer, detaching does keep its dependents.
  - name: cannot-keep-machines
    because: *would-delete
    source:
      - &machine-deployment-controller
        <<: *cluster-controller
        path: core/reconcilers/machinedeployment/machinedeployment_controller.go
      - *machine-set-controller
      - *kubeadm-controller
    for:
      kind:
        - MachineDeployment.cluster.x-k8s.io
        - MachineSet.cluster.x-k8s.io
        - KubeadmControlPlane.controlplane.cluster.x-k8s.io
      fields:
        finalizers:
          - cluster.x-k8s.io/machinedeployment
          - cluster.x-k8s.io/machineset
          - kubeadm.controlplane.cluster.x-k8s.io
    deletes:
      objects: { is: dependent, kind: *machines }
      fix: *stop-keeping

  - name: cannot-keep-machine-parts
    because: *would-delete
    source:
      - *machine-controller
      - &machine-pool-controller
        <<: *cluster-controller
        path: core/reconcilers/machinepool/machinepool_controller.go
    for:
      kind: [Machine.cluster.x-k8s.io, MachinePool.cluster.x-k8s.io]
      fields: { finalizers: [machine.cluster.x-k8s.io, machinepool.cluster.x-k8s.io] }
    deletes:
      objects:
        - *machine-parts
        - is: dependent
          kind: ['*MachinePool.infrastructure.cluster.x-k8s.io', '*Config.bootstrap.cluster.x-k8s.io']
      fix: *stop-keeping

  - name: without-cluster
    because: its Cluster has gone, and its finalizer does not run without it
    source:
      [*machine-controller, *machine-set-controller, *machine-deployment-controller, *machine-pool-controller]
    for:
      kind: *machines
      labels: { cluster.x-k8s.io/cluster-name: '*' }
      fields: { finalizers: &own-finalizers '*cluster.x-k8s.io*' }
      unless: { has: &its-cluster { <<: *cluster, name: '{labels[cluster.x-k8s.io/cluster-name]}' } }
    block:
      severity: warn
      hangs: true
      fix: Remove its machines in the cloud yourself, and then strip the finalizer.

  - name: paused-cluster
    because: it is paused, so none of its finalizers would run
    source: &pausing { <<: *cluster-controller, path: util/paused/paused.go }
    for: { <<: *cluster, fields: { spec.paused: true } }
    block:
      hangs: true
      fix: kubectl patch {object} --type merge -p '{{"spec":{{"paused":false}}}}'

  - name: in-paused-cluster
    because: '{by} is paused, so its finalizer would not run'
    source: *pausing
    for:
      kind: &kinds ['*.cluster.x-k8s.io', '*.*.cluster.x-k8s.io']
      fields: { finalizers: *own-finalizers }
      # Their controllers do not look at the Cluster's pause.
      unless:
        kind:
          - ClusterResourceSet.addons.cluster.x-k8s.io
          - &never-paused IBMPowerVSImage.infrastructure.cluster.x-k8s.io
    block:
      by: { <<: *its-cluster, member: false, fields: { spec.paused: true } }
      hangs: true
      fix: kubectl patch {by} --type merge -p '{{"spec":{{"paused":false}}}}'

  - name: paused
    because: it is paused, so its finalizer would not run
    source: *pausing
    for:
      - { <<: *cluster, annotations: &paused { cluster.x-k8s.io/paused: { present: true } } }
      - kind: *kinds
        annotations: *paused
        fields: { finalizers: *own-finalizers }
        unless: { kind: *never-paused }
    block:
      hangs: true
      fix: kubectl annotate {object} cluster.x-k8s.io/paused-

  - name: deletion-hook
    because: it waits until the owner of a deletion hook removes that annotation
    source: *machine-controller
    for:
      - kind: Machine.cluster.x-k8s.io
        annotations: { pre-drain.delete.hook.machine.cluster.x-k8s.io*: { present: true } }
        # Under a terminating Cluster, this hook is skipped along with the drain.
        unless:
          has:
            - { <<: *its-cluster, member: true }
            - { <<: *its-cluster, fields: { deletionTimestamp: { present: true } } }
      - kind: Machine.cluster.x-k8s.io
        annotations: { pre-terminate.delete.hook.machine.cluster.x-k8s.io*: { present: true } }
        # The kubeadm control plane puts this hook on each of its Machines, and removes it itself.
        unless:
          annotations: { pre-terminate.delete.hook.machine.cluster.x-k8s.io/kcp-cleanup: { present: true } }
      # That hook's value is empty, so one with a value is somebody else's.
      - kind: Machine.cluster.x-k8s.io
        annotations: { pre-terminate.delete.hook.machine.cluster.x-k8s.io*: '*' }
    block:
      severity: warn
      hangs: true
      fix: kubectl describe {object}

  - name: machine-in-cloud
    because: the machines that it stands for are deleted, with what is on their local disks
    source: { <<: *cluster-controller, path: docs/book/src/developer/providers/contracts/infra-machine.md }
    for:
      kind: ['*Machine.infrastructure.cluster.x-k8s.io', '*MachinePool.infrastructure.cluster.x-k8s.io']
      fields: { finalizers: *own-finalizers }
    destroys: { data: false }

  - name: infrastructure-in-cloud
    because: what its provider made for the cluster is deleted, such as networks and load balancers
    source: &infra-contract
      <<: *cluster-controller
      path: docs/book/src/developer/providers/contracts/infra-cluster.md
    for:
      kind: '*Cluster.infrastructure.cluster.x-k8s.io'
      fields: { finalizers: *own-finalizers }
      # The provider leaves externally managed infrastructure alone.
      unless: { annotations: { cluster.x-k8s.io/managed-by: { present: true } } }
    destroys: { data: false }

workloadClusters:
  - kind: Cluster.cluster.x-k8s.io
    secret: '{name}-kubeconfig'
    key: value
    source:
      - { <<: *cluster-controller, path: util/secret/consts.go }
      - { <<: *cluster-controller, path: util/kubeconfig/kubeconfig.go }

finalizers:
  - name: cluster.cluster.x-k8s.io
    source: [*cluster-controller, { <<: *cluster-controller, path: core/config/default/kustomization.yaml }]
    clearedBy: the Cluster API controller
    workloadLabels: &core { cluster.x-k8s.io/provider: cluster-api }
    cleansUp: the workers, the control plane and the infrastructure
    leaks: machines, networks and load balancers may run on
  - name: machine.cluster.x-k8s.io
    source: *machine-controller
    clearedBy: the Cluster API controller
    workloadLabels: *core
    cleansUp: the node and the machine under it
    leaks: the node stays registered, and its machine may run on
  - name: [cluster.x-k8s.io/machinedeployment, cluster.x-k8s.io/machineset]
    source: [*machine-deployment-controller, *machine-set-controller]
    clearedBy: the Cluster API controller
    workloadLabels: *core
    cleansUp: its Machines
  - name: machinepool.cluster.x-k8s.io
    source: *machine-pool-controller
    clearedBy: the Cluster API controller
    workloadLabels: *core
    cleansUp: the nodes and the pool of machines under them
    leaks: the nodes stay registered, and their machines may run on
  - name: '*.topology.cluster.x-k8s.io'
    source: { <<: *cluster-controller, path: core/reconcilers/topology/machineset/util.go }
    clearedBy: the Cluster API controller
    workloadLabels: *core
    cleansUp: the templates that are no longer in use
  - name: addons.cluster.x-k8s.io
    source:
      <<: *cluster-controller
      path: core/reconcilers/clusterresourceset/clusterresourceset_controller.go
    clearedBy: the Cluster API controller
    workloadLabels: *core
    cleansUp: its entries in ClusterResourceSetBindings
  - name: kubeadm.controlplane.cluster.x-k8s.io
    source:
      - *kubeadm-controller
      - { <<: *cluster-controller, path: controlplane/kubeadm/config/default/kustomization.yaml }
    clearedBy: the kubeadm control plane controller, once the Cluster has no workers
    workloadLabels: { cluster.x-k8s.io/provider: control-plane-kubeadm }
    cleansUp: the Machines of the control plane
  - name: '*.infrastructure.cluster.x-k8s.io'
    source: *infra-contract
    clearedBy: the infrastructure provider's controller
    cleansUp: what the object stands for in the cloud
    leaks: cloud resources, which may still be billed
