# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: ibm-power-vs
description: The Cluster API provider for IBM Power VS.

rules:
  - name: image
    because: its spec.clusterName names {object}
    source: &image-controller
      repository: kubernetes-sigs/cluster-api-provider-ibmcloud
      version: v0.14.0
      path: internal/controllers/powervs/ibmpowervsimage_controller.go
    for: &infrastructure { kind: IBMPowerVSCluster.infrastructure.cluster.x-k8s.io }
    member:
      objects: &images
        kind: &image IBMPowerVSImage.infrastructure.cluster.x-k8s.io
        fields: { spec.clusterName: '{name}' }

  - name: stranded-image
    because: the IBMPowerVSCluster of {object} left it behind
    source: &old-image-controller
      <<: *image-controller
      version: v0.3.0
      path: controllers/ibmpowervsimage_controller.go
    for: &on-power-vs
      kind: &cluster Cluster.cluster.x-k8s.io
      fields: { spec.infrastructureRef.kind: IBMPowerVSCluster }
    member:
      objects:
        kind: *image
        fields: { spec.clusterName: '{spec.infrastructureRef.name}', deletionTimestamp: { present: true } }
        unless: &has-parent { has: { <<: *infrastructure, ref: spec.clusterName } }

  - name: outlived-image
    because: its IBMPowerVSCluster went without it, and nothing else deletes it
    source: &cluster-controller
      <<: *image-controller
      path: internal/controllers/powervs/ibmpowervscluster_controller.go
    for: *on-power-vs
    leaves:
      objects:
        kind: *image
        fields: { spec.clusterName: '{spec.infrastructureRef.name}' }
        unless: *has-parent

  # Nothing but the name is known of a Cluster that went before the run. The provider's templates give
  # the IBMPowerVSCluster the same one.
  - name: namesakes
    because: named after {object}, and no live Cluster uses it
    source:
      - *cluster-controller
      - &template { <<: *image-controller, path: templates/cluster-template-powervs-create-infra.yaml }
    for: &former-cluster { kind: *cluster, gone: true, fields: { spec: { present: false } } }
    member:
      objects:
        - &namesake
          <<: *infrastructure
          name: '{name}'
          fields: { deletionTimestamp: { present: true } }
          unless: { has: { kind: *cluster, backRef: spec.infrastructureRef } }
        - &unused-images
          <<: *images
          fields: { spec.clusterName: '{name}', deletionTimestamp: { present: true } }
          unless:
            - *has-parent
            - has: { kind: *cluster, fields: { spec.infrastructureRef.name: '{spec.clusterName}' } }
        - <<: *unused-images
          labels: &of-cluster { cluster.x-k8s.io/cluster-name: '{name}' }
          fields: { spec.clusterName: '{name}' }

  - name: only-named-alike
    because: only a name ties it to {object}
    source: *template
    for: *former-cluster
    leaves:
      objects:
        - { <<: *namesake, fields: { deletionTimestamp: { present: false } } }
        - { <<: *unused-images, fields: { spec.clusterName: '{name}' } }

  - name: image-before-cluster
    because: an IBMPowerVSCluster waits for its images, which before 0.4 need it
    source: [*cluster-controller, *old-image-controller]
    for: *infrastructure
    before: { first: *images, step: [marked, gone] }

  # A machine's finalizer does not run once its image has gone.
  - name: machines-before-image
    because: machines use the image
    source:
      - &machine-controller
        <<: *image-controller
        path: internal/controllers/powervs/ibmpowervsmachine_controller.go
      # spec.image.import is in no release yet.
      - { <<: *image-controller, version: 290ac1e5b53a, path: api/powervs/v1beta3/ibmpowervsmachine_types.go }
    for: { kind: *image }
    before:
      first: &users
        kind: IBMPowerVSMachine.infrastructure.cluster.x-k8s.io
        backRef: [spec.imageRef, spec.image.import]

  # A root is refused instead, by the next rule.
  - name: shared-image
    because: a machine that stays uses it
    source: *machine-controller
    for: { kind: *image, root: false, has: &outside-users { <<: *users, member: false } }
    keep: { unlessInside: true }

  - name: image-in-use
    because: it is used by {by}
    source: *machine-controller
    for: { kind: *image, root: true }
    block:
      by: *outside-users
      fix: Delete the Machines that use it first, or their Cluster.

  # Detaching does not keep an image: the provider adopts it again, even for a terminating IBMPowerVSCluster.
  - name: cannot-keep-image
    because: its controller would delete {by}
    source: [*cluster-controller, *image-controller]
    for: *infrastructure
    deletes:
      objects:
        - { kind: *image, is: dependent }
        - &adoptable
          <<: *images
          unless: { fields: { ownerReferences.kind: IBMPowerVSCluster } }
      fix: >-
        Stop keeping that, and delete the machines that use it. To keep the image in the cloud,
        set its spec.deletePolicy to retain.

  - name: waits-for-image
    because: its finalizer waits for {by}, which has its label and stays
    source: *cluster-controller
    for: { <<: *infrastructure, fields: { finalizers: ibmpowervscluster.infrastructure.cluster.x-k8s.io } }
    block:
      by:
        kind: *image
        labels: *of-cluster
        member: false
        fields: { deletionTimestamp: { present: false } }
        unless: [{ fields: { ownerReferences.uid: '{uid}' } }, *adoptable]
      hangs: true
      fix: kubectl label {by} cluster.x-k8s.io/cluster-name-

  - name: image-in-cloud
    because: its image in the Power VS workspace is deleted
    source: *image-controller
    for:
      kind: *image
      fields: { finalizers: ibmpowervsimage.infrastructure.cluster.x-k8s.io }
      unless: { fields: { spec.deletePolicy: retain } }
    destroys:
      data: false
      fix: kubectl patch {object} --type merge -p '{{"spec":{{"deletePolicy":"retain"}}}}'

finalizers:
  - name: ibmpowervsimage.infrastructure.cluster.x-k8s.io
    source: [*image-controller, *old-image-controller]
    clearedBy: the IBM Cloud provider's controller, which before 0.4 needs the IBMPowerVSCluster
    workloadLabels: &provider { cluster.x-k8s.io/provider: infrastructure-ibmcloud }
    cleansUp: the image in the Power VS workspace
    leaks: the image stays in the cloud
  - name: ibmpowervsmachine.infrastructure.cluster.x-k8s.io
    source: *machine-controller
    clearedBy: the IBM Cloud provider's controller, which needs the Machine, the Cluster and the image
    workloadLabels: *provider
    cleansUp: the virtual server
    leaks: the virtual server runs on, and is billed
  - name: ibmpowervscluster.infrastructure.cluster.x-k8s.io
    source: [*cluster-controller, { <<: *image-controller, path: config/default/kustomization.yaml }]
    clearedBy: the IBM Cloud provider's controller, which needs the Cluster
    workloadLabels: *provider
    cleansUp: its images, and the workspace, networks and load balancers that it made
    leaks: those stay in the cloud, and are billed
