# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: cluster-api
description: Cluster API, v1beta1 and v1beta2.

rules:
  - name: references
    because: '{object} refers to it'
    for: &cluster { kind: Cluster.cluster.x-k8s.io }
    member:
      managed: true
      objects:
        - &infrastructure { ref: spec.infrastructureRef }
        - &control-plane { ref: spec.controlPlaneRef }

  - name: machine-references
    because: '{object} refers to it'
    for: { kind: Machine.cluster.x-k8s.io }
    member:
      managed: true
      objects: { ref: [spec.infrastructureRef, spec.bootstrap.configRef] }

  - name: cluster-name
    because: labelled as part of {object}
    for: *cluster
    member:
      managed: true
      objects:
        namespace: '{namespace}'
        labels: { cluster.x-k8s.io/cluster-name: '{name}' }
        # A management cluster can carry another's label.
        unless: *cluster

  - name: not-yet-labelled
    because: its spec.clusterName names {object}
    for: *cluster
    member:
      managed: true
      objects:
        kind: Machine*.cluster.x-k8s.io
        labels: { cluster.x-k8s.io/cluster-name: { present: false } }
        fields: { spec.clusterName: '{name}' }

  - name: secrets
    because: named after {object}
    for: *cluster
    member:
      managed: true
      objects: &secrets
        kind: Secret
        name:
          - '{name}-kubeconfig'
          - '{name}-ca'
          - '{name}-etcd'
          - '{name}-sa'
          - '{name}-proxy'
          - '{name}-apiserver-etcd-client'
        # A label outweighs the name.
        unless:
          labels: { cluster.x-k8s.io/cluster-name: '*' }
          unless: { labels: { cluster.x-k8s.io/cluster-name: '{name}' } }

  - name: shared
    because: Clusters share it
    for:
      root: false
      kind:
        - ClusterClass.cluster.x-k8s.io
        - ClusterResourceSet.addons.cluster.x-k8s.io
        - '*Identity.infrastructure.cluster.x-k8s.io'
    keep: { unlessInside: true }

  - name: template-in-use
    because: another Cluster or a ClusterClass uses it
    for:
      root: false
      kind: '*Template.*.cluster.x-k8s.io'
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
    keep: { unlessInside: true }

  # Machines skip draining only under a terminating Cluster, and each deletes its own virtual machine.
  - name: cluster-leads
    because: the Cluster's controller deletes it
    for: *cluster
    delegate:
      objects: &led
        - *infrastructure
        - *control-plane
        - is: below
          kind:
            - MachineDeployment.cluster.x-k8s.io
            - MachineSet.cluster.x-k8s.io
            - MachinePool.cluster.x-k8s.io
            - Machine.cluster.x-k8s.io
            - '*ControlPlane.controlplane.cluster.x-k8s.io'
            - '*Cluster.infrastructure.cluster.x-k8s.io'
            - '*Machine.infrastructure.cluster.x-k8s.io'
            - '*MachinePool.infrastructure.cluster.x-k8s.io'
            - '*Config.bootstrap.cluster.x-k8s.io'

  # The controller keeps to the next two orders by itself. They are for what it has left behind.
  - name: workers-first
    because: workers go before the control plane
    for: *cluster
    before:
      first:
        is: below
        kind: &machines
          - MachineDeployment.cluster.x-k8s.io
          - MachineSet.cluster.x-k8s.io
          - MachinePool.cluster.x-k8s.io
          - Machine.cluster.x-k8s.io
        unless:
          - labels: { cluster.x-k8s.io/control-plane: { present: true } }
          - fields: { ownerReferences.apiVersion: controlplane.cluster.x-k8s.io/* }
      then:
        - *control-plane
        - &any-control-plane { is: below, kind: '*ControlPlane.controlplane.cluster.x-k8s.io' }

  - name: infrastructure-last
    because: machines and the control plane run on the infrastructure
    for: *cluster
    before:
      first: [{ is: below, kind: *machines }, *control-plane, *any-control-plane]
      then: [*infrastructure, { is: below, kind: '*Cluster.infrastructure.cluster.x-k8s.io' }]

  - name: secrets-last
    because: the controllers need it to the end
    for: *cluster
    before: { first: *led, then: *secrets }

  - name: cannot-keep
    because: its controller would delete {by}, which this plan keeps
    for: *cluster
    block:
      by:
        - { <<: *infrastructure, member: false }
        - { <<: *control-plane, member: false }
        - { kind: *machines, labels: { cluster.x-k8s.io/cluster-name: '{name}' }, member: false }
      fix: Stop keeping that, or name it in the same command.

  - name: paused-cluster
    because: it is paused, so none of its finalizers would run
    for: { <<: *cluster, fields: { spec.paused: true } }
    block:
      hangs: true
      fix: kubectl patch {object} --type merge -p '{{"spec":{{"paused":false}}}}'

  - name: in-paused-cluster
    because: '{by} is paused, so its finalizer would not run'
    for:
      {
        kind: &kinds ['*.cluster.x-k8s.io', '*.*.cluster.x-k8s.io'],
        fields: { finalizers: '*cluster.x-k8s.io*' },
      }
    block:
      by:
        <<: *cluster
        name: '{labels[cluster.x-k8s.io/cluster-name]}'
        member: false
        fields: { spec.paused: true }
      hangs: true
      fix: kubectl patch {by} --type merge -p '{{"spec":{{"paused":false}}}}'

  - name: paused
    because: it is paused, so its finalizer would not run
    for:
      - { <<: *cluster, annotations: &paused { cluster.x-k8s.io/paused: { present: true } } }
      - { kind: *kinds, annotations: *paused, fields: { finalizers: '*cluster.x-k8s.io*' } }
    block:
      hangs: true
      fix: kubectl annotate {object} cluster.x-k8s.io/paused-

  - name: deletion-hook
    because: it waits until the owner of a deletion hook removes that annotation
    for:
      - kind: Machine.cluster.x-k8s.io
        annotations: { pre-drain.delete.hook.machine.cluster.x-k8s.io*: { present: true } }
      - kind: Machine.cluster.x-k8s.io
        annotations: { pre-terminate.delete.hook.machine.cluster.x-k8s.io*: { present: true } }
        # The kubeadm control plane puts this hook on each of its Machines, and removes it itself.
        unless:
          annotations: { pre-terminate.delete.hook.machine.cluster.x-k8s.io/kcp-cleanup: { present: true } }
    block:
      severity: warn
      hangs: true
      fix: kubectl describe {object}

finalizers:
  - name: cluster.cluster.x-k8s.io
    clearedBy: the Cluster API controller
    workloadLabels: &core { cluster.x-k8s.io/provider: cluster-api }
    cleansUp: the workers, the control plane and the infrastructure
    leaks: machines, networks and load balancers may run on
  - name: machine.cluster.x-k8s.io
    clearedBy: the Cluster API controller
    workloadLabels: *core
    cleansUp: the node and the machine under it
    leaks: the node stays registered, and its machine may run on
  - name:
      - cluster.x-k8s.io/machinedeployment
      - cluster.x-k8s.io/machineset
      - machinepool.cluster.x-k8s.io
      - '*.topology.cluster.x-k8s.io'
    clearedBy: the Cluster API controller
    workloadLabels: *core
    cleansUp: its Machines and templates
  - name: kubeadm.controlplane.cluster.x-k8s.io
    clearedBy: the kubeadm control plane controller
    workloadLabels: { cluster.x-k8s.io/provider: control-plane-kubeadm }
    cleansUp: the Machines of the control plane
  - name: '*.infrastructure.cluster.x-k8s.io'
    clearedBy: the infrastructure provider's controller
    cleansUp: what the object stands for in the cloud
    leaks: cloud resources, which may still be billed
